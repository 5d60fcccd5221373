#include "lib/arch/arch.h"

/* Each CPU has a folder beside this file, and a line here. */
#define EACH_CPU(CPU) CPU(arch_x86_64) CPU(arch_arm64)

#define DECLARE(cpu) extern const struct arch cpu;
#define LIST(cpu) &(cpu),

EACH_CPU(DECLARE)
static const struct arch *const table[] = { EACH_CPU(LIST) };

const struct arch *arch_named(const char *name)
{
	for (size_t i = 0; name && i < ARRAY_SIZE(table); i++)
		if (strcmp(table[i]->name, name) == 0)
			return table[i];
	return NULL;
}

const struct arch *arch_of_elf(uint16_t machine)
{
	for (size_t i = 0; i < ARRAY_SIZE(table); i++)
		if (table[i]->elf_machine == machine)
			return table[i];
	return NULL;
}

void arch_read_registers(const struct arch *arch, uint64_t sampled, const uint64_t *values,
			 struct registers *regs)
{
	*regs = (struct registers){ 0 };
	for (; values && sampled; sampled &= sampled - 1, values++) {
		size_t reg = (size_t)__builtin_ctzll(sampled);

		if (reg < arch->perf_registers && arch->from_perf[reg] != REG_NOT_NEEDED)
			register_set(regs, arch->from_perf[reg], *values);
	}
}
