#include "lib/arch/x86_64/registers.h"
#include "lib/symbolize/runtimes/v8/frames.h"

/* StandardFrameConstants::kFunctionOffset, from the frame pointer. */
#define FRAME_FUNCTION (-16)

/* Maglev's checks for deoptimisation and for a higher tier, and then "push rbp", fit in this. */
#define PROLOGUE_SIZE_MAX 64

enum tier {
	TIER_OTHER,
	TIER_MAGLEV,
	TIER_TURBOFAN
};

/* The mark follows the tag, as in "JS:*name", and from Node 26 an "o" may lie between them. */
static enum tier tier_of(const struct site *site)
{
	struct span name = span_of(site->code ? site->name : "");

	span_cut(&name, ':');
	span_skip(&name, "o");
	return span_starts(name, "*")	? TIER_TURBOFAN
	       : span_starts(name, "+") ? TIER_MAGLEV
					: TIER_OTHER;
}

/* The function that was compiled, and not one that is inlined into it. */
static const struct function *function_at(const struct walk *walk, uint64_t address)
{
	const struct site *site = site_at(walk, address);
	const struct frame *frame = site->frame;

	for (const struct frame *const *caller = site->callers; caller && *caller; caller++)
		frame = *caller;
	return frame->function;
}

static bool returns_to_itself(const struct walk *walk, const struct registers *regs, uint64_t ip)
{
	return function_at(walk, ip - 1) == function_at(walk, regs->value[REG_IP]);
}

static bool frame_holds(const struct walk *walk, const struct registers *regs, int offset,
			uint64_t value)
{
	uint64_t word;

	return stack_read(&walk->stack, regs->value[REG_BP] + (uint64_t)offset, &word) &&
	       word == value;
}

/*
 * Whether a receiver lies above the return address at `sp`, and `count` words fit in that frame.
 * The context is often spilled, and is never a receiver.
 */
static bool has_arguments(const struct walk *walk, const struct registers *regs, uint64_t sp,
			  uint64_t count)
{
	uint64_t receiver;

	return count < (regs->value[REG_BP] - sp) / sizeof(sp) &&
	       stack_read(&walk->stack, sp + sizeof(sp), &receiver) && v8_is_object(receiver) &&
	       !frame_holds(walk, regs, V8_FRAME_CONTEXT, receiver);
}

/* A call passes the function in rdi. The frame has that one too if it is built, or in recursion. */
static bool is_entering(const struct walk *walk, const struct registers *regs, uint64_t sp,
			uint64_t ip)
{
	return has_arguments(walk, regs, sp, regs->value[REG_AX]) &&
	       v8_is_object(regs->value[REG_DI]) &&
	       (!frame_holds(walk, regs, FRAME_FUNCTION, regs->value[REG_DI]) ||
		returns_to_itself(walk, regs, ip));
}

/*
 * After "pop rbp", the result is in rax and the number of arguments is in another register. To drop
 * surplus arguments, the return address is moved through a third. TurboFan picks these in
 * CodeGenerator::AssembleReturn(), and Maglev in Return::GenerateCode().
 */
static bool is_returning(const struct walk *walk, const struct registers *regs, enum tier tier,
			 uint64_t ip)
{
	const uint64_t result = regs->value[REG_AX],
		       count = regs->value[tier == TIER_MAGLEV ? REG_8 : REG_CX],
		       moved = regs->value[tier == TIER_MAGLEV ? REG_9 : REG_10];

	/* Only Node 16 leaves the receiver out of the count, so 0 is likelier to be a loop's. */
	if (!count && returns_to_itself(walk, regs, ip))
		return false;
	return (v8_is_object(result) || v8_is_smi(result)) &&
	       (moved == ip || has_arguments(walk, regs, regs->value[REG_SP], count));
}

/*
 * Optimised code does not clear its spill slots, so the top of its frame may hold the return
 * address of an earlier call. It has that frame everywhere but in its prologue and epilogue, so
 * `ip`, read at `sp`, counts only if the registers are as they must be there.
 */
static bool is_stale(const struct walk *walk, const struct registers *regs, uint64_t sp,
		     uint64_t ip)
{
	const struct site *site = site_at(walk, regs->value[REG_IP]);
	const bool is_near_start = regs->value[REG_IP] - site->code_start < PROLOGUE_SIZE_MAX;
	const enum tier tier = tier_of(site);

	return tier != TIER_OTHER && !(is_near_start && is_entering(walk, regs, sp, ip)) &&
	       !(sp == regs->value[REG_SP] && is_returning(walk, regs, tier, ip));
}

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
	if (caller == V8_NONE || !v8_could_own_frame(walk, regs, caller) ||
	    is_stale(walk, regs, sp, ip))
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
