/*
 * Each frame is left by the first method that applies: LuaJIT's own layout, the file's call-frame
 * information, or the frame pointer, which all JIT compilers but LuaJIT's keep.
 */
#include "perf-scripts/resolve/unwind_x86_64.h"

#include "perf-scripts/resolve/lua.h"
#include "perf-scripts/resolve/resolver.h"
#include "perf-scripts/resolve/v8_x86_64.h"

/* A frame pointer further than this above the stack pointer is some other value. */
#define STACK_SIZE_MAX (64 * MIB)

static enum step follow_frame_pointer(const struct stack_dump *stack, struct registers *regs)
{
	uint64_t bp = regs->value[REG_BP], caller_bp, ip;

	if (!register_known(regs, REG_BP) || bp % sizeof(bp) ||
	    bp - regs->value[REG_SP] > STACK_SIZE_MAX)
		return STEP_LOST;
	if (!stack_read(stack, bp, &caller_bp) || !stack_read(stack, bp + 8, &ip))
		return STEP_OUTSIDE;
	regs->known = 0;
	register_set(regs, REG_BP, caller_bp);
	register_set(regs, REG_SP, bp + 16);
	register_set(regs, REG_IP, ip);
	return STEP_DONE;
}

/* `*interrupted` says whether the ip is where the thread was stopped, or a return address. */
static enum step leave_frame(const struct walk *walk, const struct cfi_rule *rule, enum v8_code v8,
			     struct registers *regs, bool *interrupted)
{
	bool was_interrupted = *interrupted;

	*interrupted = false;
	if (lua_step(walk->resolver->lua, walk, regs, was_interrupted))
		return STEP_DONE;
	if (rule) {
		*interrupted = rule->signal_frame;
		return cfi_step(rule, &walk->stack, regs);
	}
	if (v8 != V8_NONE && v8_step(walk, v8, regs, was_interrupted)) {
		/* Its caller has no frame yet either. */
		*interrupted = v8 == V8_PROLOGUE;
		return STEP_DONE;
	}
	return follow_frame_pointer(&walk->stack, regs);
}

/* The dynamic linker's entry code is assembly without unwind tables. */
static bool is_entry_point(const struct site *site)
{
	return !site->rule && site->name &&
	       (strcmp(site->name, "_start") == 0 || strcmp(site->name, "_dl_start_user") == 0);
}

static enum stack_end end_of(const struct walk *walk, enum step step)
{
	if (step == STEP_ROOT)
		return STACK_WHOLE;
	return step == STEP_OUTSIDE && walk->sample->stack_full ? STACK_DUMP_SHORT : STACK_LOST;
}

static enum step walk_frames(const struct walk *walk)
{
	struct frames *frames = walk->frames;
	struct registers regs = walk->regs;
	bool interrupted = true;

	/* A step may add a frame of its own. */
	while (frames->count + 2 <= FRAMES_MAX) {
		/* A call may be a function's last instruction; like perf, point inside it. */
		uint64_t ip = regs.value[REG_IP] - !interrupted, sp = regs.value[REG_SP];
		const struct site *site = site_at(walk, ip);
		enum step step;

		if (site->fate == FATE_NO_CODE && frames->count)
			return STEP_LOST;
		frames->items[frames->count++] = site_frame(site, ip, sp);
		if (site->v8 == V8_NONE && is_entry_point(site))
			return STEP_ROOT;
		step = leave_frame(walk, site->rule, site->v8, &regs, &interrupted);
		if (step != STEP_DONE)
			return step;
		/* Fibers and coroutines end their stacks with a null return address. */
		if (!regs.value[REG_IP])
			return STEP_ROOT;
		if (regs.value[REG_SP] <= sp && !interrupted)
			return STEP_LOST;
	}
	return STEP_LOST;
}

void unwind(const struct walk *walk)
{
	walk->frames->count = 0;
	walk->frames->end = end_of(walk, walk_frames(walk));
}
