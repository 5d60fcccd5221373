/*
 * Unwinds through LuaJIT on arm64 (vm_arm64.dasc and lj_frame.h). The interpreter and its traces
 * both keep x29 at the frame record of their C frame, so nothing has to be searched for.
 */
#include "lib/arch/arm64/registers.h"
#include "lib/luajit/arm64/cframe.h"
#include "lib/symbolize/runtimes/luajit/state.h"

#define WORD 8U
#define REG_BYTECODE REG_X(21)

/* While a call or return is under way, x21 holds a frame's type and size instead of an address. */
#define LOWEST_BYTECODE 65536

/* LuaJIT's assembly is known by the order in which it saves registers: no compiler's. */
static bool is_interpreter(const struct lua_sample *sample, const struct walk *walk, uint64_t ip)
{
	const struct cfi_rule *rule;

	if (sample->interpreter)
		return luajit_is_interpreter(sample->interpreter, ip);
	rule = site_at(walk, ip)->rule;
	return rule && !rule->general && rule->cfa_reg == REG_FP &&
	       rule->offsets[REG_BYTECODE] == (int)LJ_CFRAME_SAVED_PC - (int)LJ_CFRAME_SIZE &&
	       rule->offsets[REG_X(28)] < rule->offsets[REG_BYTECODE];
}

static uint64_t bytecode_pointer(const struct registers *regs)
{
	const uint64_t pc = register_known(regs, REG_BYTECODE) ? regs->value[REG_BYTECODE] : 0;

	return pc < LOWEST_BYTECODE ? 0 : pc;
}

static bool runs_lua(const struct stack_dump *stack, uint64_t cframe)
{
	uint64_t words[LJ_CFRAME_MAX_LOCALS / WORD] = { 0 };

	stack_read(stack, cframe + LJ_CFRAME_RESULTS(true), &words[LJ_CFRAME_RESULTS(true) / WORD]);
	return lj_cframe_runs_lua((const uint8_t *)words, true);
}

static bool leave_cframe(const struct stack_dump *stack, struct registers *regs, uint64_t cframe)
{
	uint64_t fp, ip, pc;

	if (!stack_read(stack, cframe + LJ_CFRAME_RECORD, &fp) ||
	    !stack_read(stack, cframe + LJ_CFRAME_RECORD + WORD, &ip) ||
	    !stack_read(stack, cframe + LJ_CFRAME_SAVED_PC, &pc))
		return false;
	regs->known = 0;
	register_set(regs, REG_BYTECODE, pc);
	register_set(regs, REG_FP, fp);
	register_set(regs, REG_SP, cframe + LJ_CFRAME_SIZE);
	register_set(regs, REG_PC, arch_code_address(&arch_arm64, stack, ip));
	return true;
}

static bool step(struct lua *lua, const struct walk *walk, struct registers *regs, bool interrupted)
{
	struct lua_sample *sample = &lua->sample;
	struct lua_native native = { .index = walk->frames->count - 1,
				     .role = LUA_TRACE,
				     .cframe = regs->value[REG_FP] - LJ_CFRAME_RECORD };
	const struct raw_frame *frame = &walk->frames->items[native.index];

	(void)interrupted;
	if (sample->native_count == LUA_MAX_NATIVES || !register_known(regs, REG_FP) ||
	    (!sample->interpreter && !sample->has_source))
		return false;
	if (is_interpreter(sample, walk, frame->ip)) {
		native.role = runs_lua(&walk->stack, native.cframe) ? LUA_INTERPRETER : LUA_PASSAGE;
		native.pc = bytecode_pointer(regs);
	} else if (!lua_is_trace(sample, frame)) {
		return false;
	}
	sample->natives[sample->native_count++] = native;
	return leave_cframe(&walk->stack, regs, native.cframe);
}

static void name_by_pc(const struct walk *walk, uint64_t pc, struct raw_frame *frame)
{
	const struct site *site = pc ? site_at(walk, pc - 1) : NULL;

	if (site && site_runs(site, &lua_language))
		*frame = site_frame(site, frame->ip, frame->sp);
}

static void name_by_map(struct lua *lua, const struct walk *walk)
{
	const struct lua_sample *sample = &lua->sample;
	struct raw_frame *frames = walk->frames->items;

	for (size_t i = 0; i < sample->native_count; i++)
		if (sample->natives[i].role == LUA_INTERPRETER)
			name_by_pc(walk, sample->natives[i].pc, &frames[sample->natives[i].index]);
	if (walk->frames->end == STACK_AS_RECORDED && walk->frames->count &&
	    is_interpreter(sample, walk, frames->ip))
		name_by_pc(walk, bytecode_pointer(&walk->regs), frames);
}

const struct lua_cpu lua_arm64 = { &arch_arm64, REG_BYTECODE, step, name_by_map };
