/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* The interpreter keeps its base in rdx and its pc in rbx. A trace stores its number. */
#ifndef PERFMAP_LUAJIT_BPF_X86_64_LEAF_H
#define PERFMAP_LUAJIT_BPF_X86_64_LEAF_H

#include "perfmap-gen/luajit/bpf/walk.h"

#define RETURN_ADDRESS 8U
#define SAVED_REGISTERS 6
#define SAVED_WORDS (SAVED_REGISTERS + 2)

/* At the first instruction of a lua_Alloc: (userdata, block, old size, new size). */
static __always_inline struct allocator_call allocator_call(void)
{
	const struct pt_regs *registers = user_registers();

	return (struct allocator_call){ registers->ip, registers->si ? registers->dx : 0,
					registers->cx };
}

static __always_inline void take_registers(struct walk *walk)
{
	const struct pt_regs *registers = user_registers();

	walk->out.ip = registers->ip;
	walk->out.sp = registers->sp;
	walk->pc_register = registers->bx;
	walk->other_register = registers->bp;
	walk->base_register = registers->dx;
}

static __always_inline void note_hidden_trace(struct walk *walk)
{
	const uint32_t size = WALKER_RETURNS * LJ_CFRAME_ALIGN;
	const uint64_t top = walk->thread.cframe - LJ_TRACE_STACK;
	const uint8_t *words = view(&walk->views, top - size);

	for (uint32_t i = 0; words && i < WALKER_RETURNS; i++)
		walk->out.trace.returns[i] =
			lj_u64(words + size - RETURN_ADDRESS - i * LJ_CFRAME_ALIGN);
}

static __always_inline void note_trace(struct walk *walk, uint32_t number)
{
	const bool gc64 = walk->vm.gc64;
	const uint64_t traces = view_ref(walk, walk->thread.global + walk->vm.traces);
	const uint64_t address = view_ref(walk, traces + (uint64_t)number * LJ_REF_SIZE(gc64));
	struct walker_trace *trace = &walk->out.trace;
	const uint8_t *header = view(&walk->views, address);
	uint64_t code, top;

	if (!header)
		return;
	trace->number = number;
	trace->identity = lj_trace_identity(address, header, gc64);
	trace->ip = walk->out.ip;
	code = lj_u64(header + LJ_TRACE_CODE(gc64));
	top = walk->thread.cframe - LJ_TRACE_STACK - lj_u16(header + LJ_TRACE_STACK_ADJUST(gc64));
	if (trace->ip - code >= lj_u32(header + LJ_TRACE_CODE_SIZE(gc64)) && walk->out.sp < top)
		trace->ip = view_u64(&walk->views, top - RETURN_ADDRESS) - 1;
	if (!was_seen(walk, trace->identity))
		set_seen(walk, trace->identity);
}

static __always_inline void note_running_trace(struct walk *walk, int32_t state)
{
	if (state >= 0)
		note_trace(walk, (uint32_t)state);
	else
		note_hidden_trace(walk);
}

/* What a helper has pushed, and then rbp, in which the interpreter keeps its base around one. */
static __always_inline void take_saved_words(struct walk *walk)
{
	const uint64_t lowest = walk->thread.cframe - RETURN_ADDRESS - SAVED_REGISTERS * 8;
	const uint8_t *words = view(&walk->views, lowest);

	for (uint32_t i = 0; i < SAVED_REGISTERS; i++)
		walk->saved[i] =
			words && lowest + i * 8 >= walk->out.sp ? lj_u64(words + i * 8) : 0;
	walk->saved[SAVED_REGISTERS] = walk->other_register;
	walk->saved[SAVED_REGISTERS + 1] = walk->pc_register;
}

#endif
