/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Finds the innermost Lua frame. The thread's own base is written only when C needs it; at other
 * times the truth is in the VM's jit_base, in the interpreter's registers (rdx is the base, rbx
 * the pc), or where a helper has saved those.
 */
#ifndef PERFMAP_LUAJIT_BPF_X86_64_LEAF_H
#define PERFMAP_LUAJIT_BPF_X86_64_LEAF_H

#include "perfmap-gen/luajit/bpf/frames.h"
#include "perfmap-gen/luajit/bpf/threads.h"

#define RETURN_ADDRESS 8U

/* A guess at where the walk starts. */
struct start {
	uint64_t base;
	uint64_t pc;
	uint64_t link;
};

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
	walk->bx = registers->bx;
	walk->bp = registers->bp;
	walk->dx = registers->dx;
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

static __always_inline bool start_in_trace(struct walk *walk, int32_t state, struct start *start)
{
	const uint64_t base =
		walk->vm.traces ? view_ref(walk, walk->thread.global + walk->vm.jit_base) : 0;

	if (!on_lua_stack(walk, base) || (state < 0 && in_interpreter(walk, walk->out.ip)))
		return false;
	walk->out.trace.is_running = true;
	if (state >= 0)
		note_trace(walk, (uint32_t)state);
	else
		note_hidden_trace(walk);
	start->base = base;
	return true;
}

/*
 * While a call or a return is under way, rbx holds the frame's link, and the stack may not. The
 * return to C flips the link's lowest bit first.
 */
static __always_inline uint64_t link_in_register(const struct walk *walk)
{
	const uint64_t value = walk->bx;

	if (lj_is_address(value)) {
		bool builtin =
			value - walk->thread.global < walk->vm.dispatch + LJ_DISPATCH_AND_STUBS;

		return lj_link_is_lua(value) && !builtin ? value : 0;
	}
	if (value >= LJ_LOWEST_ADDRESS ||
	    (walk->frame.id != LJ_ID_LUA && walk->frame.id != ID_NOTHING))
		return 0;
	return lj_link_is_lua(value) ? value ^ LJ_LINK_C : value;
}

static __always_inline bool start_in_interpreter(struct walk *walk, struct start *start)
{
	/* While a return to C moves the results, rbx holds the base that the thread will get. */
	if (on_lua_stack(walk, walk->bx)) {
		start->base = walk->bx;
		return true;
	}
	/* Any farther, and the interpreter is building or removing a C frame below this one. */
	if (walk->thread.cframe - walk->out.sp > LJ_TRACE_STACK || !load_frame(walk, walk->dx))
		return false;
	start->base = walk->dx;
	start->pc = walk->bx;
	if (!frame_holds_pc(walk, walk->bx))
		start->link = link_in_register(walk);
	return true;
}

static long try_saved_base(uint32_t index, struct walk **context)
{
	struct walk *walk = *context;
	const uint64_t base = walk->saved[index % (SAVED_REGISTERS + 2)];

	if (!load_frame(walk, base))
		return LOOP_ON;
	walk->at.base = base;
	walk->at.pc = 0;
	for (uint32_t i = 0; i < SAVED_REGISTERS + 2; i++) {
		if (frame_holds_pc(walk, walk->saved[i])) {
			walk->at.pc = walk->saved[i];
			break;
		}
	}
	walk->found = walk->at.pc || (walk->frame.id > LJ_ID_C && walk->frame.id < ID_NOTHING);
	return walk->found ? LOOP_DONE : LOOP_ON;
}

/* Around a helper that cannot fail, such as pow(), the interpreter keeps its base in rbp. */
static __always_inline bool start_in_helper(struct walk *walk, struct start *start)
{
	const uint64_t lowest = walk->thread.cframe - RETURN_ADDRESS - SAVED_REGISTERS * 8;
	const uint8_t *words = view(&walk->views, lowest);

	for (uint32_t i = 0; i < SAVED_REGISTERS; i++)
		walk->saved[i] =
			words && lowest + i * 8 >= walk->out.sp ? lj_u64(words + i * 8) : 0;
	walk->saved[SAVED_REGISTERS] = walk->bp;
	walk->saved[SAVED_REGISTERS + 1] = walk->bx;
	walk->found = false;
	bpf_loop(SAVED_REGISTERS + 2, try_saved_base, &walk, 0);
	start->base = walk->at.base;
	start->pc = walk->at.pc;
	return walk->found;
}

static __always_inline bool guess_start(struct walk *walk, struct start *start)
{
	const int32_t state = walk->out.state;

	if (start_in_trace(walk, state, start))
		return true;
	if (in_interpreter(walk, walk->out.ip) && start_in_interpreter(walk, start))
		return true;
	return state > walk->vm.state_in_c && walk->thread.cframe - walk->out.sp < INNER_REACH &&
	       start_in_helper(walk, start);
}

/* The frames of a thread that waits for C code, and so has written its base. */
static __always_inline void walk_waiting_thread(struct walk *walk)
{
	const uint64_t pc = view_ref(walk, walk->thread.cframe + LJ_CFRAME_PC(walk->vm.gc64));

	walk_frames(walk, walk->thread.base, pc, 0);
}

static __always_inline void walk_running_thread(struct walk *walk)
{
	struct start start = { 0 };

	if (guess_start(walk, &start)) {
		if (walk_frames(walk, start.base, start.pc, start.link))
			return;
		/* In a recursive call the link looks like a pc. Elsewhere rbx may be neither. */
		if (start.pc && walk_frames(walk, start.base, 0, start.link ? 0 : start.pc))
			return;
	}
	walk->out.trace.is_running = false;
	walk_waiting_thread(walk);
}

#endif
