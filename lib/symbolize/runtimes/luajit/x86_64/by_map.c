#include "lib/symbolize/runtimes/luajit/x86_64/by_map.h"

#include "lib/arch/x86_64/registers.h"
#include "lib/luajit/x86_64/cframe.h"

/* While a call or return is under way, rbx holds a frame's type and size instead of an address. */
#define LOWEST_BYTECODE 65536
/* A built-in's "bytecode" lies beside the dispatch table, which r14 points at. */
#define NEAR_DISPATCH 4096

/* LuaJIT's assembly is known by the order in which it saves registers: no compiler's. */
static bool is_assembly(const struct site *site)
{
	const struct cfi_rule *rule = site->rule;

	return rule && !rule->general && rule->offsets[REG_BP] == -16 &&
	       rule->offsets[REG_BX] == -24 && rule->offsets[REG_15] == -32 &&
	       rule->offsets[REG_14] == -40;
}

static bool is_interpreter(const struct site *site)
{
	return site->name ? span_starts(span_of(site->name), "lj_BC_") : is_assembly(site);
}

/* The interpreter keeps the address of the next bytecode in rbx. 0 if that is not there now. */
static uint64_t bytecode_pointer(const struct registers *regs)
{
	const uint64_t pc = register_known(regs, REG_BX) ? regs->value[REG_BX] : 0;

	if (register_known(regs, REG_14) &&
	    pc - (regs->value[REG_14] - NEAR_DISPATCH) < 2 * NEAR_DISPATCH)
		return 0;
	return pc < LOWEST_BYTECODE ? 0 : pc;
}

/* Such as `%`: it shares the interpreter's unwind table, but has only a return address. */
static bool is_subroutine(const struct walk *walk, const struct raw_frame *frame)
{
	const struct site *caller;
	uint64_t ip;

	if (frame->sp % LJ_CFRAME_ALIGN == 0 || !is_assembly(site_at(walk, frame->ip)) ||
	    !stack_read(&walk->stack, frame->sp, &ip))
		return false;
	caller = site_at(walk, ip - 1);
	return is_assembly(caller) || site_runs(caller, &lua_language);
}

bool lua_place_by_map(const struct walk *walk, const struct registers *regs, bool interrupted,
		      struct lua_native *native)
{
	const struct raw_frame *frame = &walk->frames->items[native->index];

	if (interrupted && is_subroutine(walk, frame)) {
		native->role = LUA_SUBROUTINE;
		return true;
	}
	native->role = LUA_INTERPRETER;
	native->pc = bytecode_pointer(regs);
	return is_interpreter(site_at(walk, frame->ip));
}

static void name_by_pc(const struct walk *walk, uint64_t pc, struct raw_frame *frame)
{
	const struct site *site = pc ? site_at(walk, pc - 1) : NULL;

	if (site && site_runs(site, &lua_language))
		*frame = site_frame(site, frame->ip, frame->sp);
}

static void name_unwound(const struct lua_sample *sample, const struct walk *walk)
{
	struct raw_stack *frames = walk->frames;

	for (size_t i = 0; i < sample->native_count; i++)
		name_by_pc(walk, sample->natives[i].pc, &frames->items[sample->natives[i].index]);
	if (sample->native_count && sample->natives[0].index + 1 < frames->count &&
	    raw_frame_runs(&frames->items[sample->natives[0].index + 1], &lua_language))
		lua_drop_subroutine(frames, &sample->natives[0]);
}

void lua_name_by_map(struct lua *lua, const struct walk *walk)
{
	struct raw_frame *leaf = walk->frames->items;
	const bool is_interpreted = walk->frames->count && is_interpreter(site_at(walk, leaf->ip));
	const bool has_pc = register_known(&walk->regs, REG_BX);

	if (walk->frames->end != STACK_AS_RECORDED)
		name_unwound(&lua->sample, walk);
	else if (is_interpreted)
		name_by_pc(walk, bytecode_pointer(&walk->regs), leaf);
	if (!is_interpreted)
		return;
	if (raw_frame_runs(leaf, &lua_language)) {
		lua->totals.described = walk->target;
		return;
	}
	lua->totals.without_registers += !has_pc;
	if (!lua->sample.has_source)
		lua->totals.undescribed = walk->target;
}
