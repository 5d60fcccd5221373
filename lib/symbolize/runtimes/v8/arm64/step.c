#include "lib/arch/arm64/registers.h"
#include "lib/symbolize/runtimes/v8/frames.h"

/* kInterpreterBytecodeArrayRegister, in src/codegen/arm64/register-arm64.h. */
#define REG_BYTECODE_ARRAY REG_X(20)

static bool is_same_code(const struct walk *walk, uint64_t first, uint64_t second)
{
	const struct site site = *site_at(walk, first), *other = site_at(walk, second);

	return site.code ? site.code == other->code && site.code_start == other->code_start
			 : site.name == other->name;
}

static bool is_in_frame_record(const struct walk *walk, const struct registers *regs, uint64_t ip)
{
	uint64_t saved;

	return stack_read(&walk->stack, regs->value[REG_FP] + sizeof(saved), &saved) &&
	       arch_code_address(&arch_arm64, &walk->stack, saved) == ip;
}

/*
 * Code that has no frame has its return address in the link register. Code that has one still has
 * it there until its first call, and from then on has an address of its own there.
 */
static bool step_frameless(const struct walk *walk, enum v8_code code, struct registers *regs)
{
	const uint64_t ip = arch_code_address(&arch_arm64, &walk->stack, regs->value[REG_LR]);
	const enum v8_code caller = v8_code_returned_to(walk, ip);
	/* All interpreted functions return to one address, so its being saved proves nothing. */
	const bool is_shared = caller == V8_INTERPRETER && code != V8_FUNCTION;

	if (caller == V8_NONE || is_same_code(walk, ip - 1, regs->value[REG_PC]) ||
	    (!is_shared && is_in_frame_record(walk, regs, ip)) ||
	    !v8_could_own_frame(walk, regs, caller))
		return false;
	regs->known &= ~REG_BIT(REG_LR);
	register_set(regs, REG_PC, ip);
	return true;
}

static bool step(const struct walk *walk, enum v8_code code, struct registers *regs,
		 bool interrupted)
{
	if (interrupted && register_known(regs, REG_LR) && step_frameless(walk, code, regs)) {
		v8_name_frameless(walk, code);
		return true;
	}
	v8_name_frame(walk, code, regs, interrupted, REG_BYTECODE_ARRAY);
	return false;
}

const struct v8_cpu v8_arm64 = { &arch_arm64, step };
