#include "lib/arch/x86_64/registers.h"
#include "lib/symbolize/runtimes/v8/frames.h"

/* In a prologue, an epilogue or a fast path, rbp is the caller's and its address is on top. */
static bool step_frameless(const struct walk *walk, struct registers *regs)
{
	uint64_t sp = regs->value[REG_SP], ip;
	enum v8_code caller;

	if (sp == regs->value[REG_BP] || !stack_read(&walk->stack, sp, &ip))
		return false;
	if (ip == regs->value[REG_BP]) {
		sp += sizeof(ip);
		if (!stack_read(&walk->stack, sp, &ip))
			return false;
	}
	caller = v8_code_returned_to(walk, ip);
	if (caller == V8_NONE || !v8_could_own_frame(walk, regs, caller))
		return false;
	register_set(regs, REG_IP, ip);
	register_set(regs, REG_SP, sp + sizeof(ip));
	return true;
}

static bool step(const struct walk *walk, enum v8_code code, struct registers *regs,
		 bool interrupted)
{
	if (interrupted && step_frameless(walk, regs)) {
		v8_name_frameless(walk, code);
		return true;
	}
	v8_name_frame(walk, code, regs, interrupted, REG_12);
	return false;
}

const struct v8_cpu v8_x86_64 = { &arch_x86_64, step };
