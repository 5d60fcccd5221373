#include "lib/symbolize/unwind/chain.h"

#include "lib/symbolize/unwind/site.h"
#include "lib/symbolize/unwind/unwind.h"

static bool is_in_user_mode(const struct perf_sample *sample)
{
	return (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER &&
	       sample->event->attr.sample_type & PERF_SAMPLE_IP;
}

/* To perf, frames that no mark precedes are the user's. */
static struct chain_parts find_user_start(const struct perf_sample *sample)
{
	size_t at = 0;

	if (sample->chain_length && !perf_is_context(sample->chain[0]))
		return (struct chain_parts){ 0 };
	while (at < sample->chain_length && sample->chain[at] != PERF_CONTEXT_USER)
		at++;
	return (struct chain_parts){ .kernel_end = at,
				     .user_start = MIN(at + 1, sample->chain_length) };
}

/* A return address may lie just past the end of its function. A symbol file's is exact. */
static const struct site *site_of_caller(const struct walk *walk, uint64_t ip)
{
	const struct site *site = site_at(walk, ip - (ip < SYMBOL_FILES_START));

	return unlikely(site->binary && site->binary->is_symbol_file) ? site_at(walk, ip) : site;
}

/* Returns where the user's frames end. */
static size_t take_recorded(const struct walk *walk, size_t start)
{
	const struct perf_sample *sample = walk->sample;
	const uint64_t code_bits = walk->survey->arch ? walk->survey->arch->code_bits : UINT64_MAX;
	struct raw_frame *frame = walk->frames->items;
	size_t at = start;

	for (; at < sample->chain_length && !perf_is_context(sample->chain[at]); at++) {
		uint64_t ip = sample->chain[at];

		if (!walk->survey->was_resolved)
			ip &= code_bits;
		*frame++ = site_frame(at > start ? site_of_caller(walk, ip) : site_at(walk, ip), ip,
				      0);
	}
	walk->frames->count = at - start;
	return at;
}

/* The limit counts the kernel's frames too, but not the marks. */
static bool is_at_kernel_limit(const struct walk *walk, const struct chain_parts *parts)
{
	const size_t limit = walk->sample->event->attr.sample_max_stack;
	const size_t kernel = parts->kernel_end - !!parts->kernel_end;

	return !walk->survey->was_resolved && walk->frames->count &&
	       kernel + walk->frames->count == (limit ? limit : PERF_MAX_STACK_DEPTH);
}

bool chain_knows_mappings(const struct walk *walk)
{
	struct perf_period unused = { 0, TIME_NEVER };
	const struct perf_sample *sample = walk->sample;
	uint64_t leaf = 0;

	for (size_t i = 0; !leaf && i + 1 < sample->chain_length; i++)
		if (sample->chain[i] == PERF_CONTEXT_USER)
			leaf = sample->chain[i + 1];
	return perf_process_mapping(walk->target->process, leaf, sample->time, &unused);
}

/* Where the frame pointer points at itself, as in Debian's libuv, the kernel repeats one word. */
static void cut_repeated_frames(const struct walk *walk)
{
	struct raw_stack *frames = walk->frames;

	if (frames->count < 2 || frames->items[frames->count - 1].fate != FATE_NO_CODE)
		return;
	frames->at_kernel_limit = false;
	if (!walk->target->sources.count || !chain_knows_mappings(walk))
		return;
	while (frames->count > 2 && frames->items[frames->count - 1].fate == FATE_NO_CODE &&
	       frames->items[frames->count - 1].ip == frames->items[frames->count - 2].ip)
		frames->count--;
}

static void find_frames(const struct walk *walk, struct chain_parts *parts)
{
	const struct perf_sample *sample = walk->sample;
	struct raw_stack *frames = walk->frames;

	frames->end = STACK_AS_RECORDED;
	frames->at_kernel_limit = false;
	parts->user_end = take_recorded(walk, parts->user_start);
	if (survey_unwinds(walk->survey, sample->event) &&
	    register_known(&walk->regs, walk->survey->arch->ip) &&
	    (walk->stack.size || !frames->count)) {
		unwind_dump(walk);
	} else {
		frames->at_kernel_limit = is_at_kernel_limit(walk, parts);
		cut_repeated_frames(walk);
		unwind_leaf(walk);
	}
	parts->has_user_frames = frames->count;
	if (!frames->count && is_in_user_mode(sample))
		frames->items[frames->count++] =
			site_frame(site_at(walk, sample->ip), sample->ip, 0);
}

/* Nothing is known of a kernel thread, or of a 32-bit program beyond its ip. */
static void read_machine(struct walk *walk)
{
	const struct perf_sample *sample = walk->sample;
	const struct arch *arch = walk->survey->arch;
	struct registers *regs = &walk->regs;

	arch_read_registers(arch, sample->event->attr.sample_regs_user, sample->regs, regs);
	if (sample->regs_abi != PERF_SAMPLE_REGS_ABI_64)
		regs->known &= REG_BIT(arch->ip);
	walk->stack = (struct stack_dump){ regs->value[arch->sp], sample->stack,
					   register_known(regs, arch->sp) ? sample->stack_size : 0,
					   sample->stack_full };
}

static void begin_sample(struct walk *walk)
{
	walk->stack = (struct stack_dump){ 0 };
	if (walk->survey->has_registers)
		read_machine(walk);
	walk->period = walk->sample->period;
	walk->turn = 0;
	walk->active.count = 0;
	vec_for_each(each, walk->runtimes)
		if (!each->runtime->begin_sample || each->runtime->begin_sample(each->state, walk))
			walk->active.items[walk->active.count++] = *each;
}

static void count_frames(struct walk *walk, size_t count)
{
	const struct raw_stack *frames = walk->frames;
	struct walk_totals *totals = &walk->totals;

	totals->samples++;
	totals->ends[frames->end]++;
	if (frames->end == STACK_DUMP_SHORT)
		totals->dump_size = walk->sample->event->attr.sample_stack_user;
	if (count)
		totals->innermost[frames->items[0].fate]++;
	for (const struct raw_frame *frame = frames->items; frame < frames->items + count;
	     frame++) {
		walk->target->fates[frame->fate]++;
		totals->newly_named += frame->fate == FATE_NAMED && frame->ip < SYMBOL_FILES_START;
		if (likely(frame->fate < FATE_INTERPRETED))
			continue;
		if (frame->fate == FATE_INTERPRETED && frame->runtime)
			totals->interpreted = frame->runtime->language;
		else if (frame->binary)
			frame->binary->unnamed_frames++;
	}
}

struct chain_parts chain_resolve(struct walk *walk)
{
	const struct perf_sample *sample = walk->sample;
	struct chain_parts parts = find_user_start(sample);
	struct raw_stack *frames = walk->frames;
	bool ip_is_leaf;

	begin_sample(walk);
	find_frames(walk, &parts);
	/* With precise events the ip is the instruction that counted, not the one interrupted. */
	ip_is_leaf = frames->count && frames->items[0].ip == sample->ip;
	vec_for_each(each, &walk->active)
		if (each->runtime->join)
			each->runtime->join(each->state, walk);
	count_frames(walk, parts.has_user_frames ? frames->count
						 : MIN(frames->count, is_in_user_mode(sample)));
	if (is_in_user_mode(sample))
		parts.ip = ip_is_leaf && frames->count
				   ? frames->items[0]
				   : site_frame(site_at(walk, sample->ip), sample->ip, 0);
	if (frames->end == STACK_DUMP_SHORT || frames->at_kernel_limit)
		raw_stack_append(frames, raw_frame_of(walk->table->marks[MARK_CUT], 0, 0));
	return parts;
}
