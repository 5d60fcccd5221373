#include "lib/arch/x86_64/registers.h"

#include <elf.h>

/* `jmp *DISPLACEMENT(%rip)`, with which every PLT stub leaves through its slot of the GOT. */
#define JUMP_THROUGH_SLOT "\xff\x25"
#define JUMP_SIZE (sizeof(JUMP_THROUGH_SLOT) - 1 + sizeof(int32_t))

/* In the order of enum perf_event_x86_regs, whose header only an x86 build machine has. */
static const uint8_t from_perf[] = { REG_AX, REG_BX, REG_CX, REG_DX, REG_SI, REG_DI, REG_BP, REG_SP,
				     REG_IP,
				     /* the flags, and six segment registers */
				     REG_NOT_NEEDED, REG_NOT_NEEDED, REG_NOT_NEEDED, REG_NOT_NEEDED,
				     REG_NOT_NEEDED, REG_NOT_NEEDED, REG_NOT_NEEDED, REG_8, REG_9,
				     REG_10, REG_11, REG_12, REG_13, REG_14, REG_15 };

static bool plt_slot(uint64_t address, struct span stub, uint64_t *slot)
{
	const char *jump =
		memmem(stub.data, stub.size, JUMP_THROUGH_SLOT, strlen(JUMP_THROUGH_SLOT));
	size_t end = jump ? (size_t)(jump - stub.data) + JUMP_SIZE : SIZE_MAX;
	int32_t displacement;

	if (end > stub.size)
		return false;
	memcpy(&displacement, stub.data + end - sizeof(displacement), sizeof(displacement));
	*slot = address + end + (uint64_t)(int64_t)displacement;
	return true;
}

const struct arch arch_x86_64 = {
	.name = "x86_64",
	.elf_machine = EM_X86_64,
	.ip = REG_IP,
	.sp = REG_SP,
	.fp = REG_BP,
	.return_address = REG_IP,
	.callee_saved = REGS_CALLEE_SAVED,
	.code_bits = UINT64_MAX,
	.from_perf = from_perf,
	.perf_registers = ARRAY_SIZE(from_perf),
	.plt_slot = plt_slot,
};
