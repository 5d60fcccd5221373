#include "perf-scripts/flame/timeline.h"

#include "lib/base/sort.h"
#include "perf-scripts/flame/json.h"

#include <inttypes.h>
#include <time.h>

#define NS_PER_STEP 1000

/* One thread's samples, in time order. Each index is that of a sample. */
struct row {
	const struct keyed *samples;
	size_t count;
	uint32_t thread;
	uint64_t weight, script_weight;
};

static double seconds_of(uint64_t ns)
{
	return (double)ns / NS_PER_SECOND;
}

/* Off the CPU all threads weigh alike, so those that run scripts come first. */
static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (a->script_weight != b->script_weight)
		return COMPARE(b->script_weight, a->script_weight);
	return a->weight != b->weight ? COMPARE(b->weight, a->weight)
				      : COMPARE(a->thread, b->thread);
}

static bool has_script(const struct profile *profile, uint32_t id)
{
	const struct profile_stack stack = profile_stack(profile, id);

	for (size_t at = 0; at < stack.depth; at++)
		if (profile_function(profile, stack.frames[at])->kind == FUNCTION_SCRIPT)
			return true;
	return false;
}

/* The row of the first of `count` samples that are sorted by thread. */
static struct row row_at(const struct profile *profile, const struct keyed *samples, size_t count)
{
	struct row row = { samples, .thread = (uint32_t)samples->key };

	for (; row.count < count && samples[row.count].key == row.thread; row.count++) {
		const struct profile_sample *sample =
			&profile->samples.items[samples[row.count].index];

		row.weight += sample->weight;
		if (has_script(profile, sample->stack))
			row.script_weight += sample->weight;
	}
	return row;
}

static void write_samples(FILE *out, const struct recording *recording, const struct order *order,
			  const struct row *row)
{
	const struct profile_sample *samples = recording->profile.samples.items;
	const uint64_t first_weight = samples[row->samples[0].index].weight;
	uint64_t previous = 0;
	bool varies = false;

	fprintf(out, ",\"count\":%zu,\n\"samples\":\"", row->count);
	for (size_t at = 0; at < row->count; at++) {
		const struct profile_sample *sample = &samples[row->samples[at].index];
		const uint64_t time = (sample->time - recording->profile.start) / NS_PER_STEP;

		json_write_digits(out, time - previous);
		json_write_digits(out, order->stack_ranks[recording->stacks[sample->stack]]);
		previous = time;
		varies |= sample->weight != first_weight;
	}
	fputs("\",\n\"weights\":[", out);
	for (size_t at = 0; at < (varies ? row->count : 1); at++)
		json_write_item(out, !at, (double)samples[row->samples[at].index].weight);
	fputc(']', out);
}

static void write_stalls(FILE *out, const struct recording *recording, uint32_t thread)
{
	const struct profile *profile = &recording->profile;
	const char *separator = "";

	fputs(",\n\"stalls\":[", out);
	vec_for_each(stall, &recording->stalls.all) {
		if (stall->thread != thread)
			continue;
		fprintf(out, "%s{\"start\":%.6f,\"seconds\":%.6f,\"name\":", separator,
			seconds_of(stall->start - MIN(stall->start, profile->start)),
			seconds_of(stall->length));
		json_write_string(out, profile->functions.items[stall->function]->name);
		fputc('}', out);
		separator = ",";
	}
	fputc(']', out);
}

/* Node's Workers all have one name, so each goes by its script. */
static void write_row(FILE *out, const struct recording *recording, const struct order *order,
		      const struct row *row)
{
	const struct profile_thread *thread = &recording->profile.threads.items[row->thread];

	fputs("{\"name\":", out);
	json_write_string(out, span_of(thread->script ? basename(thread->script) : thread->name));
	fprintf(out, ",\"pid\":%" PRIu32 ",\"tid\":%" PRIu32, thread->pid, thread->tid);
	write_samples(out, recording, order, row);
	write_stalls(out, recording, row->thread);
	fputc('}', out);
}

/* Wherever it is read, the page shows the clock that --time takes here. */
static void write_clock(FILE *out, const struct profile *profile)
{
	const time_t start = (time_t)(profile->start / NS_PER_SECOND);
	struct tm local;

	if (!profile->has_wall_clock || !localtime_r(&start, &local)) {
		fputs("\"clock\":null,\"zone\":\"\"", out);
		return;
	}
	fprintf(out,
		"\"clock\":%.6f,\"zone\":", seconds_of(profile->start) + (double)local.tm_gmtoff);
	json_write_string(out, span_of(local.tm_zone));
}

bool timeline_write(FILE *out, const struct recording *recording, const struct order *order)
{
	const struct profile *profile = &recording->profile;
	const size_t count = profile->samples.count;
	AUTO_FREE struct keyed *samples = calloc(count, sizeof(*samples));
	AUTO_FREE VEC(struct row) rows = { 0 };

	for (size_t i = 0; samples && i < count; i++)
		samples[i] = (struct keyed){ profile->samples.items[i].thread, i };
	if (!samples || !sort_keyed(samples, count))
		return false;
	for (size_t first = 0; first < count; first += rows.items[rows.count - 1].count)
		if (!vec_push(&rows, row_at(profile, samples + first, count - first)))
			return false;
	vec_sort(&rows, compare_rows);

	fputc('{', out);
	write_clock(out, profile);
	fprintf(out, ",\"seconds\":%.6f,\"interval\":%.9f,\"threads\":[",
		seconds_of(profile->end - profile->start), seconds_of(profile->interval));
	vec_for_each(row, &rows) {
		fputs(row == rows.items ? "\n" : ",\n", out);
		write_row(out, recording, order, row);
	}
	fputs("]}", out);
	return true;
}
