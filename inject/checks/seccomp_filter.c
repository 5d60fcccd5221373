#include "inject/checks/seccomp_filter.h"

#include <string.h>

struct machine {
	uint32_t a;
	uint32_t x;
	uint32_t memory[BPF_MEMWORDS];
	const struct seccomp_data *call;
};

static bool load(const struct machine *machine, struct sock_filter step, uint32_t *out)
{
	switch (BPF_MODE(step.code)) {
	case BPF_IMM:
		*out = step.k;
		return true;
	case BPF_LEN:
		*out = sizeof(*machine->call);
		return true;
	case BPF_MEM:
		*out = machine->memory[step.k % BPF_MEMWORDS];
		return step.k < BPF_MEMWORDS;
	case BPF_ABS:
		if (step.k > sizeof(*machine->call) - sizeof(*out))
			return false;
		memcpy(out, (const char *)machine->call + step.k, sizeof(*out));
		return true;
	default:
		return false;
	}
}

static bool compute(uint32_t *a, unsigned int operation, uint32_t operand)
{
	/* clang-format off */
	switch (operation) {
	case BPF_ADD: *a += operand; return true;
	case BPF_SUB: *a -= operand; return true;
	case BPF_MUL: *a *= operand; return true;
	case BPF_DIV: *a /= MAX(operand, 1); return operand != 0;
	case BPF_AND: *a &= operand; return true;
	case BPF_OR:  *a |= operand; return true;
	case BPF_XOR: *a ^= operand; return true;
	case BPF_LSH: *a <<= operand % 32; return true;
	case BPF_RSH: *a >>= operand % 32; return true;
	case BPF_NEG: *a = -*a; return true;
	default: return false;
	}
	/* clang-format on */
}

/* Returns how many instructions a jump skips. */
static uint32_t jump(uint32_t a, struct sock_filter step, uint32_t operand)
{
	switch (BPF_OP(step.code)) {
	case BPF_JA:
		return step.k;
	case BPF_JEQ:
		return a == operand ? step.jt : step.jf;
	case BPF_JGT:
		return a > operand ? step.jt : step.jf;
	case BPF_JGE:
		return a >= operand ? step.jt : step.jf;
	case BPF_JSET:
		return a & operand ? step.jt : step.jf;
	default:
		return UINT32_MAX;
	}
}

/* Runs any instruction but a return. */
static bool execute(struct machine *machine, struct sock_filter step, size_t *at)
{
	uint32_t operand = BPF_SRC(step.code) == BPF_X ? machine->x : step.k;

	switch (BPF_CLASS(step.code)) {
	case BPF_LD:
		return load(machine, step, &machine->a);
	case BPF_LDX:
		return load(machine, step, &machine->x);
	case BPF_ST:
	case BPF_STX:
		machine->memory[step.k % BPF_MEMWORDS] =
			BPF_CLASS(step.code) == BPF_ST ? machine->a : machine->x;
		return step.k < BPF_MEMWORDS;
	case BPF_ALU:
		return compute(&machine->a, BPF_OP(step.code), operand);
	case BPF_JMP:
		*at += jump(machine->a, step, operand);
		return true;
	default:
		if (BPF_MISCOP(step.code) == BPF_TAX)
			machine->x = machine->a;
		else
			machine->a = machine->x;
		return true;
	}
}

uint32_t filter_run(const struct sock_filter *program, size_t count,
		    const struct seccomp_data *call)
{
	struct machine machine = { .call = call };

	for (size_t at = 0; at < count; at++) {
		if (BPF_CLASS(program[at].code) == BPF_RET)
			return BPF_RVAL(program[at].code) == BPF_A ? machine.a : program[at].k;
		if (!execute(&machine, program[at], &at))
			break;
	}
	return SECCOMP_RET_KILL_PROCESS;
}
