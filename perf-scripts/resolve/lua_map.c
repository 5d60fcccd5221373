/* Names an interpreted sample from a plain map of bytecode, such as memprof's. */
#include "perf-scripts/resolve/lua_state.h"

/* While a call or return is under way, rbx holds a frame's type and size instead of an address. */
#define LOWEST_BYTECODE 65536
/* A built-in's "bytecode" lies beside the dispatch table, which r14 points at. */
#define NEAR_DISPATCH 4096

/* A stripped interpreter is known by the order in which it saves registers: no compiler's. */
static bool is_interpreter(const struct site *site)
{
	const struct cfi_rule *rule = site->rule;

	if (site->name && span_starts(span_of(site->name), "lj_BC_"))
		return true;
	return !site->name && rule && !rule->general && rule->offsets[REG_BP] == -16 &&
	       rule->offsets[REG_BX] == -24 && rule->offsets[REG_15] == -32 &&
	       rule->offsets[REG_14] == -40;
}

static bool is_bytecode_pointer(const struct registers *regs)
{
	uint64_t pc = regs->value[REG_BX];

	return pc >= LOWEST_BYTECODE &&
	       !(register_known(regs, REG_14) &&
		 pc - (regs->value[REG_14] - NEAR_DISPATCH) < 2 * NEAR_DISPATCH);
}

/* The interpreter keeps the address of the next bytecode in rbx. */
void lua_name_by_map(struct lua *lua, const struct walk *walk)
{
	struct frame *leaf = walk->frames->items;
	const struct site *site;

	if (!walk->frames->count || !is_interpreter(site_at(walk, leaf->ip)))
		return;
	if (!register_known(&walk->regs, REG_BX)) {
		lua->totals.without_registers++;
		return;
	}
	if (!is_bytecode_pointer(&walk->regs))
		return;
	site = site_at(walk, walk->regs.value[REG_BX] - 1);
	if (site->fate == FATE_LUA)
		*leaf = site_frame(site, leaf->ip, leaf->sp);
}
