/*
 * The DWARF expressions of call-frame information: those of PLTs, signal frames, realigned stacks
 * and hand-written assembly. libdw parses them but keeps its evaluator to itself.
 */
#ifndef PERFMAP_SYMBOLIZE_NATIVE_CFI_EXPRESSION_H
#define PERFMAP_SYMBOLIZE_NATIVE_CFI_EXPRESSION_H

#include "lib/arch/registers.h"

#include <elfutils/libdw.h>

struct expression_inputs {
	const struct registers *regs;
	const struct stack_dump *stack;
	uint64_t cfa;
};

/* Both are false for an unknown operation, an unknown register, or memory outside the dump. */

bool expression_value(const Dwarf_Op *ops, size_t count, const struct expression_inputs *inputs,
		      uint64_t *value);

/* The contents of the location that the expression describes. */
bool expression_load(const Dwarf_Op *ops, size_t count, const struct expression_inputs *inputs,
		     uint64_t *value);

#endif
