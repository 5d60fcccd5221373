/* What the frame pointer alone gets wrong in V8: interpreted functions, and frameless code. */
#include "lib/arch/x86_64/registers.h"
#include "lib/symbolize/runtimes/v8/cpu.h"
#include "lib/symbolize/runtimes/v8/spelling.h"
#include "lib/symbolize/runtimes/v8/x86_64/frames.h"

static bool read_interpreted(const struct walk *walk, const struct registers *regs,
			     struct v8_interpreted *out)
{
	uint64_t bp = regs->value[REG_BP], context, array, offset;

	return register_known(regs, REG_BP) &&
	       stack_read(&walk->stack, bp + V8_FRAME_CONTEXT, &context) &&
	       stack_read(&walk->stack, bp + V8_FRAME_BYTECODE_ARRAY, &array) &&
	       stack_read(&walk->stack, bp + V8_FRAME_BYTECODE_OFFSET, &offset) &&
	       v8_decode_interpreted(context, array, offset, out);
}

/* NULL if no source lists that very array, as opposed to an earlier one that lay around it. */
static const struct site *find_bytecode(const struct walk *walk, const struct v8_interpreted *frame)
{
	/* While a function is being entered, its position is one before its first bytecode. */
	for (uint64_t address = frame->position; address <= frame->position + 1 && address;
	     address++) {
		const struct site *site = site_at(walk, address);

		if (site_runs(site, &js_language) && site->code &&
		    v8_owns_bytecode(frame, site->code_start))
			return site;
	}
	return NULL;
}

static enum fate why_unnamed(const struct walk *walk, uint64_t address)
{
	struct perf_period period = { 0, TIME_NEVER };
	struct hit hit;

	if (target_find(walk->sources, walk->target, address, walk->sample->time, &hit, &period))
		return FATE_NOT_LISTED;
	return hit.why_not;
}

static void name_interpreted(const struct walk *walk, const struct registers *regs,
			     struct raw_frame *frame)
{
	struct v8_interpreted slots;
	const struct site *site;

	/* The frame is still being built, or lies beyond the dump. */
	frame->fate = FATE_NATIVE;
	if (!read_interpreted(walk, regs, &slots))
		return;
	site = find_bytecode(walk, &slots);
	if (site)
		*frame = site_frame(site, frame->ip, frame->sp);
	else
		frame->fate = why_unnamed(walk, slots.position);
}

/* Takes the word `depth` bytes into the stack for the return address, if V8's code is there. */
static enum v8_code caller_at(const struct walk *walk, const struct registers *regs, uint64_t depth,
			      uint64_t *ip)
{
	const struct site *site;

	if (!stack_read(&walk->stack, regs->value[REG_SP] + depth, ip))
		return V8_NONE;
	site = site_at(walk, *ip - 1);
	if (site->code && (site->code->bytecode || *ip == site->code_start))
		return V8_NONE;
	return v8_code_of(site->runtime, site->kind);
}

static bool return_to(struct registers *regs, uint64_t depth, uint64_t ip)
{
	register_set(regs, REG_IP, ip);
	register_set(regs, REG_SP, regs->value[REG_SP] + depth + sizeof(ip));
	return true;
}

/* A function's frame starts with its context, and a handler's with its type. */
static bool could_own_frame(const struct walk *walk, const struct registers *regs,
			    enum v8_code code)
{
	struct v8_interpreted slots;
	uint64_t first;

	if (code == V8_INTERPRETER)
		return read_interpreted(walk, regs, &slots);
	if (!stack_read(&walk->stack, regs->value[REG_BP] + V8_FRAME_CONTEXT, &first))
		return true;
	return code == V8_BUILTIN || code == V8_PROLOGUE ||
	       v8_is_heap_object(first) == (code == V8_FUNCTION);
}

/* In a prologue, an epilogue or a fast path, rbp is the caller's and its address is on top. */
static bool step_frameless(const struct walk *walk, struct registers *regs)
{
	uint64_t top, ip, depth;
	enum v8_code caller;

	if (!stack_read(&walk->stack, regs->value[REG_SP], &top))
		return false;
	depth = top == regs->value[REG_BP] ? sizeof(top) : 0;
	caller = caller_at(walk, regs, depth, &ip);
	return caller != V8_NONE && could_own_frame(walk, regs, caller) &&
	       return_to(regs, depth, ip);
}

/* For a handler that has pushed something on top of its return address, or has popped that. */
static void add_interpreted(const struct walk *walk, const struct registers *regs,
			    enum v8_code code)
{
	struct raw_stack *frames = walk->frames;
	struct v8_interpreted slots;
	const struct site *site;

	if (!read_interpreted(walk, regs, &slots))
		return;
	/* Another builtin's own frame may hold those words as leftovers. Handlers keep it in r12.
	 */
	if (code != V8_HANDLER &&
	    !(register_known(regs, REG_12) && regs->value[REG_12] == slots.array))
		return;
	site = find_bytecode(walk, &slots);
	if (site)
		frames->items[frames->count++] =
			site_frame(site, site->address, regs->value[REG_SP]);
}

static bool step(const struct walk *walk, enum v8_code code, struct registers *regs,
		 bool interrupted)
{
	struct raw_frame *frame = &walk->frames->items[walk->frames->count - 1];

	if (interrupted && regs->value[REG_SP] != regs->value[REG_BP] &&
	    step_frameless(walk, regs)) {
		if (code == V8_INTERPRETER)
			frame->fate = FATE_NATIVE;
		return true;
	}
	if (code == V8_INTERPRETER)
		name_interpreted(walk, regs, frame);
	else if (interrupted && code != V8_FUNCTION)
		add_interpreted(walk, regs, code);
	return false;
}

const struct v8_cpu v8_x86_64 = { &arch_x86_64, step };
