/*
 * One step of unwinding by a file's call-frame information. libdw interprets the tables; what it
 * says about an address is kept as a rule, which takes a few loads to apply.
 */
#ifndef PERFMAP_SYMBOLIZE_NATIVE_CFI_H
#define PERFMAP_SYMBOLIZE_NATIVE_CFI_H

#include "lib/arch/arch.h"
#include "lib/base/hash.h"
#include "lib/base/vec.h"

#include <elfutils/libdw.h>

struct cfi_rule {
	bool outermost;	   /* there is no caller: _start, or the bottom of a thread */
	bool signal_frame; /* the "caller" was interrupted, so its ip is no return address */
	uint8_t cfa_reg;
	int32_t cfa_offset;
	uint64_t saved;			/* a REG_BIT() for each register that is on the stack */
	int32_t offsets[REGISTERS_MAX]; /* of those, from the CFA */
	Dwarf_Frame *general;		/* instead of the above, where expressions are needed */
};

struct cfi_table {
	const struct arch *arch;
	Dwarf_CFI *eh_frame;
	Dwarf *dwarf; /* for .debug_frame, which is opened when .eh_frame first lacks an address */
	bool dwarf_tried;
	Elf *elf;
	VEC(struct cfi_rule *) rules;
	struct u64map by_address; /* to the rule's index + 1, or to 0 for none */
};

enum step {
	STEP_DONE,
	STEP_ROOT,    /* there is no caller */
	STEP_OUTSIDE, /* it needs stack beyond the dump */
	STEP_LOST,
};

/* `elf` must outlive the table. */
void cfi_table_init(struct cfi_table *table, const struct arch *arch, Elf *elf);
void cfi_table_deinit(struct cfi_table *table);

/* The rule at an address of the file, or NULL. It lasts as long as the table. */
const struct cfi_rule *cfi_find(struct cfi_table *table, uint64_t address);

/* Turns the registers into the caller's. They are untouched unless the result is STEP_DONE. */
enum step cfi_step(const struct arch *arch, const struct cfi_rule *rule,
		   const struct stack_dump *stack, struct registers *regs);

#endif
