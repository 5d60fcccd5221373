#include "perf-scripts/fold/weights.h"

#include "lib/cli/message.h"
#include "perf-scripts/fold/offcpu.h"
#include "perf-scripts/fold/report.h"

#include <inttypes.h>

void weights_deinit(struct weights *weights)
{
	formats_deinit(&weights->formats);
	vec_deinit(&weights->fields);
}

static bool add_events(struct profile *profile, const struct perf_meta *meta, struct error *err)
{
	vec_for_each(event, &meta->events)
		if (!profile_add_event(profile, (*event)->name ? (*event)->name : "event",
				       &(*event)->attr))
			return error_nomem(err);
	return report_check_event(profile, err);
}

/* Only the first such event counts: with two, every wait would count twice. */
static bool choose_switch_event(struct profile *profile, const struct perf_meta *meta,
				struct error *err)
{
	bool found = false, has_records = false;

	for (size_t i = 0; i < meta->events.count; i++) {
		struct profile_event *event = &profile->events.items[i];

		event->wanted &= !found && offcpu_is_switch_event(meta->events.items[i]);
		event->unit = "ns";
		found |= event->wanted;
		has_records |= meta->events.items[i]->attr.context_switch;
	}
	if (found && has_records)
		return true;
	error_set(err, "no off-CPU time: it was recorded without %s",
		  found ? "--switch-events" : "sched:sched_switch or context-switches");
	return error_hint(err, "record with: perfmap-record --off-cpu");
}

static bool no_such_field(const struct weights *weights, const struct profile *profile,
			  const struct perf_meta *meta, struct error *err)
{
	CLEANUP(text_deinit) struct text choices = { 0 };
	CLEANUP(text_deinit) struct text fields = { 0 };

	for (size_t i = 0; i < meta->events.count; i++) {
		text_truncate(&fields, 0);
		field_list(&weights->formats, meta->events.items[i], &fields);
		if (fields.size)
			text_printf(
				&choices, "\n  %s has: %s",
				strset_get(&profile->stacks.names, profile->events.items[i].frame)
					.data,
				fields.data);
	}
	error_set(err, "no tracepoint%s has a numeric field named %s",
		  profile->settings->event ? " of that name" : "", profile->settings->weight_name);
	return error_hint(err, "--weight takes samples, period, off-cpu or a tracepoint's field%s",
			  choices.size ? choices.data : ", and the recording has none");
}

static bool choose_events_with_field(struct weights *weights, struct profile *profile,
				     const struct perf_meta *meta, struct error *err)
{
	const struct text *formats = &meta->features[PERF_FEATURE_TRACING_DATA];
	bool found = false;

	if (formats->size && !formats_read(&weights->formats, text_span(formats), err))
		return false;
	for (size_t i = 0; i < meta->events.count; i++) {
		struct profile_event *event = &profile->events.items[i];
		struct field field = { 0 };

		if (!formats->size && event->is_tracepoint)
			return error_set(
				err, "the tracepoints' formats are missing: perf saves them last");
		event->wanted &= field_find(&weights->formats, meta->events.items[i],
					    profile->settings->weight_name, &field);
		event->unit = field.unit;
		found |= event->wanted;
		if (!vec_push(&weights->fields, field))
			return error_nomem(err);
	}
	return found || no_such_field(weights, profile, meta, err);
}

bool weights_choose_events(struct weights *weights, struct profile *profile,
			   const struct perf_meta *meta, struct error *err)
{
	if (!add_events(profile, meta, err))
		return false;
	weights->could_time_waits = !profile->settings->weight_name && meta->events.count &&
				    offcpu_is_switch_event(meta->events.items[0]) &&
				    profile->events.items[0].wanted;
	if (profile->settings->weight == WEIGHT_OFF_CPU)
		return choose_switch_event(profile, meta, err);
	return profile->settings->weight != WEIGHT_FIELD ||
	       choose_events_with_field(weights, profile, meta, err);
}

uint64_t weights_of(struct weights *weights, enum weight weight, const struct perf_sample *sample)
{
	bool negative = false;
	uint64_t value = 0;

	if (weight != WEIGHT_FIELD)
		return weight == WEIGHT_PERIOD ? sample->period : 1;
	weights->unreadable += !field_read(&weights->fields.items[sample->event->index], sample,
					   &value, &negative);
	weights->negative += negative;
	return value;
}

void weights_warn(const struct weights *weights, const struct profile *profile)
{
	const char *field = profile->settings->weight_name;

	if (weights->could_time_waits)
		cli_say("these are numbers of waits; for their time, add --weight off-cpu");
	if (weights->negative)
		cli_warn("%s is negative in %" PRIu64 " samples, which count as 0", field,
			 weights->negative);
	if (weights->unreadable)
		cli_warn("%" PRIu64 " samples are too short to hold %s, and count as 0",
			 weights->unreadable, field);
}
