/*
 * Each frame is left by the first method that applies: a runtime's own layout, the file's
 * call-frame information, or the frame pointer, which most JIT compilers keep.
 */
#include "lib/symbolize/unwind/unwind.h"

#include "lib/symbolize/unwind/site.h"

/* A frame pointer further than this above the stack pointer is some other value. */
#define STACK_SIZE_MAX (64 * MIB)

/* It points at the caller's, and the return address follows that. */
static enum step follow_frame_pointer(const struct arch *arch, const struct stack_dump *stack,
				      struct registers *regs)
{
	uint64_t fp = regs->value[arch->fp], caller_fp, ip;

	if (!register_known(regs, arch->fp) || fp % sizeof(fp) ||
	    fp - regs->value[arch->sp] > STACK_SIZE_MAX)
		return STEP_LOST;
	if (!stack_read(stack, fp, &caller_fp) || !stack_read(stack, fp + sizeof(fp), &ip))
		return STEP_OUTSIDE;
	regs->known = 0;
	register_set(regs, arch->fp, caller_fp);
	register_set(regs, arch->sp, fp + 2 * sizeof(fp));
	register_set(regs, arch->ip, arch_code_address(arch, stack, ip));
	/* Then that is only the least that the stack pointer can be. */
	if (arch_has_link_register(arch))
		regs->known &= ~REG_BIT(arch->sp);
	return STEP_DONE;
}

/* The frame pointer points at where the rule says that the caller's is saved. */
static void recover_stack_pointer(const struct arch *arch, const struct cfi_rule *rule,
				  struct registers *regs)
{
	const uint64_t cfa = regs->value[arch->fp] - (uint64_t)rule->offsets[arch->fp];
	const uint64_t sp = cfa - (uint64_t)rule->cfa_offset;

	if (!rule->general && rule->cfa_reg == arch->sp && rule->saved & REG_BIT(arch->fp) &&
	    register_known(regs, arch->fp) && sp - regs->value[arch->sp] <= STACK_SIZE_MAX)
		regs->value[arch->sp] = sp;
	regs->known |= REG_BIT(arch->sp);
}

/*
 * For code without CFI that has built no frame, such as a PLT stub or the vDSO. Once it has, the
 * link register is in its frame record, or leads back to itself from a call that has returned.
 */
static bool follow_link_register(const struct walk *walk, struct registers *regs)
{
	const struct arch *arch = walk->survey->arch;
	uint64_t ip = arch_code_address(arch, &walk->stack, regs->value[arch->return_address]),
		 saved;

	if (!register_known(regs, arch->return_address) || !site_at(walk, ip - 1)->rule ||
	    (stack_read(&walk->stack, regs->value[arch->fp] + sizeof(saved), &saved) &&
	     arch_code_address(arch, &walk->stack, saved) == ip))
		return false;
	regs->known &= arch->callee_saved;
	register_set(regs, arch->ip, ip);
	return true;
}

static enum step leave_native_frame(const struct walk *walk, const struct cfi_rule *rule,
				    struct registers *regs, bool *interrupted)
{
	const struct arch *arch = walk->survey->arch;
	const bool may_be_bare = *interrupted && arch_has_link_register(arch);

	*interrupted = !rule || rule->signal_frame;
	if (*interrupted && arch->leave_signal_frame &&
	    arch->leave_signal_frame(&walk->stack, regs))
		return STEP_DONE;
	if (!rule) {
		*interrupted = false;
		if (may_be_bare && follow_link_register(walk, regs))
			return STEP_DONE;
		return follow_frame_pointer(arch, &walk->stack, regs);
	}
	if (unlikely(!register_known(regs, arch->sp)))
		recover_stack_pointer(arch, rule, regs);
	return cfi_step(arch, rule, &walk->stack, regs);
}

/* `*interrupted` says whether the ip is where the thread was stopped, or a return address. */
static enum step leave_frame(const struct walk *walk, const struct cfi_rule *rule,
			     struct registers *regs, bool *interrupted)
{
	vec_for_each(each, &walk->active) {
		enum runtime_step step =
			each->runtime->step
				? each->runtime->step(each->state, walk, rule, regs, *interrupted)
				: RUNTIME_PASSES;

		if (step != RUNTIME_PASSES) {
			*interrupted = step == RUNTIME_LEFT_BARE;
			return STEP_DONE;
		}
	}
	return leave_native_frame(walk, rule, regs, interrupted);
}

/* The dynamic linker's entry code is assembly without unwind tables. */
static bool is_entry_point(const struct site *site)
{
	return !site->rule && !site->runtime && site->name &&
	       (strcmp(site->name, "_start") == 0 || strcmp(site->name, "_dl_start_user") == 0);
}

static enum stack_end end_of(const struct walk *walk, enum step step)
{
	if (step == STEP_ROOT)
		return STACK_WHOLE;
	return step == STEP_OUTSIDE && walk->stack.is_full ? STACK_DUMP_SHORT : STACK_LOST;
}

static enum step walk_frames(const struct walk *walk)
{
	const struct arch *arch = walk->survey->arch;
	struct raw_stack *frames = walk->frames;
	struct registers regs = walk->regs;
	bool interrupted = true;

	/* A step may add a frame of its own. */
	while (frames->count + 2 <= FRAMES_MAX) {
		/* A call may be a function's last instruction; like perf, point inside it. */
		uint64_t ip = regs.value[arch->ip] - !interrupted;
		const uint64_t sp = regs.value[arch->sp];
		/* Only with a link register can a function have nothing at all on the stack. */
		const bool may_be_bare = interrupted && arch_has_link_register(arch);
		const struct site *site = site_at(walk, ip);
		enum step step;

		/* A deoptimiser makes frames that return to the very start of a function. */
		if (unlikely(site->fate == FATE_NO_SYMBOL) && !site->rule && !interrupted) {
			ip += site_at(walk, ip + 1)->fate == FATE_NATIVE;
			site = site_at(walk, ip);
		}
		if (site->fate == FATE_NO_CODE && frames->count)
			return STEP_LOST;
		frames->items[frames->count++] = site_frame(site, ip, sp);
		if (is_entry_point(site))
			return STEP_ROOT;
		step = leave_frame(walk, site->rule, &regs, &interrupted);
		if (step != STEP_DONE)
			return step;
		/* Fibers and coroutines end their stacks with a null return address. */
		if (!regs.value[arch->ip])
			return STEP_ROOT;
		if (regs.value[arch->sp] + may_be_bare <= sp && !interrupted)
			return STEP_LOST;
	}
	return STEP_LOST;
}

void unwind_leaf(const struct walk *walk)
{
	const struct arch *arch = walk->survey->arch;
	struct raw_stack *frames = walk->frames;
	const struct cfi_rule *rule;
	uint64_t ip;

	if (!arch || !arch_has_link_register(arch) || walk->survey->was_resolved ||
	    !frames->count || frames->count == FRAMES_MAX ||
	    !register_known(&walk->regs, arch->return_address))
		return;
	rule = site_at(walk, frames->items[0].ip)->rule;
	if (!rule || rule->outermost || rule->general ||
	    rule->saved & REG_BIT(arch->return_address))
		return;
	/* perf adds this very address itself, unless the chain has it. */
	ip = arch_code_address(arch, &walk->stack, walk->regs.value[arch->return_address]) - 1;
	memmove(frames->items + 2, frames->items + 1,
		(frames->count++ - 1) * sizeof(*frames->items));
	frames->items[1] = site_frame(site_at(walk, ip), ip, 0);
}

void unwind_dump(const struct walk *walk)
{
	walk->frames->count = 0;
	walk->frames->end = end_of(walk, walk_frames(walk));
}
