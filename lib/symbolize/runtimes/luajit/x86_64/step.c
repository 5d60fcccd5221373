/*
 * Unwinds through LuaJIT. Its traces have no unwind tables and no frame pointer, and the
 * interpreter's one table is wrong wherever its stack pointer is not at its C frame.
 */
#include "lib/arch/x86_64/registers.h"
#include "lib/luajit/x86_64/cframe.h"
#include "lib/symbolize/runtimes/luajit/x86_64/by_map.h"

#define WORD 8U
#define NOT_AN_EDGE UINT32_MAX
/* A trace's spill slots, and the registers that its exit saves, lie within this of the C frame. */
#define SEARCH_REACH 2048U
/* Those registers (ExitState), which hold a thread and a stack address as a C frame does. */
#define EXIT_STATE_BYTES 256U

/* In the order in which the interpreter pushes them; the last two only in some builds. */
static const enum reg saved_registers[] = { REG_BP, REG_BX, REG_15, REG_14, REG_13, REG_12 };
/* By how many are on the stack: where the code is, from the push of rbx or the pop of r14. */
static const int prologue_offsets[] = { -1, 0, 1, 3, 5, 7, 9 };
static const int epilogue_offsets[] = { 6, 5, 4, 2, 0, -2, -4 };

static uint32_t saved_count(const struct luajit_interpreter *interpreter)
{
	return (interpreter->cframe_size - interpreter->cframe_locals) / WORD - 1;
}

static uint32_t match_edge(const uint32_t *edges, uint32_t edge_count, const int *offsets,
			   uint32_t most, uint32_t offset)
{
	for (uint32_t edge = 0; edge < edge_count; edge++) {
		for (uint32_t pushed = 0; pushed <= most; pushed++) {
			if (edges[edge] + (uint32_t)offsets[pushed] == offset)
				return pushed;
		}
	}
	return NOT_AN_EDGE;
}

/* How many registers are on the stack, while a C frame is being built or removed. */
static uint32_t pushed_at(const struct luajit_interpreter *interpreter, uint64_t ip)
{
	const uint32_t offset = (uint32_t)(ip - interpreter->start);
	const uint32_t most = saved_count(interpreter);

	return MIN(match_edge(interpreter->prologues, interpreter->prologue_count, prologue_offsets,
			      most, offset),
		   match_edge(interpreter->epilogues, interpreter->epilogue_count, epilogue_offsets,
			      most, offset));
}

/* From `pushed` registers at `sp`, with the return address above them. */
static bool leave(const struct stack_dump *stack, struct registers *regs, uint64_t sp,
		  uint32_t pushed)
{
	const uint64_t top = sp + (uint64_t)pushed * WORD;
	uint64_t ip, value;

	if (!stack_read(stack, top, &ip))
		return false;
	regs->known &= REGS_CALLEE_SAVED;
	for (uint32_t i = 0; i < pushed; i++) {
		if (stack_read(stack, top - (i + 1ULL) * WORD, &value))
			register_set(regs, saved_registers[i], value);
	}
	register_set(regs, REG_IP, ip);
	register_set(regs, REG_SP, top + WORD);
	return true;
}

static bool read_cframe(const struct luajit_interpreter *interpreter,
			const struct stack_dump *stack, uint64_t address,
			uint64_t words[LJ_CFRAME_MAX_LOCALS / WORD])
{
	for (uint32_t i = 0; i < interpreter->cframe_locals / WORD; i++) {
		if (!stack_read(stack, address + (uint64_t)i * WORD, &words[i]))
			return false;
	}
	return true;
}

static bool looks_like_cframe(const struct luajit_interpreter *interpreter, const struct walk *walk,
			      uint64_t address)
{
	uint64_t words[LJ_CFRAME_MAX_LOCALS / WORD] = { 0 }, ip;

	return read_cframe(interpreter, &walk->stack, address, words) &&
	       lj_cframe_is_plausible(address, (const uint8_t *)words, interpreter->cframe_locals,
				      interpreter->gc64) &&
	       stack_read(&walk->stack, address + interpreter->cframe_size - WORD, &ip) &&
	       lj_is_address(ip) && site_at(walk, ip - 1)->fate != FATE_NO_CODE;
}

/* The first that the walker saw at or above `sp`; 0 if it saw none. */
static uint64_t walked_cframe(const struct lua_sample *sample, uint64_t sp)
{
	for (size_t i = 0; sample->has_stack && i < sample->stack.count; i++) {
		const uint64_t address = sample->stack.head.sp + sample->frames[i].place;

		if (sample->frames[i].function == LUASTACK_CFRAME && address >= sp)
			return address;
	}
	return 0;
}

/* For code that runs some way below its C frame. `likely` is tried before any search. */
static uint64_t find_cframe(const struct lua_sample *sample, const struct walk *walk, uint64_t sp,
			    uint64_t likely)
{
	const uint64_t walked = walked_cframe(sample, sp);

	if (walked && walked - sp <= SEARCH_REACH)
		return walked;
	if (likely && looks_like_cframe(sample->interpreter, walk, likely))
		return likely;
	for (uint64_t at = roundup(sp, (uint64_t)LJ_CFRAME_ALIGN); at - sp <= SEARCH_REACH;
	     at += LJ_CFRAME_ALIGN) {
		if (looks_like_cframe(sample->interpreter, walk, at))
			return at;
	}
	return likely;
}

/* The last instructions before the jump into a trace have already made room for it. */
static uint64_t interpreter_cframe(const struct lua_sample *sample, const struct walk *walk,
				   uint64_t sp, bool interrupted)
{
	const uint64_t above = sp + LJ_TRACE_STACK;

	if (!interrupted)
		return sp;
	if (sample->has_stack)
		return walked_cframe(sample, sp) == above ? above : sp;
	return !looks_like_cframe(sample->interpreter, walk, sp) &&
			       looks_like_cframe(sample->interpreter, walk, above)
		       ? above
		       : sp;
}

static bool runs_lua(const struct luajit_interpreter *interpreter, const struct stack_dump *stack,
		     uint64_t cframe)
{
	uint64_t words[LJ_CFRAME_MAX_LOCALS / WORD] = { 0 };

	return !read_cframe(interpreter, stack, cframe, words) ||
	       lj_cframe_runs_lua((const uint8_t *)words, interpreter->gc64);
}

static void place_in_interpreter(const struct lua_sample *sample, const struct walk *walk,
				 const struct registers *regs, bool interrupted,
				 struct lua_native *native)
{
	const struct luajit_interpreter *interpreter = sample->interpreter;
	const uint64_t offset = regs->value[REG_IP] - interpreter->start;
	const uint64_t sp = regs->value[REG_SP];

	if (offset >= interpreter->exit_start && offset < interpreter->exit_end) {
		native->role = LUA_PASSAGE;
		native->cframe =
			find_cframe(sample, walk, interrupted ? sp : sp + EXIT_STATE_BYTES, 0);
	} else if (interrupted && sp % LJ_CFRAME_ALIGN) {
		native->role = LUA_SUBROUTINE;
	} else {
		native->cframe = interpreter_cframe(sample, walk, sp, interrupted);
		native->role = runs_lua(interpreter, &walk->stack, native->cframe) ? LUA_INTERPRETER
										   : LUA_PASSAGE;
		native->pc = register_known(regs, REG_BX) ? regs->value[REG_BX] : 0;
	}
}

static void place_in_trace(const struct lua_sample *sample, const struct walk *walk,
			   const struct raw_frame *frame, struct lua_native *native)
{
	const struct lua_table *table = lua_trace_table(sample, walk, frame->ip);

	native->role = LUA_TRACE;
	native->cframe = find_cframe(sample, walk, frame->sp,
				     table ? frame->sp + LJ_TRACE_STACK + table->stack_adjust : 0);
}

/* A trace takes r12 and r13, and keeps their values elsewhere. No caller's frame depends on them.
 */
static bool leave_cframe(const struct luajit_interpreter *interpreter,
			 const struct stack_dump *stack, struct registers *regs, uint64_t cframe)
{
	if (!cframe ||
	    !leave(stack, regs, cframe + interpreter->cframe_locals, saved_count(interpreter)))
		return false;
	regs->known &= ~(REG_BIT(REG_12) | REG_BIT(REG_13));
	return true;
}

/* With no other compiler around, code that the journal lacks is an exit stub or a brief trace. */
static bool is_missed_trace(const struct lua_sample *sample, const struct walk *walk,
			    const struct raw_frame *frame)
{
	return !sample->has_stack && walk->target->sources.count == 1 && !frame->binary &&
	       frame->fate >= FATE_FIRST_UNNAMED && frame->fate != FATE_NO_CODE;
}

/* Only a journal has the C frame's shape, so the interpreter is left by its own table. */
static bool step_by_map(struct lua_sample *sample, const struct walk *walk, struct registers *regs,
			bool interrupted)
{
	struct lua_native native = { .index = walk->frames->count - 1 };

	if (!lua_place_by_map(walk, regs, interrupted, &native))
		return false;
	sample->natives[sample->native_count++] = native;
	return native.role == LUA_SUBROUTINE && leave(&walk->stack, regs, regs->value[REG_SP], 0);
}

static bool step(struct lua *lua, const struct walk *walk, struct registers *regs, bool interrupted)
{
	struct lua_sample *sample = &lua->sample;
	struct lua_native native = { .index = walk->frames->count - 1 };
	const struct raw_frame *frame = &walk->frames->items[native.index];
	const struct luajit_interpreter *interpreter = sample->interpreter;

	if (sample->native_count == LUA_MAX_NATIVES)
		return false;
	if (!interpreter)
		return sample->has_source && step_by_map(sample, walk, regs, interrupted);
	if (!lj_cframe_shape_is_sound(interpreter->cframe_size, interpreter->cframe_locals))
		return false;
	if (luajit_is_interpreter(interpreter, frame->ip)) {
		const uint32_t pushed =
			interrupted ? pushed_at(interpreter, frame->ip) : NOT_AN_EDGE;

		if (pushed != NOT_AN_EDGE)
			return leave(&walk->stack, regs, frame->sp, pushed);
		place_in_interpreter(sample, walk, regs, interrupted, &native);
	} else if (lua_is_trace(sample, frame) || is_missed_trace(sample, walk, frame)) {
		place_in_trace(sample, walk, frame, &native);
	} else {
		return false;
	}
	sample->natives[sample->native_count++] = native;
	if (native.role == LUA_SUBROUTINE)
		return leave(&walk->stack, regs, frame->sp, 0);
	return leave_cframe(interpreter, &walk->stack, regs, native.cframe);
}

const struct lua_cpu lua_x86_64 = { &arch_x86_64, REG_BX, step, lua_name_by_map };
