#include "lib/profile/weights.h"

#include "lib/cli/message.h"

#include <inttypes.h>

void weights_deinit(struct weights *weights)
{
	formats_deinit(&weights->formats);
	vec_deinit(&weights->fields);
}

static const struct event *first_wanted(const struct events *events)
{
	vec_for_each(event, &events->all)
		if (event->wanted && event->kind != EVENT_DUMMY)
			return event;
	return NULL;
}

static bool has_kind(const struct events *events, enum event_kind kind)
{
	vec_for_each(event, &events->all)
		if (event->wanted && event->kind == kind)
			return true;
	return false;
}

static void keep_kind(struct events *events, enum event_kind kind)
{
	vec_for_each(event, &events->all)
		event->wanted &= event->kind == kind;
}

static void keep_first(struct events *events)
{
	const struct event *first = first_wanted(events);

	vec_for_each(event, &events->all)
		event->wanted &= first && event->group == first->group;
}

static bool has_switch_records(const struct perf_meta *meta)
{
	vec_for_each(event, &meta->events)
		if ((*event)->attr.context_switch)
			return true;
	return false;
}

static enum weight suitable_weight(const struct event *event, const struct perf_meta *meta)
{
	if (!event || event->kind == EVENT_TRACEPOINT)
		return WEIGHT_SAMPLES;
	if (event->kind == EVENT_SWITCH)
		return has_switch_records(meta) ? WEIGHT_OFF_CPU : WEIGHT_SAMPLES;
	return event->kind == EVENT_ALLOC ? WEIGHT_ALLOC : WEIGHT_PERIOD;
}

/* Only the first such event counts: with two, every wait would count twice. */
static bool choose_switch_event(struct events *events, const struct perf_meta *meta,
				struct error *err)
{
	keep_kind(events, EVENT_SWITCH);
	keep_first(events);
	vec_for_each(event, &events->all)
		event->unit = "ns";
	if (first_wanted(events) && has_switch_records(meta))
		return true;
	error_set(err, "no off-CPU time: it was recorded without %s",
		  first_wanted(events) ? "--switch-events"
				       : "sched:sched_switch or context-switches");
	return error_hint(err, "record with: perfmap-record --off-cpu");
}

static bool choose_alloc_event(struct events *events, struct error *err)
{
	keep_kind(events, EVENT_ALLOC);
	if (first_wanted(events))
		return true;
	error_set(err, "no allocations were recorded");
	return error_hint(err, "record with: perfmap-record --alloc");
}

static bool no_such_field(const struct weights *weights, const struct events *events,
			  const struct perf_meta *meta, struct error *err)
{
	CLEANUP(text_deinit) struct text choices = { 0 };
	CLEANUP(text_deinit) struct text fields = { 0 };

	for (size_t i = 0; i < meta->events.count; i++) {
		text_truncate(&fields, 0);
		field_list(&weights->formats, meta->events.items[i], &fields);
		if (fields.size)
			text_printf(&choices, "\n  %s has: %s", events->all.items[i].name,
				    fields.data);
	}
	error_set(err, "no chosen tracepoint has a numeric field named %s", weights->name);
	return error_hint(
		err, "--weight takes samples, period, off-cpu, alloc or a tracepoint's field%s",
		choices.size ? choices.data : ", and the recording has none");
}

static bool choose_events_with_field(struct weights *weights, struct events *events,
				     const struct perf_meta *meta, struct error *err)
{
	const struct text *formats = &meta->features[PERF_FEATURE_TRACING_DATA];

	if (formats->size && !formats_read(&weights->formats, text_span(formats), err))
		return false;
	for (size_t i = 0; i < meta->events.count; i++) {
		struct event *event = &events->all.items[i];
		struct field field = { 0 };

		if (!formats->size && meta->events.items[i]->attr.type == PERF_TYPE_TRACEPOINT)
			return error_set(
				err, "the tracepoints' formats are missing: perf saves them last");
		event->wanted &=
			field_find(&weights->formats, meta->events.items[i], weights->name, &field);
		event->unit = field.unit;
		if (!vec_push(&weights->fields, field))
			return error_nomem(err);
	}
	return first_wanted(events) || no_such_field(weights, events, meta, err);
}

static void choose_weight(struct weights *weights, const struct events *events,
			  const struct query *query, enum weight suitable, bool one_measure)
{
	weights->weight = query->weight;
	weights->name = query->weight_name;
	/* A tracepoint may have a field of that name. */
	if (query->weight == WEIGHT_ALLOC && has_kind(events, EVENT_TRACEPOINT))
		weights->weight = WEIGHT_FIELD;
	if (query->weight_name)
		return;
	if (one_measure)
		weights->weight = suitable;
	else if (suitable == WEIGHT_OFF_CPU)
		weights->advice =
			"these are numbers of waits; for their time, add --weight off-cpu";
	else if (suitable == WEIGHT_ALLOC)
		weights->advice = "these are numbers of samples; for bytes, add --weight alloc";
	weights->name = weight_word(weights->weight);
}

bool weights_choose(struct weights *weights, struct events *events, const struct query *query,
		    const struct perf_meta *meta, bool one_measure, struct error *err)
{
	vec_for_each(event, &meta->events)
		if (!events_add(events, (*event)->name ? (*event)->name : "event", &(*event)->attr,
				query->event))
			return error_nomem(err);
	if (!events_check(events, query->event, err))
		return false;
	choose_weight(weights, events, query, suitable_weight(first_wanted(events), meta),
		      one_measure);
	if ((weights->weight == WEIGHT_OFF_CPU && !choose_switch_event(events, meta, err)) ||
	    (weights->weight == WEIGHT_ALLOC && !choose_alloc_event(events, err)) ||
	    (weights->weight == WEIGHT_FIELD &&
	     !choose_events_with_field(weights, events, meta, err)))
		return false;
	if (one_measure)
		keep_first(events);
	return true;
}

uint64_t weights_of(struct weights *weights, const struct perf_sample *sample)
{
	bool negative = false;
	uint64_t value = 0;

	if (weights->weight != WEIGHT_FIELD)
		return weights->weight == WEIGHT_SAMPLES ? 1 : sample->period;
	weights->unreadable += !field_read(&weights->fields.items[sample->event->index], sample,
					   &value, &negative);
	weights->negative += negative;
	return value;
}

void weights_warn(const struct weights *weights)
{
	if (weights->advice)
		cli_say("%s", weights->advice);
	if (weights->negative)
		cli_warn("%s is negative in %" PRIu64 " samples, which count as 0", weights->name,
			 weights->negative);
	if (weights->unreadable)
		cli_warn("%" PRIu64 " samples are too short to hold %s, and count as 0",
			 weights->unreadable, weights->name);
}
