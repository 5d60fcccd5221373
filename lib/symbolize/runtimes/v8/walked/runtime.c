/*
 * What perfmap-v8's walker adds to a sample: the stack beyond perf's dump, and the functions that
 * await the running one. The unwinding and the names are those of any other recording of Node.
 */
#include "lib/symbolize/runtimes/v8/spelling.h"
#include "lib/symbolize/unwind/site.h"
#include "lib/symbolize/unwind/walked.h"
#include "lib/v8stack/v8stack.h"

#include <inttypes.h>

#define WALKER "v8"
/* A frame pointer points at the caller's, and the return address follows that. */
#define FRAME_RECORD_WORDS 2U
/* A few samples are taken while the walker starts or ends. */
#define NOTABLE_ONE_IN 200

struct walked {
	const struct survey *survey;
	struct stackfile file;
	struct u64map pids; /* of the processes that were followed */
	uint64_t samples;
	uint64_t unpaired;

	/* Of the current sample: */
	bool is_paired;
	uint64_t sp;
	struct v8stack stack;
	uint64_t awaiters[V8STACK_MAX_AWAITERS];
	uint64_t *words;
};

static void close_walked(void *state)
{
	struct walked *walked = state;

	stackfile_deinit(&walked->file);
	u64map_deinit(&walked->pids);
	free(walked->words);
	free(walked);
}

/* A file that cannot be used costs the outer frames and the awaiters, and nothing else. */
static void open_file(struct walked *walked, struct survey *survey, int fd)
{
	struct error err;

	if (stackfile_open(&walked->file, fd, &v8stack_format, &walked->pids, &err)) {
		if (!walked->file.damage.text[0])
			return;
		err = walked->file.damage;
	}
	error_prefix(&err, "%s/%s", survey->bundle.path, bundle_stacks(WALKER).path);
	survey_warn(survey, &err);
	survey->partial = true;
}

static void *open_walked(struct survey *survey, struct error *err)
{
	struct walked *walked = calloc(1, sizeof(*walked));
	AUTO_CLOSE int fd = -1;
	struct error ignored;

	if (!survey->was_resolved)
		fd = bundle_read(&survey->bundle, bundle_stacks(WALKER), &ignored);
	if (!walked ||
	    (fd >= 0 && !(walked->words = malloc(V8STACK_MAX_WORDS * sizeof(uint64_t))))) {
		free(walked);
		error_nomem(err);
		return NULL;
	}
	walked->survey = survey;
	if (fd >= 0)
		open_file(walked, survey, fd);
	return walked;
}

/* The dump has every word, where the walker's stack has only those that an unwinder needs. */
static bool extend_dump(struct walked *walked, struct walk *walk, struct cursor *in)
{
	const size_t size = walked->stack.words * sizeof(uint64_t);
	struct error ignored;

	if (!walk->stack.size || walk->stack.start != walked->sp || walk->stack.size >= size)
		return true;
	if (!v8stack_read_words(in, &walked->stack, walked->sp, walked->words, &ignored))
		return false;
	memcpy(walked->words, walk->stack.bytes, walk->stack.size);
	walk->stack.bytes = (const uint8_t *)walked->words;
	walk->stack.size = size;
	walk->stack.is_full = walked->stack.flags & V8STACK_CUT;
	return true;
}

static bool begin_sample(void *state, struct walk *walk)
{
	struct walked *walked = state;
	struct stackfile_query query;
	struct stackfile_head head;
	struct error ignored;
	struct cursor in;

	if (!u64map_find(&walked->pids, walk->sample->pid))
		return false;
	walked->is_paired = walk_stack_query(walk, &query) &&
			    stackfile_find(&walked->file, &query, &head, &in) &&
			    v8stack_read(&in, &walked->stack, walked->awaiters, &ignored);
	if (walked->is_paired) {
		walked->sp = head.sp;
		walked->is_paired = extend_dump(walked, walk, &in);
	}
	walked->samples++;
	walked->unpaired += !walked->is_paired;
	return true;
}

/* The journal is right for the walked samples. At other times, code may have moved unseen. */
static void forget_names(const struct walk *walk)
{
	struct raw_stack *frames = walk->frames;

	for (struct raw_frame *frame = frames->items; frame < frames->items + frames->count;
	     frame++) {
		if (raw_frame_runs(frame, &js_language)) {
			*frame = raw_frame_of(walk->table->marks[MARK_NONE], frame->ip, frame->sp);
			frame->fate = FATE_NOT_LISTED;
		}
	}
}

/* The walker may have met a frame that had returned, so the unwinder must have come by it too. */
static size_t find_resumer(const struct walked *walked, const struct raw_stack *frames)
{
	const uint64_t caller_sp =
		walked->sp +
		((uint64_t)walked->stack.resumer + FRAME_RECORD_WORDS) * sizeof(uint64_t);

	for (size_t i = 1; i + 1 < frames->count; i++)
		if (frames->items[i + 1].sp == caller_sp)
			return raw_frame_runs(&frames->items[i - 1], &js_language) ? i : 0;
	return 0;
}

static void add_awaiters(const struct walked *walked, const struct walk *walk)
{
	struct raw_frame added[1 + V8STACK_MAX_AWAITERS];
	struct raw_stack *frames = walk->frames;
	const size_t at = walked->stack.awaiter_count ? find_resumer(walked, frames) : 0;
	size_t count = 0;

	if (!at)
		return;
	added[count++] = raw_frame_of(walk->table->marks[MARK_AWAIT], 0, frames->items[at].sp);
	for (size_t i = 0; i < walked->stack.awaiter_count; i++) {
		const struct site *site = site_at(walk, walked->awaiters[i]);

		if (!site_runs(site, &js_language))
			break;
		added[count++] = site_frame(site, site->address, frames->items[at].sp);
	}
	if (count == 1 || frames->count + count > FRAMES_MAX)
		return;
	memmove(frames->items + at + count, frames->items + at,
		(frames->count - at) * sizeof(*added));
	memcpy(frames->items + at, added, count * sizeof(*added));
	frames->count += count;
}

/* The rule is unwind/turn.c's, on hashes that were made while all of the stack was at hand. */
static void set_turn(const struct walked *walked, struct walk *walk)
{
	const struct raw_stack *frames = walk->frames;

	for (size_t i = frames->count; frames->end == STACK_WHOLE && i--;) {
		const struct raw_frame *frame = &frames->items[i];
		const struct function *function = frame->frame->function;

		if (!raw_frame_runs(frame, &js_language))
			continue;
		for (const struct frame *const *outer = frame->callers; outer && *outer; outer++)
			function = (*outer)->function;
		walk->turn = ((uint64_t)walked->stack.above_hash << 32 |
			      (function->is_built_in ? walked->stack.frame_hash : 0)) |
			     1;
		return;
	}
}

static void join(void *state, struct walk *walk)
{
	const struct walked *walked = state;

	if (!walked->is_paired) {
		forget_names(walk);
		return;
	}
	set_turn(walked, walk);
	add_awaiters(walked, walk);
}

static void advise(const void *state, const struct walk *walk, struct text *out)
{
	const struct walked *walked = state;

	(void)walk;
	if (walked->unpaired * NOTABLE_ONE_IN <= walked->samples)
		return;
	text_printf(out,
		    "\n  %" PRIu64 " of %" PRIu64
		    " samples of Node have no walked stack, and so no JavaScript names",
		    walked->unpaired, walked->samples);
	if (walked->survey->clock.fit != CLOCK_FIT_EXACT)
		text_printf(out, ": pairing needs perf record -k mono");
	else if (!walked->file.finished)
		text_printf(out, ": perfmap-v8 did not finish");
	else if (walked->file.dropped)
		text_printf(out,
			    ": perfmap-v8 fell behind"
			    "\n    record with a lower rate (-F, or -c for a tracepoint)");
	else
		text_printf(out, ": perfmap-v8 was not following at the time");
}

const struct runtime v8_walker_runtime = {
	.open = open_walked,
	.close = close_walked,
	.begin_sample = begin_sample,
	.join = join,
	.advise = advise,
};
