#include "lib/profile/stalls.h"

#include "lib/base/sort.h"
#include "lib/symbolize/unwind/turn.h"

/* Fewer samples than this could share a turn mark by chance. */
#define SAMPLES_MIN 4

/*
 * A busy thread may have no sample for a while: a cgroup's quota stops it for up to 100 ms. After a
 * longer gap it has slept, and a turn mark that is still the same is a coincidence.
 */
#define GAP_MIN (150 * NS_PER_MS)

/*
 * A collector that moves a callback's arguments changes the turn mark in mid-turn. A young object
 * is moved twice, and once more by a compaction.
 */
#define MOVES_MAX 3

/* The turn mark for a collection that the loop itself started, with no script on the stack. */
#define TURN_OF_GC 256

/*
 * A collector that runs in most turns puts each turn's objects where an earlier turn's were. A mark
 * that so many of the short turns have can also last through several, though not for long.
 */
#define COMMON_MARK_SHARE 64
#define COMMON_MARK_LENGTH (2 * STALL_LENGTH_MIN)

struct short_turns {
	size_t all, by_mark[TURN_OF_GC + 1];
};

/* One thread's samples, in time order. */
struct search {
	struct profile *profile;
	struct stalls *stalls;
	const struct keyed *order;
	size_t count;
	const uint32_t *shown; /* the application's view of each stack */
};

struct run {
	size_t first, last;
};

void stalls_deinit(struct stalls *stalls)
{
	vec_deinit(&stalls->all);
}

static const struct profile_sample *sample_at(const struct search *search, size_t at)
{
	return &search->profile->samples.items[search->order[at].index];
}

static struct profile_stack shown_at(const struct search *search, size_t at)
{
	return profile_stack(search->profile, search->shown[sample_at(search, at)->stack]);
}

/* NULL if the stack is not that deep. */
static const struct function *function_at(const struct search *search, size_t at, size_t depth)
{
	struct profile_stack stack = shown_at(search, at);

	return depth < stack.depth ? profile_function(search->profile, stack.frames[depth]) : NULL;
}

/* 0 if it is not known. */
static unsigned int turn_at(const struct search *search, size_t at)
{
	uint8_t turn = sample_at(search, at)->turn;

	return !turn && function_at(search, at, 0)->mark == MARK_GC ? TURN_OF_GC : turn;
}

/*
 * A few dozen samples, spread over the thread's life, are enough to meet its loop. A view of the
 * scripts has lost the loop's frames, but only a stack that had them has a turn mark.
 */
static bool runs_loop(const struct search *search)
{
	for (size_t at = 0; at < search->count; at += search->count / 64 + 1) {
		struct profile_stack stack =
			profile_stack(search->profile, sample_at(search, at)->stack);

		if (sample_at(search, at)->turn)
			return true;
		for (size_t i = 0; i < stack.depth; i++)
			if (function_is_loop(profile_function(search->profile, stack.frames[i])))
				return true;
	}
	return false;
}

static uint64_t distance(const struct search *search, size_t a, size_t b)
{
	return sample_at(search, MAX(a, b))->time - sample_at(search, MIN(a, b))->time;
}

/*
 * The samples from `first` on that have its turn mark, with any unmarked ones between them, such as
 * those of a collection between two microtasks.
 */
static struct run turn_from(const struct search *search, size_t first)
{
	struct run run = { first, first };
	const unsigned int turn = turn_at(search, first);
	const uint64_t gap = MAX(GAP_MIN, 3 * search->profile->interval);

	for (size_t at = first + 1;
	     turn && at < search->count && distance(search, run.last, at) <= gap; at++) {
		if (turn_at(search, at) == turn)
			run.last = at;
		else if (sample_at(search, at)->turn)
			break;
	}
	return run;
}

/* A sample whose function at this depth is that of two thirds of the run, or SIZE_MAX. */
static size_t majority(const struct search *search, struct run run, size_t depth)
{
	size_t leader = run.first, lead = 0, votes = 0;

	for (size_t at = run.first; at <= run.last; at++) {
		if (!lead)
			leader = at;
		lead += function_at(search, at, depth) == function_at(search, leader, depth) ? 1
											     : -1;
	}
	for (size_t at = run.first; at <= run.last; at++)
		votes += function_at(search, at, depth) == function_at(search, leader, depth);
	return function_at(search, leader, depth) && votes * 3 >= (run.last - run.first + 1) * 2
		       ? leader
		       : SIZE_MAX;
}

/* The frames from the root on that most of the run's samples have. */
static struct profile_stack common_path(const struct search *search, struct run run)
{
	struct profile_stack path = { shown_at(search, run.first).frames, 1 };

	for (size_t depth = 0, at; (at = majority(search, run, depth)) != SIZE_MAX; depth++)
		path = (struct profile_stack){ shown_at(search, at).frames, depth + 1 };
	return path;
}

/*
 * How far the path's function goes on from `edge` towards `limit`. If the mark keeps changing on
 * the way, those are turns of their own and not the collector's moves, and the edge stays.
 */
static size_t reach(const struct search *search, struct profile_stack path, size_t edge,
		    size_t limit)
{
	const struct function *function =
		profile_function(search->profile, path.frames[path.depth - 1]);
	size_t at = edge, changes = 0;

	while (at != limit) {
		size_t next = limit > at ? at + 1 : at - 1;

		if (distance(search, at, next) > 3 * search->profile->interval ||
		    function_at(search, next, path.depth - 1) != function)
			break;
		changes += turn_at(search, next) != turn_at(search, at);
		if (changes > MOVES_MAX)
			return edge;
		at = next;
	}
	return at;
}

/* A few turns of like length also have few changes, so the turn must be most of the whole. */
static struct run widen(const struct search *search, struct run turn, size_t floor)
{
	const struct profile_stack path = common_path(search, turn);
	const struct run wide = { reach(search, path, turn.first, floor),
				  reach(search, path, turn.last, search->count - 1) };

	return (turn.last - turn.first + 1) * 5 >= (wide.last - wide.first + 1) * 3 ? wide : turn;
}

static bool add_stall(const struct search *search, struct run run, uint64_t start, uint64_t length)
{
	struct stall stall = { sample_at(search, run.first)->thread, start, .length = length };

	if (length < STALL_LENGTH_MIN)
		return true;
	stall.path = common_path(search, run);
	stall.function =
		profile_function(search->profile, stall.path.frames[stall.path.depth - 1])->id;
	return vec_push(&search->stalls->all, stall);
}

static void count_short_turns(const struct search *search, struct short_turns *out)
{
	for (size_t at = 0; at < search->count; at++) {
		const struct run run = turn_from(search, at);

		if (run.last - run.first + 1 < SAMPLES_MIN) {
			out->all++;
			out->by_mark[turn_at(search, at)]++;
		}
		at = run.last;
	}
}

static bool is_one_turn(const struct search *search, const struct short_turns *others,
			struct run run)
{
	const unsigned int turn = turn_at(search, run.first);
	const size_t alike = turn == TURN_OF_GC ? 0 : others->by_mark[turn];

	return run.last - run.first + 1 >= SAMPLES_MIN &&
	       (alike < 2 || alike * COMMON_MARK_SHARE < others->all ||
		distance(search, run.first, run.last) + search->profile->interval >=
			COMMON_MARK_LENGTH);
}

/* On average a stall begins half an interval before its first sample, and ends so after its last.
 */
static bool find_long_turns(const struct search *search)
{
	const uint64_t interval = search->profile->interval;
	struct short_turns others = { 0 };

	count_short_turns(search, &others);
	for (size_t at = 0, floor = 0; at < search->count; at++) {
		struct run run = turn_from(search, at);
		uint64_t start;

		search->stalls->looked |= sample_at(search, at)->turn != 0;
		if (is_one_turn(search, &others, run)) {
			run = widen(search, run, floor);
			start = sample_at(search, run.first)->time;
			if (!add_stall(search, run, start - MIN(start, interval / 2),
				       sample_at(search, run.last)->time - start + interval))
				return false;
			floor = run.last + 1;
		}
		at = run.last;
	}
	return true;
}

/* The loop waits for events with no script on its stack. Any other wait holds it up. */
static bool find_long_waits(const struct search *search)
{
	search->stalls->looked = true;
	for (size_t at = 0; at < search->count; at++) {
		const struct profile_sample *wait = sample_at(search, at);

		if (function_at(search, at, 0)->language &&
		    !add_stall(search, (struct run){ at, at }, wait->time, wait->weight))
			return false;
	}
	return true;
}

static int longest_first(const void *left, const void *right)
{
	const struct stall *a = left, *b = right;

	return a->length != b->length ? COMPARE(b->length, a->length) : COMPARE(a->start, b->start);
}

bool stalls_find(struct stalls *stalls, struct profile *profile)
{
	const size_t count = profile->samples.count;
	AUTO_FREE struct keyed *order = NULL;
	AUTO_FREE uint32_t *shown = NULL;

	if (profile->measure != MEASURE_CPU && profile->measure != MEASURE_OFF_CPU)
		return true;
	order = calloc(count + 1, sizeof(*order));
	shown = profile_view_all(profile, VIEW_APP);
	if (!order || !shown)
		return false;
	for (size_t i = 0; i < count; i++)
		order[i] = (struct keyed){ profile->samples.items[i].thread, i };
	if (!sort_keyed(order, count))
		return false;
	for (size_t first = 0, end = 0; first < count; first = end) {
		struct search search = { profile, stalls, &order[first], .shown = shown };

		while (end < count && order[end].key == order[first].key)
			end++;
		search.count = end - first;
		if (runs_loop(&search) &&
		    !(profile->measure == MEASURE_CPU ? find_long_turns : find_long_waits)(&search))
			return false;
	}
	vec_sort(&stalls->all, longest_first);
	return true;
}
