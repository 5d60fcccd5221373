/* The timeline and the journal reader, against a model that replays every event for each question.
 */
#include "lib/map/journal.h"
#include "tests/unit/unit.h"

#define EVENTS 120
#define SPACE 400
#define DURATION 60

struct model_event {
	enum {
		ADD,
		MOVE,
		GONE,
		START,
		STOP
	} kind;
	uint64_t time, start, size, from;
};

struct model_code {
	uint64_t start, size;
	bool live;
};

static void model_evict(struct model_code *codes, uint64_t start, uint64_t size)
{
	for (size_t i = 0; i < EVENTS; i++)
		if (codes[i].start < start + size && start < codes[i].start + codes[i].size)
			codes[i].live = false;
}

static void model_apply(struct model_code *codes, const struct model_event *event, size_t index)
{
	size_t arriving = event->kind == ADD ? index : EVENTS;

	for (size_t i = 0; event->kind == MOVE && i < EVENTS; i++)
		if (codes[i].live && codes[i].start == event->from)
			arriving = i;
	model_evict(codes, event->start, event->size);
	if (arriving < EVENTS)
		codes[arriving] = (struct model_code){ event->start, event->size, true };
}

/* Code is numbered by the event that added it. */
static void model_replay(const struct model_event *events, uint64_t until, struct model_code *codes)
{
	bool logging = false;

	memset(codes, 0, EVENTS * sizeof(*codes));
	for (uint64_t time = 0; time <= until; time++) {
		for (size_t i = 0; i < EVENTS; i++) {
			if (events[i].time != time)
				continue;
			if (events[i].kind == START || events[i].kind == STOP)
				logging = events[i].kind == START;
			if (!logging)
				model_evict(codes, 0, 2 * SPACE);
			else if (events[i].kind != START)
				model_apply(codes, &events[i], i);
		}
	}
}

static struct model_event random_event(uint64_t *seed)
{
	uint64_t dice = unit_random(seed, 100);
	struct model_event event = { .time = unit_random(seed, DURATION) };

	event.kind = dice < 50	 ? ADD
		     : dice < 80 ? MOVE
		     : dice < 88 ? GONE
		     : dice < 98 ? START
				 : STOP;
	event.start = unit_random(seed, SPACE / 8) * 8;
	event.from = unit_random(seed, SPACE / 8) * 8;
	event.size = 1 + unit_random(seed, unit_random(seed, 10) ? 12 : 150);
	return event;
}

static void write_event(struct text *out, const struct model_event *event, size_t index)
{
	char name[16];

	snprintf(name, sizeof(name), "%zu", index);
	if (event->kind == ADD)
		journal_add_code(out, event->time,
				 &(struct code){ .start = event->start,
						 .size = event->size,
						 .name = span_of(name) });
	else if (event->kind == MOVE)
		text_printf(out, "%" PRIu64 "\tmove\t%" PRIx64 "\t%" PRIx64 "\t%" PRIx64 "\n",
			    event->time, event->from, event->start, event->size);
	else if (event->kind == GONE)
		text_printf(out, "%" PRIu64 "\tgone\t%" PRIx64 "\t%" PRIx64 "\n", event->time,
			    event->start, event->size);
	else
		text_printf(out, "%" PRIu64 "\t%s\n", event->time,
			    event->kind == START ? "start" : "stop\tasked");
}

static struct timeline *load(struct span journal, struct line_tally *tally)
{
	struct timeline *timeline = timeline_new();
	struct journal_owner owner;
	struct error err;
	struct input in;

	input_from_memory(&in, journal.data, journal.size, "journal");
	if (!timeline || !journal_read_header(&in, &owner, &err) ||
	    !journal_read(&in, &owner, timeline, (struct journal_visitor){ 0 }, tally, &err) ||
	    !timeline_seal(timeline, &err))
		abort();
	return timeline;
}

static void compare_at(const struct timeline *timeline, const struct model_code *codes,
		       uint64_t time)
{
	for (uint64_t address = 0; address < SPACE + 160; address += 3) {
		struct residence found = timeline_find(timeline, address, time);
		uint64_t want = EVENTS, got = EVENTS;

		for (size_t i = 0; i < EVENTS; i++)
			if (codes[i].live && address - codes[i].start < codes[i].size)
				want = i;
		if (found.code)
			CHECK(span_to_u64(found.code->name, &got) &&
			      found.start == codes[got].start);
		CHECK_EQUAL(got, want);
		/* Callers cache an answer for its whole span. */
		CHECK(found.from <= time && time < found.until);
		CHECK(timeline_find(timeline, address, found.from).code == found.code);
		CHECK(timeline_find(timeline, address, found.until - 1).code == found.code);
	}
}

static void journal_lookups_agree_with_a_naive_model(void)
{
	for (uint64_t round = 1; round <= 40; round++) {
		CLEANUP(text_deinit) struct text journal = { 0 };
		uint64_t seed = round * 0x9e3779b97f4a7c15;
		struct model_event events[EVENTS];
		struct model_code codes[EVENTS];
		struct timeline *timeline;
		struct line_tally tally;

		journal_add_header(&journal, 0,
				   &(struct journal_owner){ 1, 2, "boot", 0, "node", 0 });
		for (size_t i = 0; i < EVENTS; i++) {
			events[i] = random_event(&seed);
			write_event(&journal, &events[i], i);
		}
		timeline = load(text_span(&journal), &tally);
		CHECK_EQUAL(tally.good, EVENTS);
		for (uint64_t time = 0; time <= DURATION; time++) {
			model_replay(events, time, codes);
			compare_at(timeline, codes, time);
		}
		timeline_free(timeline);
	}
}

/* Journals of this version are in users' hands: this text must open for good. */
static void a_version_1_journal_opens(void)
{
	struct line_tally tally;
	struct timeline *timeline =
		load(span_of("perfmap-journal 1\n"
			     "1000\tprocess\t42\t7\tboot\t-900\tluajit\n"
			     "1000\tstart\n"
			     "1010\tcode\t50\t10\tb\tLua:~f a\\x09b.lua:3\tf\ta\\x09b.lua\t3\t0\n"
			     "1020\tnews-from-a-later-version\t1\n"
			     "1030\tmove\t50\tnonsense\n"
			     "1040\tstop\tasked\n"
			     "1050\tstart\n"
			     "1060\tcode\t50\t10\tm\ttorn"),
		     &tally);
	const struct code *code = timeline_find(timeline, 0x5f, 110).code;

	CHECK(tally.bad == 1 && tally.bad_lines[0] == 6);
	CHECK(code && code->bytecode && code->line == 3 && span_is(code->file, "a\tb.lua"));
	CHECK(!timeline_find(timeline, 0x50, 109).code && !timeline_find(timeline, 0x50, 140).code);
	CHECK(!timeline_find(timeline, 0x50, 170).code);
	CHECK_EQUAL(timeline_logging(timeline, 99), LOGGING_NOT_YET);
	CHECK_EQUAL(timeline_logging(timeline, 100), LOGGING_ON);
	CHECK_EQUAL(timeline_logging(timeline, 145), LOGGING_STOPPED);
	timeline_free(timeline);
}

int main(void)
{
	RUN(journal_lookups_agree_with_a_naive_model);
	RUN(a_version_1_journal_opens);
	return unit_finish();
}
