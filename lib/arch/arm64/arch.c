#include "lib/arch/arm64/registers.h"

#include <elf.h>

#define WORD sizeof(uint64_t)
/* The widest address space that Linux gives a process. */
#define ADDRESS_BITS 52

/* `adrp x16, PAGE` and `ldr x17, [x16, OFFSET]`, with which a PLT stub reads its slot. */
#define ADRP_X16_MASK 0x9f00001fU
#define ADRP_X16 0x90000010U
#define LDR_X17_MASK 0xffc003ffU
#define LDR_X17 0xf9400211U
#define ADRP_PAGE_BITS 12 /* whatever the kernel's page size is */

/*
 * From the start of the kernel's struct rt_sigframe: x0 to x30, sp and pc in its sigcontext, and
 * the header of the floating-point record that always follows them (FPSIMD_MAGIC, and its size).
 */
#define SIGNAL_REGISTERS 312
#define SIGNAL_FPSIMD 592
#define FPSIMD_HEADER 0x0000021046508001

static const uint8_t from_perf[] = { 0,	 1,  2,	 3,  4,	 5,  6,	 7,  8,	 9,  10,
				     11, 12, 13, 14, 15, 16, 17, 18, 19, 20, 21,
				     22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 };

/* A stub may start with a `bti` instruction. */
static bool plt_slot(uint64_t address, struct span stub, uint64_t *slot)
{
	for (uint32_t code[2]; stub.size >= sizeof(code); address += sizeof(*code)) {
		memcpy(code, stub.data, sizeof(code));
		span_advance(&stub, sizeof(*code));
		if ((code[0] & ADRP_X16_MASK) == ADRP_X16 && (code[1] & LDR_X17_MASK) == LDR_X17) {
			/* A signed number of pages: bits 23 to 5, and then bits 30 and 29. */
			int64_t pages =
				(int64_t)((int32_t)(code[0] << 8) >> 13) * 4 + (code[0] >> 29 & 3);

			*slot = (((address >> ADRP_PAGE_BITS) + (uint64_t)pages)
				 << ADRP_PAGE_BITS) +
				(code[1] >> 10 & 0xfff) * WORD;
			return true;
		}
	}
	return false;
}

/*
 * A handler returns to a trampoline without CFI, in the vDSO or in musl. There the frame pointer
 * points at a frame record that repeats the interrupted x29 and x30, which tells the frame from
 * what an earlier signal left on the stack.
 */
static bool leave_signal_frame(const struct stack_dump *stack, struct registers *regs)
{
	const uint64_t sp = regs->value[REG_SP], fp = regs->value[REG_FP];
	struct registers saved = { .known = REG_BIT(REG_PC + 1) - 1 };
	uint64_t header, record[2];

	if (!stack_read(stack, sp + SIGNAL_FPSIMD, &header) || header != FPSIMD_HEADER ||
	    !stack_read(stack, fp, &record[0]) || !stack_read(stack, fp + WORD, &record[1]))
		return false;
	for (unsigned int reg = 0; reg <= REG_PC; reg++)
		if (!stack_read(stack, sp + SIGNAL_REGISTERS + reg * WORD, &saved.value[reg]))
			return false;
	if (record[0] != saved.value[REG_FP] || record[1] != saved.value[REG_LR])
		return false;
	*regs = saved;
	return true;
}

const struct arch arch_arm64 = {
	.name = "aarch64",
	.elf_machine = EM_AARCH64,
	.ip = REG_PC,
	.sp = REG_SP,
	.fp = REG_FP,
	.return_address = REG_LR,
	.callee_saved = REGS_CALLEE_SAVED,
	.code_bits = ((uint64_t)1 << ADDRESS_BITS) - 1,
	.from_perf = from_perf,
	.perf_registers = ARRAY_SIZE(from_perf),
	.plt_slot = plt_slot,
	.leave_signal_frame = leave_signal_frame,
};
