#include "perf-scripts/fold/recording.h"

#include "lib/cli/message.h"
#include "lib/perfdata/order.h"
#include "lib/perfdata/records.h"
#include "perf-scripts/fold/report.h"

#include <inttypes.h>

#define RECORDS_PER_PROGRESS 4096

void recording_init(struct recording *recording, const struct fold_settings *settings,
		    const struct filter *filter, bool with_preempted)
{
	*recording = (struct recording){
		.filter = filter,
		.profile = { .settings = settings },
		.offcpu = { .profile = &recording->profile,
			    .filter = filter,
			    .with_preempted = with_preempted },
	};
}

void recording_deinit(struct recording *recording)
{
	offcpu_deinit(&recording->offcpu);
	weights_deinit(&recording->weights);
	threads_deinit(&recording->threads);
	symbols_free(recording->symbols);
	profile_deinit(&recording->profile);
	if (recording->reader)
		perf_reader_close(recording->reader);
}

static bool is_off_cpu(const struct recording *recording)
{
	return recording->profile.settings->weight == WEIGHT_OFF_CPU;
}

/* As late as can be, since a pipe describes its events in its first records. */
static bool choose_events(struct recording *recording, struct error *err)
{
	if (recording->events_chosen)
		return true;
	recording->events_chosen = true;
	return weights_choose_events(&recording->weights, &recording->profile,
				     perf_reader_meta(recording->reader), err) ||
	       error_prefix(err, "%s", perf_reader_name(recording->reader));
}

static bool stack_of(struct recording *recording, const struct perf_sample *sample,
		     const char *thread_name, uint32_t *stack)
{
	struct profile_sample view = {
		.event = (uint32_t)sample->event->index,
		.pid = sample->pid,
		.tid = sample->tid,
		.process_name = threads_name(&recording->threads, sample->pid),
		.thread_name = thread_name,
		.ip = sample->ip,
		.in_kernel =
			(sample->misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL,
		.chain = sample->chain,
		.chain_length = sample->chain_length,
	};
	struct namer namer;

	return view.process_name &&
	       symbols_enter(recording->symbols, sample->pid, sample->time, &namer) &&
	       profile_stack(&recording->profile, &view, namer, stack);
}

/* A wait that began before the times asked for may reach into them. */
static bool is_wanted(const struct recording *recording, const struct perf_sample *sample,
		      const char *thread_name)
{
	const struct filter *filter = recording->filter;

	return sample->time <= filter->to &&
	       (sample->time >= filter->from || is_off_cpu(recording)) &&
	       filter_takes_task(filter, sample->pid, sample->tid, thread_name);
}

static bool take_sample(struct recording *recording, const struct perf_sample *sample)
{
	const char *thread_name = threads_name(&recording->threads, sample->tid);
	struct profile *profile = &recording->profile;
	uint32_t stack;

	if (!thread_name)
		return false;
	if (!profile->events.items[sample->event->index].wanted ||
	    !is_wanted(recording, sample, thread_name))
		return true;
	if (!stack_of(recording, sample, thread_name, &stack))
		return false;
	if (is_off_cpu(recording))
		return offcpu_sample(&recording->offcpu, sample->tid, stack);
	stacks_add(&profile->stacks, stack,
		   weights_of(&recording->weights, profile->settings->weight, sample));
	return true;
}

/* A thread's return always counts, even if it has a name by now that the filter would not take. */
static bool take_switch(struct recording *recording, const struct perf_record *record)
{
	struct perf_sample trailer;
	const char *thread_name;

	if (!perf_sample_parse_trailer(perf_reader_meta(recording->reader), record, &trailer))
		return true;
	thread_name = threads_name(&recording->threads, trailer.tid);
	if (!thread_name)
		return false;
	if (record->misc & PERF_RECORD_MISC_SWITCH_OUT &&
	    !is_wanted(recording, &trailer, thread_name))
		return true;
	return offcpu_switch(&recording->offcpu, record, &trailer);
}

static bool take_for_off_cpu(struct recording *recording, const struct perf_record *record)
{
	struct perf_task task;

	if (record->type == PERF_RECORD_SWITCH || record->type == PERF_RECORD_SWITCH_CPU_WIDE)
		return take_switch(recording, record);
	if (record->type == PERF_RECORD_EXIT && perf_task_parse(record, &task))
		return offcpu_exit(&recording->offcpu, task.tid);
	return true;
}

static enum perf_read take_record(struct recording *recording, const struct perf_record *record,
				  struct error *err)
{
	const struct perf_meta *meta = perf_reader_meta(recording->reader);
	struct perf_sample sample;
	bool taken;

	recording->latest = MAX(recording->latest, perf_record_time(meta, record));
	if (record->type != PERF_RECORD_SAMPLE) {
		recording->lost += perf_lost_count(record);
		taken = symbols_take(recording->symbols, record, err) &&
			threads_take(&recording->threads, record) &&
			(!is_off_cpu(recording) || take_for_off_cpu(recording, record));
	} else if (!choose_events(recording, err)) {
		return PERF_READ_FAILED;
	} else if (!perf_sample_parse(meta, record, &sample) ||
		   sample.event->index >= recording->profile.events.count) {
		perf_reader_blame(recording->reader, record, err);
		return PERF_READ_CUT;
	} else {
		taken = take_sample(recording, &sample);
	}
	return taken || error_nomem(err) ? PERF_READ_RECORD : PERF_READ_FAILED;
}

static enum perf_read take_records(struct recording *recording, struct perf_order *order,
				   struct error *err)
{
	CLEANUP(progress_deinit) struct progress progress;
	enum perf_read result = PERF_READ_RECORD;
	struct perf_record record;

	progress_init(&progress);
	for (uint64_t count = 0; result == PERF_READ_RECORD; count++) {
		if (count % RECORDS_PER_PROGRESS == 0)
			progress_bytes(&progress, "folding",
				       perf_reader_position(recording->reader),
				       perf_reader_total(recording->reader));
		result = perf_order_next(order, &record, err);
		if (result == PERF_READ_RECORD)
			result = take_record(recording, &record, err);
	}
	return result;
}

enum perf_read recording_fold(struct recording *recording, struct perf_reader *reader,
			      struct error *err)
{
	struct perf_order *order = perf_order_new(reader);
	enum perf_read result = PERF_READ_FAILED;

	recording->reader = reader;
	recording->symbols = symbols_new(&recording->profile, reader);
	if (order && recording->symbols)
		result = take_records(recording, order, err);
	else
		error_nomem(err);
	perf_order_free(order);
	offcpu_finish(&recording->offcpu, recording->latest);
	return result == PERF_READ_END && !choose_events(recording, err) ? PERF_READ_FAILED
									 : result;
}

void recording_warn(const struct recording *recording)
{
	report_warnings(&recording->profile, perf_reader_name(recording->reader));
	symbols_warn(recording->symbols);
	weights_warn(&recording->weights, &recording->profile);
	offcpu_warn(&recording->offcpu);
	if (recording->lost)
		cli_warn("the kernel dropped %" PRIu64
			 " records that perf could not save in time\n"
			 "  record with a larger buffer, such as -m 4096",
			 recording->lost);
}
