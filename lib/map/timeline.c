/*
 * Sealing replays the events into stays: one piece of code at one place for one stretch of time.
 * Addresses are first replaced by their ranks among all the ranges' edges, so that arrays do in
 * place of trees. The stays then go into a segment tree over those ranks. All stays in one node
 * cover the same addresses, so they cannot overlap in time, and a question is a binary search per
 * level.
 */
#include "lib/map/timeline.h"

#include "lib/base/bitset.h"
#include "lib/base/sort.h"
#include "lib/base/strset.h"

/* Keeps every rank and node number within 32 bits. */
#define MOST_EVENTS (1U << 28)

enum event_kind {
	EVENT_ADD,
	EVENT_MOVE,
	EVENT_REMOVE,
	EVENT_START,
	EVENT_STOP,
};

struct event {
	uint64_t time;
	uint64_t start, end;
	uint64_t what;	  /* the code's number, or where it moves from */
	uint32_t edge[2]; /* the ranks of start and end */
	enum event_kind kind;
};

struct stay {
	uint64_t from, until;
	uint32_t low, high; /* ranks */
	uint32_t code;
};

struct timeline {
	struct strset strings;
	VEC(struct code) codes;
	VEC(struct event) events;
	VEC(uint64_t) edges;
	VEC(struct stay) stays; /* in the order in which they began */
	VEC(uint64_t) switches; /* when logging went off, on, off... */
	size_t *node_start;	/* node n holds node_stays[node_start[n] .. node_start[n + 1]) */
	uint32_t *node_stays;
};

/* The code that is in place at one point of the replay. */
struct live {
	struct bitset lows;
	uint32_t *stay_at; /* by low rank */
};

struct timeline *timeline_new(void)
{
	return calloc(1, sizeof(struct timeline));
}

void timeline_free(struct timeline *timeline)
{
	if (!timeline)
		return;
	strset_deinit(&timeline->strings);
	vec_deinit(&timeline->codes);
	vec_deinit(&timeline->events);
	vec_deinit(&timeline->edges);
	vec_deinit(&timeline->stays);
	vec_deinit(&timeline->switches);
	free(timeline->node_start);
	free(timeline->node_stays);
	free(timeline);
}

static bool add_event(struct timeline *timeline, struct event event, uint64_t size,
		      struct error *err)
{
	if (timeline->events.count >= MOST_EVENTS)
		return error_set(err, "more than %u entries", MOST_EVENTS);
	if (__builtin_add_overflow(event.start, MAX(size, 1), &event.end))
		event.end = UINT64_MAX;
	event.start = MIN(event.start, event.end - 1);
	event.time = MIN(event.time, TIME_NEVER - 1);
	return vec_push(&timeline->events, event) || error_nomem(err);
}

static bool keep_string(struct timeline *timeline, struct span *string)
{
	uint32_t id;

	if (!string->data)
		return true;
	if (!strset_intern(&timeline->strings, *string, &id))
		return false;
	*string = strset_get(&timeline->strings, id);
	return true;
}

bool timeline_add(struct timeline *timeline, uint64_t time, const struct code *code,
		  struct error *err)
{
	struct event event = { .kind = EVENT_ADD, .time = time, .start = code->start };
	struct code copy = *code;

	event.what = timeline->codes.count;
	if (!keep_string(timeline, &copy.name) || !keep_string(timeline, &copy.function) ||
	    !keep_string(timeline, &copy.file) || !vec_push(&timeline->codes, copy))
		return error_nomem(err);
	return add_event(timeline, event, code->size, err);
}

bool timeline_move(struct timeline *timeline, uint64_t time, uint64_t from, uint64_t to,
		   uint64_t size, struct error *err)
{
	struct event event = { .kind = EVENT_MOVE, .time = time, .start = to, .what = from };

	return add_event(timeline, event, size, err);
}

bool timeline_remove(struct timeline *timeline, uint64_t time, uint64_t start, uint64_t size,
		     struct error *err)
{
	struct event event = { .kind = EVENT_REMOVE, .time = time, .start = start };

	return add_event(timeline, event, size, err);
}

bool timeline_set_logging(struct timeline *timeline, uint64_t time, bool on, struct error *err)
{
	struct event event = { .kind = on ? EVENT_START : EVENT_STOP, .time = time };

	return add_event(timeline, event, 0, err);
}

/* How many of the sorted values are at most `value`. */
static uint32_t count_up_to(const uint64_t *values, size_t count, uint64_t value)
{
	size_t low = 0;

	while (count) {
		size_t half = count / 2;

		if (values[low + half] <= value) {
			low += half + 1;
			count -= half + 1;
		} else {
			count = half;
		}
	}
	return (uint32_t)low;
}

static bool rank_edges(struct timeline *timeline)
{
	size_t count = 2 * timeline->events.count;
	AUTO_FREE struct keyed *order = calloc(count + 1, sizeof(*order));
	struct event *events = timeline->events.items;

	if (!order)
		return false;
	for (size_t i = 0; i < count; i++)
		order[i] = (struct keyed){ i % 2 ? events[i / 2].end : events[i / 2].start, i };
	if (!sort_keyed(order, count))
		return false;
	for (size_t i = 0; i < count; i++) {
		if ((!i || order[i].key != order[i - 1].key) &&
		    !vec_push(&timeline->edges, order[i].key))
			return false;
		events[order[i].index / 2].edge[order[i].index % 2] =
			(uint32_t)timeline->edges.count - 1;
	}
	return true;
}

static void evict(struct timeline *timeline, struct live *live, uint32_t low, uint32_t high,
		  uint64_t time)
{
	uint32_t rank;

	while (bitset_below(&live->lows, high, &rank)) {
		struct stay *stay = &timeline->stays.items[live->stay_at[rank]];

		if (stay->high <= low)
			break;
		stay->until = time;
		bitset_remove(&live->lows, rank);
	}
}

/* Ends the stay that starts where a move does, and gives its code. */
static bool lift(struct timeline *timeline, struct live *live, const struct event *move,
		 uint32_t *code)
{
	uint32_t bound = count_up_to(timeline->edges.items, timeline->edges.count, move->what),
		 rank;

	if (!bitset_below(&live->lows, bound, &rank) || timeline->edges.items[rank] != move->what)
		return false;
	*code = timeline->stays.items[live->stay_at[rank]].code;
	evict(timeline, live, rank, rank + 1, move->time);
	return true;
}

static bool apply(struct timeline *timeline, struct live *live, const struct event *event)
{
	struct stay stay = { event->time, TIME_NEVER, event->edge[0], event->edge[1],
			     (uint32_t)event->what };
	bool logging = timeline->switches.count % 2 == 0, arrives = event->kind == EVENT_ADD;

	if (event->kind == (logging ? EVENT_STOP : EVENT_START)) {
		evict(timeline, live, 0, (uint32_t)timeline->edges.count, event->time);
		return vec_push(&timeline->switches, event->time);
	}
	if (!logging || event->kind == EVENT_START)
		return true;
	if (event->kind == EVENT_MOVE)
		arrives = lift(timeline, live, event, &stay.code);
	evict(timeline, live, stay.low, stay.high, event->time);
	if (!arrives)
		return true;
	bitset_add(&live->lows, stay.low);
	live->stay_at[stay.low] = (uint32_t)timeline->stays.count;
	return vec_push(&timeline->stays, stay);
}

static bool replay(struct timeline *timeline)
{
	size_t count = timeline->events.count;
	AUTO_FREE struct keyed *order = calloc(count + 1, sizeof(*order));
	struct live live = { .stay_at = calloc(timeline->edges.count + 1, sizeof(uint32_t)) };
	bool ok = bitset_init(&live.lows, (uint32_t)timeline->edges.count) && live.stay_at && order;

	for (size_t i = 0; ok && i < count; i++)
		order[i] = (struct keyed){ timeline->events.items[i].time, i };
	ok = ok && sort_keyed(order, count);
	for (size_t i = 0; ok && i < count; i++)
		ok = apply(timeline, &live, &timeline->events.items[order[i].index]);
	bitset_deinit(&live.lows);
	free(live.stay_at);
	return ok;
}

/* The first pass only counts. The second fills each node from its end, latest stay first. */
static void put_in_node(struct timeline *timeline, size_t node, uint32_t stay)
{
	if (timeline->node_stays)
		timeline->node_stays[--timeline->node_start[node]] = stay;
	else
		timeline->node_start[node]++;
}

static void put_in_tree(struct timeline *timeline)
{
	for (uint32_t i = (uint32_t)timeline->stays.count; i--;) {
		const struct stay *stay = &timeline->stays.items[i];
		size_t low = timeline->edges.count + stay->low;
		size_t high = timeline->edges.count + stay->high;

		for (; stay->from < stay->until && low < high; low /= 2, high /= 2) {
			if (low % 2)
				put_in_node(timeline, low++, i);
			if (high % 2)
				put_in_node(timeline, --high, i);
		}
	}
}

static bool build_tree(struct timeline *timeline)
{
	size_t nodes = 2 * timeline->edges.count;

	timeline->node_start = calloc(nodes + 1, sizeof(*timeline->node_start));
	if (!timeline->node_start)
		return false;
	put_in_tree(timeline);
	for (size_t node = 1; node <= nodes; node++)
		timeline->node_start[node] += timeline->node_start[node - 1];
	timeline->node_stays = calloc(timeline->node_start[nodes] + 1, sizeof(uint32_t));
	if (!timeline->node_stays)
		return false;
	put_in_tree(timeline);
	return true;
}

bool timeline_seal(struct timeline *timeline, struct error *err)
{
	bool ok = rank_edges(timeline) && replay(timeline);

	vec_deinit(&timeline->events);
	return (ok && build_tree(timeline)) || error_nomem(err);
}

/* The node's stay at that time. Without one, narrows the span for which there is none. */
static const struct stay *search_node(const struct timeline *timeline, size_t node, uint64_t time,
				      struct residence *vacancy)
{
	size_t low = timeline->node_start[node], high = timeline->node_start[node + 1];

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		const struct stay *stay = &timeline->stays.items[timeline->node_stays[middle]];

		if (time < stay->from) {
			vacancy->until = MIN(vacancy->until, stay->from);
			high = middle;
		} else if (time >= stay->until) {
			vacancy->from = MAX(vacancy->from, stay->until);
			low = middle + 1;
		} else {
			return stay;
		}
	}
	return NULL;
}

static struct residence find_at_rank(const struct timeline *timeline, size_t rank, uint64_t time)
{
	struct residence vacancy = { .until = TIME_NEVER };

	for (size_t node = timeline->edges.count + rank; node; node /= 2) {
		const struct stay *stay = search_node(timeline, node, time, &vacancy);

		if (stay)
			return (struct residence){ &timeline->codes.items[stay->code], stay->code,
						   timeline->edges.items[stay->low], stay->from,
						   stay->until };
	}
	return vacancy;
}

struct residence timeline_find(const struct timeline *timeline, uint64_t address, uint64_t time)
{
	uint32_t bound = count_up_to(timeline->edges.items, timeline->edges.count, address);

	if (!bound)
		return (struct residence){ .until = TIME_NEVER };
	return find_at_rank(timeline, bound - 1, MIN(time, TIME_NEVER - 1));
}

enum logging timeline_logging(const struct timeline *timeline, uint64_t time)
{
	uint32_t switches = count_up_to(timeline->switches.items, timeline->switches.count, time);

	if (switches % 2 == 0)
		return LOGGING_ON;
	return switches == 1 && !timeline->switches.items[0] ? LOGGING_NOT_YET : LOGGING_STOPPED;
}

uint32_t timeline_count(const struct timeline *timeline)
{
	return (uint32_t)timeline->codes.count;
}

const struct code *timeline_code(const struct timeline *timeline, uint32_t id)
{
	return &timeline->codes.items[id];
}

bool timeline_next_survivor(const struct timeline *timeline, size_t *at, struct residence *out)
{
	while (*at < timeline->edges.count) {
		uint64_t address = timeline->edges.items[*at];

		*out = find_at_rank(timeline, (*at)++, TIME_NEVER - 1);
		if (out->code && out->start == address)
			return true;
	}
	return false;
}
