#include "lib/symbolize/native/cfi.h"

#include "lib/symbolize/native/cfi_expression.h"

#include <dwarf.h>

/* libdw's answer for one register. `ops` may point into `room`. */
struct location {
	Dwarf_Op room[3];
	Dwarf_Op *ops;
	size_t count; /* 0 if the register is undefined, or keeps its value: then `ops` is NULL */
};

void cfi_table_init(struct cfi_table *table, const struct arch *arch, Elf *elf)
{
	*table = (struct cfi_table){ .arch = arch, .elf = elf, .eh_frame = dwarf_getcfi_elf(elf) };
}

void cfi_table_deinit(struct cfi_table *table)
{
	vec_for_each(rule, &table->rules) {
		free((*rule)->general);
		free(*rule);
	}
	vec_deinit(&table->rules);
	u64map_deinit(&table->by_address);
	dwarf_cfi_end(table->eh_frame);
	dwarf_end(table->dwarf);
	*table = (struct cfi_table){ 0 };
}

static bool locate(Dwarf_Frame *frame, unsigned int reg, struct location *out)
{
	return dwarf_frame_register(frame, (int)reg, out->room, &out->ops, &out->count) == 0;
}

static bool narrow(uint64_t value, int32_t *out)
{
	*out = (int32_t)value;
	return *out == (int64_t)value;
}

static bool simplify_cfa(Dwarf_Frame *frame, struct cfi_rule *rule)
{
	Dwarf_Op *ops;
	size_t count;

	if (dwarf_frame_cfa(frame, &ops, &count) != 0 || count != 1 || ops->atom != DW_OP_bregx ||
	    ops->number >= REGISTERS_MAX)
		return false;
	rule->cfa_reg = (uint8_t)ops->number;
	return narrow(ops->number2, &rule->cfa_offset);
}

static bool simplify_register(Dwarf_Frame *frame, unsigned int reg, struct cfi_rule *rule)
{
	struct location at;

	if (!locate(frame, reg, &at))
		return false;
	if (!at.count)
		return true;
	rule->saved |= REG_BIT(reg);
	return at.count == 2 && at.ops[0].atom == DW_OP_call_frame_cfa &&
	       at.ops[1].atom == DW_OP_plus_uconst && narrow(at.ops[1].number, &rule->offsets[reg]);
}

/* Nearly every frame is a register plus an offset, with registers pushed at fixed places. */
static bool simplify(const struct arch *arch, Dwarf_Frame *frame, struct cfi_rule *rule)
{
	if (rule->signal_frame || !simplify_cfa(frame, rule))
		return false;
	for (unsigned int reg = 0; reg < REGISTERS_MAX; reg++)
		if (REG_BIT(reg) & (arch->callee_saved | REG_BIT(arch->return_address)) &&
		    !simplify_register(frame, reg, rule))
			return false;
	return true;
}

static Dwarf_Frame *find_frame(struct cfi_table *table, uint64_t address)
{
	Dwarf_Frame *frame;

	if (dwarf_cfi_addrframe(table->eh_frame, address, &frame) == 0)
		return frame;
	if (!table->dwarf_tried)
		table->dwarf = dwarf_begin_elf(table->elf, DWARF_C_READ, NULL);
	table->dwarf_tried = true;
	return dwarf_cfi_addrframe(dwarf_getcfi(table->dwarf), address, &frame) == 0 ? frame : NULL;
}

static bool add_rule(struct cfi_table *table, uint64_t address)
{
	AUTO_FREE Dwarf_Frame *frame = find_frame(table, address);
	struct cfi_rule *rule = frame ? calloc(1, sizeof(*rule)) : NULL;
	const struct arch *arch = table->arch;
	struct location caller;

	if (!rule || !vec_push(&table->rules, rule)) {
		free(rule);
		return false;
	}
	dwarf_frame_info(frame, NULL, NULL, &rule->signal_frame);
	/* Only a link register can still hold the return address. */
	rule->outermost = locate(frame, arch->return_address, &caller) && !caller.count &&
			  (caller.ops || !arch_has_link_register(arch));
	if (!simplify(arch, frame, rule)) {
		rule->general = frame;
		frame = NULL;
	}
	return true;
}

const struct cfi_rule *cfi_find(struct cfi_table *table, uint64_t address)
{
	const uint64_t *known = u64map_find(&table->by_address, address);
	uint64_t number = known ? *known : add_rule(table, address) ? table->rules.count : 0;

	if (!known && !u64map_set(&table->by_address, address, number))
		return NULL;
	return number ? table->rules.items[number - 1] : NULL;
}

static enum step general_step(const struct arch *arch, Dwarf_Frame *frame,
			      const struct stack_dump *stack, struct registers *regs)
{
	struct expression_inputs inputs = { regs, stack, 0 };
	struct registers caller = *regs;
	struct location at;

	if (dwarf_frame_cfa(frame, &at.ops, &at.count) != 0 ||
	    !expression_value(at.ops, at.count, &inputs, &inputs.cfa))
		return STEP_LOST;
	caller.known &= arch->callee_saved | REG_BIT(arch->return_address);
	register_set(&caller, arch->sp, inputs.cfa);
	for (unsigned int reg = 0; reg < REGISTERS_MAX; reg++) {
		uint64_t value;

		if (!locate(frame, reg, &at) || !at.count)
			continue;
		caller.known &= ~REG_BIT(reg);
		if (expression_load(at.ops, at.count, &inputs, &value))
			register_set(&caller, reg, value);
	}
	if (!register_known(&caller, arch->return_address) || !register_known(&caller, arch->sp))
		return STEP_OUTSIDE;
	register_set(&caller, arch->ip,
		     arch_code_address(arch, stack, caller.value[arch->return_address]));
	*regs = caller;
	return STEP_DONE;
}

static enum step simple_step(const struct arch *arch, const struct cfi_rule *rule,
			     const struct stack_dump *stack, struct registers *regs)
{
	uint64_t cfa = regs->value[rule->cfa_reg] + (uint64_t)rule->cfa_offset;
	const unsigned int link = arch->return_address;
	uint64_t ip = regs->value[link];

	if (!register_known(regs, rule->cfa_reg) || cfa < stack->start)
		return STEP_LOST;
	if (rule->saved & REG_BIT(link)
		    ? !stack_read(stack, cfa + (uint64_t)rule->offsets[link], &ip)
		    : !register_known(regs, link))
		return STEP_OUTSIDE;
	/*
	 * In an epilogue the tables still list registers that were popped. Their slots lie below
	 * the dump, and the registers are the caller's already.
	 */
	for (uint64_t left = rule->saved & arch->callee_saved; left; left &= left - 1) {
		unsigned int reg = (unsigned int)__builtin_ctzll(left);

		if (stack_read(stack, cfa + (uint64_t)rule->offsets[reg], &regs->value[reg]))
			regs->known |= REG_BIT(reg);
	}
	regs->known &= arch->callee_saved;
	register_set(regs, arch->sp, cfa);
	register_set(regs, arch->ip, arch_code_address(arch, stack, ip));
	return STEP_DONE;
}

enum step cfi_step(const struct arch *arch, const struct cfi_rule *rule,
		   const struct stack_dump *stack, struct registers *regs)
{
	if (rule->outermost)
		return STEP_ROOT;
	return rule->general ? general_step(arch, rule->general, stack, regs)
			     : simple_step(arch, rule, stack, regs);
}
