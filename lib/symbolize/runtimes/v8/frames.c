/*
 * What the frame pointer alone gets wrong in V8: interpreted functions, and frameless code. The
 * frames are those of src/execution/frame-constants.h. They are the same on both CPUs, and in Node
 * 16 to 26, which are built without pointer compression.
 */
#include "lib/symbolize/runtimes/v8/frames.h"

#include "lib/symbolize/runtimes/v8/spelling.h"

/* InterpreterFrameConstants: the tagged bytecode array, and the offset from that as a Smi. */
#define V8_FRAME_BYTECODE_ARRAY (-32)
#define V8_FRAME_BYTECODE_OFFSET (-40)

/* More than the header of a bytecode array in any version: 54 bytes in Node 20, 64 in 26. */
#define V8_BYTECODE_HEADER_MAX 96

#define V8_FRAME_MAX (64 * KIB)

struct v8_interpreted {
	uint64_t array;
	uint64_t position; /* the address of the current bytecode */
};

/* Whether logged bytecode that starts at `start` is that of the frame's array. */
static bool v8_owns_bytecode(const struct v8_interpreted *frame, uint64_t start)
{
	return start - (frame->array - 1) <= V8_BYTECODE_HEADER_MAX;
}

/* From the three words above. False if they cannot be an interpreted frame's. */
static bool v8_decode_interpreted(uint64_t context, uint64_t array, uint64_t offset,
				  struct v8_interpreted *out)
{
	if (!v8_is_object(context) || !v8_is_object(array) || !v8_is_smi(offset))
		return false;
	*out = (struct v8_interpreted){ array, array + (offset >> 32) };
	return true;
}

static bool read_interpreted(const struct walk *walk, const struct registers *regs,
			     struct v8_interpreted *out)
{
	uint64_t fp = regs->value[walk->survey->arch->fp], context, array, offset;

	return register_known(regs, walk->survey->arch->fp) &&
	       stack_read(&walk->stack, fp + V8_FRAME_CONTEXT, &context) &&
	       stack_read(&walk->stack, fp + V8_FRAME_BYTECODE_ARRAY, &array) &&
	       stack_read(&walk->stack, fp + V8_FRAME_BYTECODE_OFFSET, &offset) &&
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

enum v8_code v8_code_returned_to(const struct walk *walk, uint64_t ip)
{
	const struct site *site = site_at(walk, ip - 1);

	if (site->code && (site->code->bytecode || ip == site->code_start))
		return V8_NONE;
	return v8_code_of(site->runtime, site->kind);
}

/* A function's frame starts with its context, and a handler's with its type. */
bool v8_could_own_frame(const struct walk *walk, const struct registers *regs, enum v8_code code)
{
	struct v8_interpreted slots;
	uint64_t first;

	if (code == V8_INTERPRETER)
		return read_interpreted(walk, regs, &slots);
	if (!stack_read(&walk->stack, regs->value[walk->survey->arch->fp] + V8_FRAME_CONTEXT,
			&first))
		return true;
	return code == V8_BUILTIN || code == V8_PROLOGUE || code == V8_SWITCH ||
	       v8_is_object(first) == (code == V8_FUNCTION);
}

/* For a handler whose return address is not where it came: it has saved that, or moved it. */
static void add_interpreted(const struct walk *walk, const struct registers *regs,
			    enum v8_code code, unsigned int array_register)
{
	struct raw_stack *frames = walk->frames;
	struct v8_interpreted slots;
	const struct site *site;

	if (!read_interpreted(walk, regs, &slots))
		return;
	/* Another builtin's own frame may hold those words as leftovers. */
	if (code != V8_HANDLER &&
	    !(register_known(regs, array_register) && regs->value[array_register] == slots.array))
		return;
	site = find_bytecode(walk, &slots);
	if (site)
		frames->items[frames->count++] =
			site_frame(site, site->address, regs->value[walk->survey->arch->sp]);
}

void v8_name_frame(const struct walk *walk, enum v8_code code, const struct registers *regs,
		   bool interrupted, unsigned int array_register)
{
	if (code == V8_INTERPRETER)
		name_interpreted(walk, regs, &walk->frames->items[walk->frames->count - 1]);
	else if (interrupted && code != V8_FUNCTION)
		add_interpreted(walk, regs, code, array_register);
}

/* Whether `fp` points at a caller's frame pointer and at a return address that suits that frame. */
static bool is_frame_record(const struct walk *walk, const struct registers *regs, uint64_t fp)
{
	const struct arch *arch = walk->survey->arch;
	struct registers caller;
	enum v8_code code;
	uint64_t link, ip;

	if (!stack_read(&walk->stack, fp, &link) || link <= fp || link - fp > V8_FRAME_MAX ||
	    !stack_read(&walk->stack, fp + sizeof(link), &ip))
		return false;
	caller = *regs;
	register_set(&caller, arch->fp, link);
	code = v8_code_returned_to(walk, arch_code_address(arch, &walk->stack, ip));
	return code != V8_NONE && v8_could_own_frame(walk, &caller, code);
}

bool v8_bridge_switch(const struct walk *walk, struct registers *regs)
{
	const struct arch *arch = walk->survey->arch;
	const uint64_t sp = regs->value[arch->sp];
	struct raw_stack *frames = walk->frames;

	if (regs->value[arch->fp] >= sp && is_frame_record(walk, regs, regs->value[arch->fp]))
		return false;
	for (uint64_t fp = sp; fp - sp < V8_FRAME_MAX; fp += sizeof(fp)) {
		if (is_frame_record(walk, regs, fp)) {
			frames->items[frames->count++] =
				raw_frame_of(walk->table->marks[MARK_NONE], sp, sp);
			register_set(regs, arch->fp, fp);
			return true;
		}
	}
	return false;
}

void v8_name_frameless(const struct walk *walk, enum v8_code code)
{
	if (code == V8_INTERPRETER)
		walk->frames->items[walk->frames->count - 1].fate = FATE_NATIVE;
}
