#include "lib/profile/reading.h"

#include "lib/cli/message.h"
#include "lib/perfdata/features.h"
#include "lib/perfdata/order.h"
#include "lib/perfdata/records.h"
#include "lib/profile/threads.h"

#define RECORDS_PER_PROGRESS 4096

/* The agent's thread does nothing but wait, and would lead an off-CPU profile. */
#define AGENT_THREAD_NAME "perfmap"
/* The agent's child is a fork, whose stack starts with whatever script its parent was running. */
#define AGENT_CHILD_NAME "perfmap-list"

/* What belongs to one recording. */
struct pass {
	struct reading *reading;
	struct perf_reader *reader;
	const struct perf_meta *meta;
	struct perf_order *order;
	struct symbolizer *symbolizer;
	struct threads threads;
	struct time_range range;
	bool prepared;
	bool had_samples;
	struct time_range stated; /* the span that it states, or zeroes */
	uint64_t latest;	  /* the time of the last record */
	uint64_t latest_sampled;  /* that of the last sample or switch */
};

static void pass_deinit(struct pass *pass)
{
	threads_deinit(&pass->threads);
	symbolizer_free(pass->symbolizer);
	perf_order_free(pass->order);
}

void reading_deinit(struct reading *reading)
{
	strset_deinit(&reading->paths);
	offcpu_deinit(&reading->offcpu);
	weights_deinit(&reading->weights);
	events_deinit(&reading->events);
}

static bool is_off_cpu(const struct reading *reading)
{
	return reading->weights.weight == WEIGHT_OFF_CPU;
}

static bool choose_events(struct reading *reading, const struct perf_meta *meta, struct error *err)
{
	if (reading->events_chosen)
		return events_match(&reading->events, meta) ||
		       error_set(err, "its events are not those of the recording before it");
	reading->events_chosen = true;
	return weights_choose(&reading->weights, &reading->events, reading->query, meta,
			      reading->one_measure, err);
}

/* Samples do not show how long a window was, since an idle process has none. */
static void note_span(struct reading *reading, const struct pass *pass)
{
	struct time_range own = pass->stated;

	if (!time_range_overlap(pass->range, own.from, own.to))
		return;
	own.from = MAX(own.from, pass->range.from) + reading->to_wall;
	own.to = MIN(own.to, pass->range.to) + reading->to_wall;
	reading->span.from = reading->span.to ? MIN(reading->span.from, own.from) : own.from;
	reading->span.to = MAX(reading->span.to, own.to);
}

/* As late as can be, since a pipe describes its events and its clock in its first records. */
static bool prepare(struct pass *pass, struct error *err)
{
	struct reading *reading = pass->reading;
	uint64_t wall = 0, clock = 0, to_wall, first;

	if (pass->prepared)
		return true;
	pass->prepared = true;
	reading->has_wall_clock = perf_feature_clock_pair(pass->meta, &wall, &clock);
	to_wall = wall - clock;
	if (!perf_feature_span(pass->meta, &pass->stated.from, &pass->stated.to))
		pass->stated = (struct time_range){ 0 };
	first = pass->stated.from ? pass->stated.from : pass->latest;
	if (!choose_events(reading, pass->meta, err) ||
	    !time_span_locate(&reading->query->filter.span, first,
			      reading->has_wall_clock ? &to_wall : NULL, &pass->range, err))
		return error_prefix(err, "%s", perf_reader_name(pass->reader));
	/* The waits that end here belong to the recording before, and go by its clock. */
	if (!offcpu_begin(&reading->offcpu, pass->stated.from, pass->range))
		return error_nomem(err);
	reading->to_wall = to_wall;
	reading->start = first + to_wall;
	note_span(reading, pass);
	reading->offcpu.sink = &reading->sink;
	reading->offcpu.with_preempted = reading->query->with_preempted;
	return reading->sink.begin(reading->sink.context, pass->symbolizer) || error_nomem(err);
}

/* A wait that began before the span asked for may reach into it. */
static bool is_wanted(const struct pass *pass, const struct perf_sample *sample, const char *name)
{
	if (is_off_cpu(pass->reading)
		    ? sample->pid != sample->tid && strcmp(name, AGENT_THREAD_NAME) == 0
		    : sample->time < pass->range.from)
		return false;
	return sample->time <= pass->range.to && strcmp(name, AGENT_CHILD_NAME) != 0 &&
	       filter_takes_task(&pass->reading->query->filter, sample->pid, sample->tid, name);
}

static bool take_sample(struct pass *pass, const struct perf_sample *sample, struct error *err)
{
	struct reading *reading = pass->reading;
	const struct sink *sink = &reading->sink;
	struct origin origin = {
		.pid = sample->pid,
		.tid = sample->tid,
		.process_name = threads_name(&pass->threads, sample->pid),
		.thread_name = threads_name(&pass->threads, sample->tid),
	};
	struct weighing weighing = { .time = sample->time };
	struct stack stack;

	if (!origin.process_name || !origin.thread_name)
		return error_nomem(err);
	if (!reading->events.all.items[sample->event->index].wanted ||
	    !is_wanted(pass, sample, origin.thread_name))
		return true;
	if (!symbolize(pass->symbolizer, sample, &stack, err))
		return false;
	if (!pass->had_samples)
		events_take_rates(&reading->events, pass->meta);
	pass->had_samples = true;
	origin.event = events_count_sample(&reading->events, sample->event->index, stack.count);
	if (!sink->keep(sink->context, &origin, &stack, &weighing.handle))
		return error_nomem(err);
	if (is_off_cpu(reading))
		return offcpu_sample(&reading->offcpu, sample->tid, weighing.handle) ||
		       error_nomem(err);
	weighing.weight = weights_of(&reading->weights, sample);
	weighing.turn = stack.turn;
	return sink->weigh(sink->context, &weighing) || error_nomem(err);
}

/* A thread's return always counts, even if it has a name by now that the filter would not take. */
static bool take_switch(struct pass *pass, const struct perf_record *record)
{
	struct perf_sample trailer;
	const char *name;

	if (!perf_sample_parse_trailer(pass->meta, record, &trailer))
		return true;
	name = threads_name(&pass->threads, trailer.tid);
	if (!name)
		return false;
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT && !is_wanted(pass, &trailer, name))
		return true;
	return offcpu_switch(&pass->reading->offcpu, record, &trailer);
}

static bool is_switch(const struct perf_record *record)
{
	return record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE;
}

static bool take_other(struct pass *pass, const struct perf_record *record, struct error *err)
{
	struct reading *reading = pass->reading;
	struct perf_task task;

	reading->lost += perf_lost_count(record);
	if (is_switch(record))
		return !is_off_cpu(reading) || take_switch(pass, record) || error_nomem(err);
	if (!threads_take(&pass->threads, record) ||
	    (record->type == PERF_RECORD_EXIT && perf_task_parse(record, &task) &&
	     !offcpu_exit(&reading->offcpu, task.tid)))
		return error_nomem(err);
	return symbolizer_take(pass->symbolizer, record, err);
}

static enum perf_read take_record(struct pass *pass, const struct perf_record *record,
				  struct error *err)
{
	bool is_sample = record->type == PERF_RECORD_SAMPLE;
	const uint64_t time = perf_record_time(pass->meta, record);
	struct perf_sample sample;

	pass->latest = MAX(pass->latest, time);
	if (is_sample || is_switch(record)) {
		pass->latest_sampled = MAX(pass->latest_sampled, time);
		if (!prepare(pass, err))
			return PERF_READ_FAILED;
	}
	if (is_sample && (!perf_sample_parse(pass->meta, record, &sample) ||
			  sample.event->index >= pass->reading->events.all.count)) {
		perf_reader_blame(pass->reader, record, err);
		return PERF_READ_CUT;
	}
	return (is_sample ? take_sample(pass, &sample, err) : take_other(pass, record, err))
		       ? PERF_READ_RECORD
		       : PERF_READ_FAILED;
}

static enum perf_read take_records(struct pass *pass, struct error *err)
{
	CLEANUP(progress_deinit) struct progress progress;
	enum perf_read result = PERF_READ_RECORD;
	struct perf_record record;

	progress_init(&progress);
	for (uint64_t count = 0; result == PERF_READ_RECORD; count++) {
		if (count % RECORDS_PER_PROGRESS == 0)
			progress_bytes(&progress, "reading", perf_reader_position(pass->reader),
				       perf_reader_total(pass->reader));
		result = perf_order_next(pass->order, &record, err);
		if (result == PERF_READ_RECORD)
			result = take_record(pass, &record, err);
	}
	return result;
}

/* A span that perf states ends with its last sample. Only ours tells when sampling ended. */
static uint64_t end_of(const struct pass *pass, enum perf_read result)
{
	return result == PERF_READ_END && pass->stated.to > pass->latest_sampled ? pass->stated.to
										 : pass->latest;
}

enum perf_read reading_take(struct reading *reading, struct perf_reader *reader, struct error *err)
{
	CLEANUP(pass_deinit)
	struct pass pass = { reading, reader, .meta = perf_reader_meta(reader),
			     .order = perf_order_new(reader) };
	const struct sink *sink = &reading->sink;
	enum perf_read result;

	if (!(pass.order || error_nomem(err)) ||
	    !(pass.symbolizer = symbolizer_new(reader, &reading->options, err)))
		return PERF_READ_FAILED;
	result = take_records(&pass, err);
	if (result == PERF_READ_FAILED || (result == PERF_READ_END && !prepare(&pass, err)))
		return PERF_READ_FAILED;
	if (pass.prepared)
		reading->offcpu.end = end_of(&pass, result);
	if (pass.had_samples && sink->end && !sink->end(sink->context, pass.symbolizer)) {
		error_nomem(err);
		return PERF_READ_FAILED;
	}
	if (pass.had_samples && !reading->has_warned)
		symbolizer_warn(pass.symbolizer);
	reading->has_warned |= pass.had_samples;
	return result;
}
