#include "perf-scripts/resolve/machine_x86_64.h"

#define NOT_NEEDED REG_COUNT

/* In the order of enum perf_event_x86_regs, whose header only an x86 build machine has. */
static const uint8_t from_perf[] = { REG_AX, REG_BX, REG_CX, REG_DX, REG_SI, REG_DI, REG_BP, REG_SP,
				     REG_IP,
				     /* the flags, and six segment registers */
				     NOT_NEEDED, NOT_NEEDED, NOT_NEEDED, NOT_NEEDED, NOT_NEEDED,
				     NOT_NEEDED, NOT_NEEDED, REG_8, REG_9, REG_10, REG_11, REG_12,
				     REG_13, REG_14, REG_15 };

void machine_from_sample(const struct perf_sample *sample, struct registers *regs,
			 struct stack_dump *stack)
{
	const uint64_t *next = sample->regs;

	*regs = (struct registers){ 0 };
	for (size_t i = 0; next && i < ARRAY_SIZE(from_perf); i++) {
		if (!(sample->event->attr.sample_regs_user >> i & 1))
			continue;
		if (from_perf[i] != NOT_NEEDED)
			register_set(regs, from_perf[i], *next);
		next++;
	}
	if (sample->regs_abi != PERF_SAMPLE_REGS_ABI_64)
		regs->known &= REG_BIT(REG_IP);
	*stack = (struct stack_dump){ regs->value[REG_SP], sample->stack,
				      register_known(regs, REG_SP) ? sample->stack_size : 0 };
}
