#include "lib/symbolize/native/cfi_expression.h"

#include <dwarf.h>

#define DEPTH_MAX 16

static bool from_register(const struct registers *regs, uint64_t reg, uint64_t offset,
			  uint64_t *out)
{
	if (reg >= REGISTERS_MAX || !register_known(regs, (unsigned int)reg))
		return false;
	*out = regs->value[reg] + offset;
	return true;
}

/* Operations that take nothing from the stack. */
static bool produce(const Dwarf_Op *op, const struct expression_inputs *inputs, uint64_t *out)
{
	if (op->atom >= DW_OP_breg0 && op->atom <= DW_OP_breg31)
		return from_register(inputs->regs, op->atom - DW_OP_breg0, op->number, out);
	if (op->atom == DW_OP_bregx)
		return from_register(inputs->regs, op->number, op->number2, out);
	if (op->atom >= DW_OP_lit0 && op->atom <= DW_OP_lit31)
		*out = op->atom - DW_OP_lit0;
	else if (op->atom >= DW_OP_const1u && op->atom <= DW_OP_consts)
		*out = op->number;
	else if (op->atom == DW_OP_call_frame_cfa)
		*out = inputs->cfa;
	else
		return false;
	return true;
}

/* Operations that replace the top of the stack. */
static bool transform(const Dwarf_Op *op, const struct stack_dump *stack, uint64_t *top)
{
	if (op->atom == DW_OP_deref)
		return stack_read(stack, *top, top);
	if (op->atom == DW_OP_plus_uconst)
		*top += op->number;
	return op->atom == DW_OP_plus_uconst;
}

static bool combine(uint8_t atom, uint64_t *left, uint64_t right)
{
	switch (atom) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left = right < 64 ? *left << right : 0;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	default:
		return false;
	}
}

bool expression_value(const Dwarf_Op *ops, size_t count, const struct expression_inputs *inputs,
		      uint64_t *value)
{
	uint64_t values[DEPTH_MAX];
	size_t depth = 0;

	for (const Dwarf_Op *op = ops; op < ops + count; op++) {
		if (depth < DEPTH_MAX && produce(op, inputs, &values[depth]))
			depth++;
		else if (depth > 1 && combine(op->atom, &values[depth - 2], values[depth - 1]))
			depth--;
		else if (!depth || !transform(op, inputs->stack, &values[depth - 1]))
			return false;
	}
	if (depth)
		*value = values[depth - 1];
	return depth;
}

bool expression_load(const Dwarf_Op *ops, size_t count, const struct expression_inputs *inputs,
		     uint64_t *value)
{
	uint64_t address;

	if (count == 1 && ops->atom == DW_OP_regx)
		return from_register(inputs->regs, ops->number, 0, value);
	if (ops[count - 1].atom == DW_OP_stack_value)
		return expression_value(ops, count - 1, inputs, value);
	return expression_value(ops, count, inputs, &address) &&
	       stack_read(inputs->stack, address, value);
}
