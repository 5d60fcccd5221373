/* The summary for people: plain text that survives being pasted into a chat. */
#include "lib/base/utf8.h"
#include "perf-scripts/summary/summary.h"

#include <inttypes.h>

#define DAY (86400 * NS_PER_SECOND)
#define SHORT_ROWS 3
#define TASK_STATES 3
#define STATES_MAX 8
#define STALL_CALLERS 2

/* A longer name loses its middle, which keeps both the function and the file's own name. */
#define NAME_HEAD 45
#define NAME_TAIL 50

/* A process or a thread with less than this share gets no row. */
#define NOTABLE_TASK 0.01

static size_t character_start(struct span text, size_t at)
{
	while (at && (text.data[at] & 0xc0) == 0x80)
		at--;
	return at;
}

static void add_name(struct text *out, struct span name)
{
	if (name.size > NAME_HEAD + NAME_TAIL + strlen("...")) {
		utf8_add_printable(out,
				   (struct span){ name.data, character_start(name, NAME_HEAD) });
		text_printf(out, "...");
		span_advance(&name, character_start(name, name.size - NAME_TAIL));
	}
	utf8_add_printable(out, name);
}

static double seconds(uint64_t ns)
{
	return (double)ns / NS_PER_SECOND;
}

static void add_amount(struct text *out, const struct profile *profile, uint64_t weight, int width)
{
	static const char *const sizes[] = { "B  ", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB" };
	double bytes = (double)weight;
	size_t size = 0;

	if (strcmp(profile->unit, "ns") == 0) {
		text_printf(out, "%*.3f s", width, seconds(weight));
	} else if (strcmp(profile->unit, "bytes") == 0) {
		for (; bytes >= 10000; size++)
			bytes /= 1024;
		text_printf(out, "%*.0f %.*s", width, bytes, width || size ? 3 : 1, sizes[size]);
	} else {
		text_printf(out, "%*" PRIu64, width, weight);
	}
}

static void add_time(struct text *out, const struct profile *profile, uint64_t time, bool dated)
{
	time_t whole = (time_t)(time / NS_PER_SECOND);
	char text[64];
	struct tm parts;

	if (profile->has_wall_clock && localtime_r(&whole, &parts) &&
	    strftime(text, sizeof(text), dated ? "%F %T %Z" : "%T", &parts))
		text_printf(out, "%s", text);
	else
		text_printf(out, "%" PRIu64, time / NS_PER_SECOND);
	if (!dated || !profile->has_wall_clock)
		text_printf(out, ".%03" PRIu64, time % NS_PER_SECOND / NS_PER_MS);
}

static void add_task_name(struct text *out, const struct profile_thread *thread, bool is_process)
{
	add_name(out, span_of(is_process ? thread->process_name : thread->name));
	text_printf(out, " %" PRId32, (int32_t)(is_process ? thread->pid : thread->tid));
	if (!is_process && thread->script) {
		text_printf(out, " running ");
		add_name(out, span_of(thread->script));
	}
}

static void add_heading(struct text *out, const struct summary *summary)
{
	const struct profile *profile = &summary->profile;
	uint64_t length = profile->end - profile->start;

	if (summary->processes.all.count == 1)
		add_task_name(out, summary->processes.all.items[0].thread, true);
	else
		text_printf(out, "%zu processes", summary->processes.all.count);
	text_printf(out, ": %.1f s from ", seconds(length));
	add_time(out, profile, profile->start, true);
	text_printf(out, ", %zu %s", profile->samples.count,
		    profile->measure == MEASURE_OFF_CPU ? "waits" : "samples");
	if (profile->measure == MEASURE_CPU) {
		text_printf(out, ", %.0f%% of a CPU\n",
			    100 * seconds(profile->interval) * (double)profile->samples.count /
				    seconds(length));
		return;
	}
	if (profile->measure == MEASURE_OTHER) {
		text_printf(out, " of ");
		add_name(out, span_of(profile->event));
	}
	if (strcmp(profile->unit, "samples") != 0) {
		text_printf(out, ", ");
		add_amount(out, profile, profile->total, 0);
		text_printf(out, " in all");
	}
	text_printf(out, "\n");
}

static void add_states(struct text *out, const struct summary *summary, const struct rows *states,
		       uint64_t whole, size_t most)
{
	for (size_t i = 0; i < MIN(states->all.count, most); i++) {
		const struct row *state = &states->all.items[i];

		text_printf(out, "%s", i ? ", " : "");
		add_name(out, strset_get(&summary->state_names, state->id));
		text_printf(out, " %.1f%%", 100 * (double)state->self / (double)whole);
	}
}

static void add_tasks(struct text *out, const struct summary *summary, bool of_processes,
		      size_t most)
{
	const struct tasks *tasks = of_processes ? &summary->processes : &summary->threads;
	size_t notable = 0;

	vec_for_each(task, &tasks->all)
		notable += summary_share(summary, task->weight) >= NOTABLE_TASK;
	if (notable < 2 || (!of_processes && tasks->all.count == summary->processes.all.count))
		return;
	text_printf(out, "\n%s", of_processes ? "Processes" : "Threads");
	if (notable > most)
		text_printf(out, " (%zu of %zu)", most, tasks->all.count);
	text_printf(out, "\n");
	for (size_t i = 0; i < MIN(notable, most); i++) {
		const struct task *task = &tasks->all.items[i];

		text_printf(out, "%6.1f%%  ", 100 * summary_share(summary, task->weight));
		add_task_name(out, task->thread, of_processes);
		text_printf(out, ": ");
		add_states(out, summary, &task->states, task->weight, TASK_STATES);
		text_printf(out, "\n");
	}
}

/* A share of CPU time says enough. Of a wait or of bytes, one wants to know how much. */
static void add_weight(struct text *out, const struct summary *summary, uint64_t weight)
{
	text_printf(out, "%6.1f%%", 100 * summary_share(summary, weight));
	if (summary->profile.measure != MEASURE_CPU)
		add_amount(out, &summary->profile, weight, 9);
}

static void add_functions(struct text *out, const struct summary *summary, size_t most)
{
	for (size_t i = 0; i < MIN(summary->functions.all.count, most); i++) {
		const struct row *row = &summary->functions.all.items[i];

		if (!row->self)
			break;
		add_weight(out, summary, row->self);
		text_printf(out, " %6.1f%%  ", 100 * summary_share(summary, row->total));
		add_name(out, summary->profile.functions.items[row->id]->name);
		text_printf(out, "\n");
	}
}

static void add_lines(struct text *out, const struct summary *summary, size_t most)
{
	CLEANUP(text_deinit) struct text name = { 0 };

	for (size_t i = 0; i < MIN(summary->lines.all.count, most); i++) {
		const struct row *row = &summary->lines.all.items[i];

		text_truncate(&name, 0);
		frame_add_name_with_line(&name, summary->profile.frames.items[row->id]);
		text_printf(out, "%s", i ? "" : "\nLines\n");
		add_weight(out, summary, row->self);
		text_printf(out, "  ");
		add_name(out, text_span(&name));
		text_printf(out, "\n");
	}
	out->failed |= name.failed;
}

static void add_stall(struct text *out, const struct summary *summary, const struct stall *stall)
{
	const struct profile *profile = &summary->profile;
	size_t callers = 0;

	text_printf(out, "%7" PRIu64 " ms at ", (stall->length + NS_PER_MS / 2) / NS_PER_MS);
	add_time(out, profile, stall->start, profile->end - profile->start > DAY);
	text_printf(out, " in thread %" PRId32 "  ",
		    (int32_t)profile->threads.items[stall->thread].tid);
	add_name(out, profile->functions.items[stall->function]->name);
	for (size_t i = stall->path.depth - 1; i-- && callers < STALL_CALLERS;) {
		const struct function *caller = profile_function(profile, stall->path.frames[i]);

		if (caller->language && caller->bare.size) {
			text_printf(out, callers++ ? " < " : ", from ");
			add_name(out, caller->bare);
		}
	}
	text_printf(out, "\n");
}

static void add_stalls(struct text *out, const struct summary *summary, size_t most)
{
	const struct stalls *stalls = &summary->stalls;
	uint64_t sum = 0;

	vec_for_each(stall, &stalls->all)
		sum += stall->length;
	text_printf(out, "Stalls of the event loop, of %" PRIu64 " ms or more: ",
		    STALL_LENGTH_MIN / NS_PER_MS);
	if (stalls->all.count)
		text_printf(out, "%zu, %.1f s in all\n", stalls->all.count, seconds(sum));
	else
		text_printf(out, "none\n");
	for (size_t i = 0; i < MIN(stalls->all.count, most); i++)
		add_stall(out, summary, &stalls->all.items[i]);
}

static void add_topic(struct text *out, const struct profile *profile, const struct topic *topic)
{
	utf8_add_printable(out, span_of(topic->worst->note.text));
	if (profile->recordings > 1) {
		text_printf(out, " [");
		if (topic->count > 1)
			text_printf(out, "worst of %zu: ", topic->count);
		text_printf(out, "window of ");
		add_time(out, profile, topic->worst->start, profile->end - profile->start > DAY);
		text_printf(out, "]");
	}
	text_printf(out, "\n");
}

/* Only the notes on functions are ever cut, since the others are few and hold the warnings. */
static void add_notes(struct text *out, const struct summary *summary, size_t rows, bool is_short)
{
	const struct topics *topics = &summary->topics;
	const size_t others = topics->all.count - topics->functions;
	const size_t most = is_short ? SHORT_ROWS - MIN(others, SHORT_ROWS) : rows;

	text_printf(out, "%s", topics->all.count && !is_short ? "\n" : "");
	for (size_t i = 0; i < topics->all.count; i++) {
		if (i < most || i >= topics->functions)
			add_topic(out, &summary->profile, &topics->all.items[i]);
		else if (i == most && !is_short)
			text_printf(out, "... and %zu more, which a larger --rows shows\n",
				    topics->functions - most);
	}
}

void summary_add_text(struct text *out, const struct summary *summary, size_t rows, bool is_short)
{
	const enum measure measure = summary->profile.measure;

	if (!summary->profile.total)
		return;
	add_heading(out, summary);
	if (measure == MEASURE_CPU || measure == MEASURE_OFF_CPU) {
		text_printf(out, measure == MEASURE_CPU ? "Time went to " : "Waited in ");
		add_states(out, summary, &summary->states, summary->profile.total, STATES_MAX);
		text_printf(out, "\n");
	}
	if (!is_short) {
		add_tasks(out, summary, true, (rows + 1) / 2);
		add_tasks(out, summary, false, (rows + 1) / 2);
	}
	text_printf(out, "%sFunctions (self, and with callees)\n", is_short ? "" : "\n");
	add_functions(out, summary, is_short ? SHORT_ROWS : rows);
	if (!is_short)
		add_lines(out, summary, (rows + 1) / 2);
	if (summary->stalls.all.count || (summary->stalls.looked && !is_short)) {
		text_printf(out, "%s", is_short ? "" : "\n");
		add_stalls(out, summary, is_short ? 1 : rows);
	}
	add_notes(out, summary, rows, is_short);
}
