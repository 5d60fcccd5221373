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
	register_set(regs, arch->ip, ip & arch->code_bits);
	return STEP_DONE;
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
	*interrupted = rule && rule->signal_frame;
	return rule ? cfi_step(walk->survey->arch, rule, &walk->stack, regs)
		    : follow_frame_pointer(walk->survey->arch, &walk->stack, regs);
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
		const uint64_t ip = regs.value[arch->ip] - !interrupted, sp = regs.value[arch->sp];
		/* Only with a link register can a function have nothing at all on the stack. */
		const bool may_be_bare = interrupted && arch->return_address != arch->ip;
		const struct site *site = site_at(walk, ip);
		enum step step;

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

void unwind_dump(const struct walk *walk)
{
	walk->frames->count = 0;
	walk->frames->end = end_of(walk, walk_frames(walk));
}
