/* What unwinding needs to know of a CPU. The recording chooses the CPU, and the build does not. */
#ifndef PERFMAP_ARCH_ARCH_H
#define PERFMAP_ARCH_ARCH_H

#include "lib/arch/registers.h"
#include "lib/base/span.h"

#define REG_NOT_NEEDED UINT8_MAX

struct arch {
	const char *name;     /* as uname(2) and recordings spell it */
	uint16_t elf_machine; /* EM_* */

	uint8_t ip, sp, fp;
	uint8_t return_address; /* its column in call-frame information: `ip`, or a link register */
	uint64_t callee_saved;	/* a REG_BIT() for each */
	uint64_t code_bits;	/* of a return address; the others may hold a signature */

	/* Our number for each of perf's registers, or REG_NOT_NEEDED. */
	const uint8_t *from_perf;
	size_t perf_registers;

	/* The slot of the GOT through which a PLT stub leaves, given its address and its code. */
	bool (*plt_slot)(uint64_t address, struct span stub, uint64_t *slot);

	/*
	 * Where the code that signal handlers return to has no CFI: if the registers are of that
	 * code, makes them those that were interrupted. May be NULL.
	 */
	bool (*leave_signal_frame)(const struct stack_dump *stack, struct registers *regs);
};

/*
 * With a link register, a leaf function needs no stack, and a function may keep its frame record
 * anywhere in its frame. Without, a call pushes the return address, so the record is at the top.
 */
static inline bool arch_has_link_register(const struct arch *arch)
{
	return arch->return_address != arch->ip;
}

/*
 * Takes the signature of pointer authentication off a return address. It fills the bits above the
 * address space, whose size only the kernel's build knows. Stacks lie at the top of that, unless a
 * program has made its own in low memory.
 */
static inline uint64_t arch_code_address(const struct arch *arch, const struct stack_dump *stack,
					 uint64_t word)
{
	const int fewest_bits = 39, usual_bits = 48;

	if (arch->code_bits == UINT64_MAX)
		return word;
	if (!(stack->start >> (fewest_bits - 1)))
		return word & (UINT64_MAX >> (64 - usual_bits));
	return word & (UINT64_MAX >> __builtin_clzll(stack->start)) & arch->code_bits;
}

/* Both give NULL for a CPU that is not in the table. */
const struct arch *arch_named(const char *name);
const struct arch *arch_of_elf(uint16_t machine);

/* `values` has one word for each bit of `sampled`, which is an event's sample_regs_user. */
void arch_read_registers(const struct arch *arch, uint64_t sampled, const uint64_t *values,
			 struct registers *regs);

#endif
