#include "perf-scripts/resolve/chain.h"

#include "perf-scripts/resolve/lua.h"
#include "perf-scripts/resolve/unwind_x86_64.h"

#define DUMP_FIELDS (PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER)

/* A recorded chain is the kernel's part, a mark, the user's frames, and rarely something more. */
struct parts {
	size_t kernel_end;
	size_t user_start;
	size_t user_end;
};

bool chain_replaces_dump(const struct resolver *resolver, const struct perf_event *event)
{
	return resolver->is_x86_64 && (event->attr.sample_type & DUMP_FIELDS) == DUMP_FIELDS;
}

static bool is_in_user_mode(const struct perf_sample *sample)
{
	return (sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_USER &&
	       sample->event->attr.sample_type & PERF_SAMPLE_IP;
}

/* To perf, frames that no mark precedes are the user's. */
static struct parts find_user_start(const struct perf_sample *sample)
{
	size_t at = 0;

	if (sample->chain_length && !perf_is_context(sample->chain[0]))
		return (struct parts){ 0 };
	while (at < sample->chain_length && sample->chain[at] != PERF_CONTEXT_USER)
		at++;
	return (struct parts){ at, MIN(at + 1, sample->chain_length), sample->chain_length };
}

/* Returns where the user's frames end. */
static size_t take_recorded(const struct walk *walk, size_t start)
{
	const struct perf_sample *sample = walk->sample;
	struct frame *frame = walk->frames->items;
	size_t at = start;

	for (; at < sample->chain_length && !perf_is_context(sample->chain[at]); at++) {
		uint64_t ip = sample->chain[at];

		/* A return address may lie just past the end of its function. */
		*frame++ =
			site_frame(site_at(walk, ip - (at > start && ip < CATALOG_START)), ip, 0);
	}
	walk->frames->count = at - start;
	return at;
}

static bool is_return_address(const struct walk *walk, const struct frame *frame)
{
	struct perf_period unused = { 0, TIME_NEVER };

	/* A map names bytecode too, and a Lua stack is full of pointers to that. */
	if (frame->fate == FATE_LUA && !frame->binary && frame->ip < CATALOG_START)
		return perf_process_mapping(walk->target->process, frame->ip - 1,
					    walk->sample->time, &unused);
	return frame->fate != FATE_NO_CODE;
}

/* LuaJIT points rbp at its own objects, through which the kernel walks on for up to 127 frames. */
static void cut_stray_frames(const struct walk *walk)
{
	struct frames *frames = walk->frames;

	for (size_t i = 1; i < frames->count; i++) {
		if (!is_return_address(walk, &frames->items[i])) {
			frames->count = i;
			walk->resolver->totals.strayed++;
		}
	}
}

/* Where rbp points at itself, as in the libuv of Debian's Node, the kernel repeats one word. */
static void cut_repeated_frames(struct frames *frames)
{
	while (frames->count > 2 && frames->items[frames->count - 1].fate == FATE_NO_CODE &&
	       frames->items[frames->count - 1].ip == frames->items[frames->count - 2].ip)
		frames->count--;
}

/* An address can be called no code only by a recording that has the process's mappings. */
static void cut_junk(const struct walk *walk)
{
	struct perf_period unused = { 0, TIME_NEVER };
	const struct perf_sample *sample = walk->sample;
	const struct frames *frames = walk->frames;
	uint64_t leaf = 0;

	if (!walk->target->sources.count || frames->count < 2 ||
	    (!walk->target->runs_lua && frames->items[frames->count - 1].fate != FATE_NO_CODE))
		return;
	for (size_t i = 0; !leaf && i + 1 < sample->chain_length; i++)
		if (sample->chain[i] == PERF_CONTEXT_USER)
			leaf = sample->chain[i + 1];
	if (!perf_process_mapping(walk->target->process, leaf, sample->time, &unused))
		return;
	if (walk->target->runs_lua)
		cut_stray_frames(walk);
	else
		cut_repeated_frames(walk->frames);
}

static bool has_lua(const struct frames *frames)
{
	for (size_t i = 0; i < frames->count; i++)
		if (frames->items[i].fate == FATE_LUA && frames->items[i].ip >= CATALOG_START)
			return true;
	return false;
}

/* Returns whether the frames belong in the chain, rather than standing for the ip alone. */
static bool find_frames(const struct walk *walk, struct parts *parts)
{
	const struct perf_sample *sample = walk->sample;
	struct frames *frames = walk->frames;

	frames->end = STACK_AS_RECORDED;
	parts->user_end = take_recorded(walk, parts->user_start);
	if (chain_replaces_dump(walk->resolver, sample->event) &&
	    register_known(&walk->regs, REG_IP) && (walk->stack.size || !frames->count))
		unwind(walk);
	else
		cut_junk(walk);
	if (frames->count)
		return true;
	if (is_in_user_mode(sample))
		frames->items[frames->count++] =
			site_frame(site_at(walk, sample->ip), sample->ip, 0);
	return false;
}

static void note_address(const struct resolver *resolver, uint64_t address, unsigned int *languages)
{
	uint64_t file = (address - resolver->catalog.base) / SYMFILE_SPAN;

	if (file < LANGUAGE_COUNT)
		*languages |= 1U << file;
}

static void count_frames(struct chain *chain, const struct walk *walk)
{
	const struct frames *frames = walk->frames;

	walk->resolver->totals.ends[frames->end]++;
	if (frames->count)
		walk->resolver->totals.innermost[frames->items[0].fate]++;
	for (const struct frame *frame = frames->items; frame < frames->items + frames->count;
	     frame++) {
		walk->target->fates[frame->fate]++;
		if (unlikely(frame->fate >= FATE_NO_FILE) && frame->binary)
			frame->binary->unnamed_frames++;
		note_address(walk->resolver, frame->address, &chain->languages);
	}
}

static void build_entries(struct chain *chain, struct totals *totals, struct perf_sample *sample,
			  const struct parts *parts, size_t room)
{
	size_t mark = parts->user_start > parts->kernel_end || parts->user_start == parts->user_end;
	size_t rest = sample->chain_length - parts->user_end;
	size_t others = parts->kernel_end + mark + rest, count;
	uint64_t *at = chain->entries;

	if (others >= room)
		return;
	count = MIN(chain->frames.count, room - others);
	totals->too_deep += count < chain->frames.count;
	at = mempcpy(at, sample->chain, parts->kernel_end * sizeof(*at));
	if (mark)
		*at++ = PERF_CONTEXT_USER;
	for (size_t i = 0; i < count; i++)
		*at++ = chain->frames.items[i].address;
	memcpy(at, sample->chain + parts->user_end, rest * sizeof(*at));
	sample->chain = chain->entries;
	sample->chain_length = others + count;
	/* The kernel's part starts with a mark too. */
	totals->deepest = MAX(totals->deepest, sample->chain_length - mark - !!parts->kernel_end);
}

void chain_resolve(struct chain *chain, struct resolver *resolver, struct target *target,
		   struct perf_sample *sample, size_t room)
{
	struct walk walk = { resolver, target, sample, .sites = resolver->sites,
			     .frames = &chain->frames };
	struct parts parts = find_user_start(sample);
	bool in_chain, ip_is_leaf;

	if (resolver->has_registers)
		machine_from_sample(sample, &walk.regs, &walk.stack);
	lua_begin_sample(resolver->lua, &walk);
	in_chain = find_frames(&walk, &parts);
	/* With precise events the ip is the instruction that counted, not the one interrupted. */
	ip_is_leaf = chain->frames.count && chain->frames.items[0].ip == sample->ip;
	if (!resolver->was_resolved || !has_lua(&chain->frames))
		lua_join(resolver->lua, &walk);
	if (!in_chain)
		chain->frames.count = MIN(chain->frames.count, is_in_user_mode(sample));
	chain->languages = 0;
	count_frames(chain, &walk);
	if (is_in_user_mode(sample)) {
		sample->ip =
			ip_is_leaf && chain->frames.count
				? chain->frames.items[0].address
				: site_frame(site_at(&walk, sample->ip), sample->ip, 0).address;
		note_address(resolver, sample->ip, &chain->languages);
		note_address(resolver, sample->ip, &chain->leaves);
	}
	if (in_chain)
		build_entries(chain, &resolver->totals, sample, &parts, room);
}
