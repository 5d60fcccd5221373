/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * The interpreter keeps its base in x19 and its pc in x21. A helper that it calls may save those
 * anywhere in its frame, and its return address too.
 */
#ifndef PERFMAP_LUAJIT_BPF_ARM64_LEAF_H
#define PERFMAP_LUAJIT_BPF_ARM64_LEAF_H

#include "perfmap-gen/luajit/bpf/walk.h"

#define WORD 8U
#define WORDS_IN_VIEW (VIEW_BYTES / WORD)
#define SAVED_WORDS (2 + WORDS_IN_VIEW)
/* Traces lie within the reach of a branch from the interpreter (LJ_TARGET_JUMPRANGE). */
#define BRANCH_REACH (1U << 27)
/* A helper's frame, such as a printf's, may be as large as this many views. */
#define RETURN_VIEWS 4U

/* At the first instruction of a lua_Alloc: (userdata, block, old size, new size). */
static __always_inline struct allocator_call allocator_call(void)
{
	const struct pt_regs *registers = user_registers();

	return (struct allocator_call){ registers->pc, registers->regs[1] ? registers->regs[2] : 0,
					registers->regs[3] };
}

static __always_inline void take_registers(struct walk *walk)
{
	const struct pt_regs *registers = user_registers();

	walk->out.ip = registers->pc;
	walk->out.sp = registers->sp;
	walk->base_register = registers->regs[19];
	walk->pc_register = registers->regs[21];
	walk->other_register = registers->regs[30];
}

/* A helper signs the return address that it saves, in the bits above an address. */
static __always_inline void note_return(struct walk *walk, uint64_t word)
{
	const uint64_t address = word & ((1ULL << LJ_CODE_BITS) - 1), count = walk->found;

	if (address - walk->vm.interpreter_start + BRANCH_REACH >= 2 * BRANCH_REACH ||
	    count >= WALKER_RETURNS)
		return;
	walk->out.trace.returns[count] = address;
	walk->found = (uint32_t)count + 1;
}

static long try_return(uint32_t index UNUSED, struct walk **context)
{
	struct walk *walk = *context;

	walk->cursor -= WORD;
	if (walk->cursor < walk->out.sp || walk->found >= WALKER_RETURNS)
		return LOOP_DONE;
	note_return(walk, view_u64(&walk->views, walk->cursor));
	return LOOP_ON;
}

/*
 * Here a trace does not store its number, so the follower has to find it by address. If C code is
 * running, the link register or the first such address below the C frame leads back to it.
 */
static __always_inline void note_running_trace(struct walk *walk, int32_t state UNUSED)
{
	const uint64_t field = walk->thread.global + walk->vm.traces;
	const uint64_t newest = lj_mix(field, view_u64(&walk->views, field + LJ_JIT_FREE_TRACE));

	walk->found = 0;
	note_return(walk, walk->other_register);
	walk->cursor = walk->thread.cframe - LJ_TRACE_STACK;
	bpf_loop(RETURN_VIEWS * WORDS_IN_VIEW, try_return, &walk, 0);
	if (!was_seen(walk, newest))
		set_seen(walk, newest);
}

/* The two registers themselves, and then the top of the helper's frame. */
static __always_inline void take_saved_words(struct walk *walk)
{
	const uint64_t lowest = walk->thread.cframe - VIEW_BYTES;
	const uint8_t *words = view(&walk->views, lowest);

	walk->saved[0] = walk->base_register;
	walk->saved[1] = walk->pc_register;
	for (uint32_t i = 0; i < WORDS_IN_VIEW; i++)
		walk->saved[SAVED_WORDS - 1 - i] =
			words && lowest + i * WORD >= walk->out.sp ? lj_u64(words + i * WORD) : 0;
}

#endif
