#include "lib/profile/events.h"

#include "lib/base/clock.h"
#include "lib/cli/message.h"

#include <inttypes.h>

void events_deinit(struct events *events)
{
	vec_deinit(&events->all);
	strset_deinit(&events->names);
}

/* `cycles` means cycles:ppp and cycles/period=9/ too, and `sched_switch` sched:sched_switch. */
static bool name_matches(const char *name, const char *wanted)
{
	for (const char *at = name; (at = strstr(at, wanted)) && *at; at++)
		if ((at == name || strchr(":/", at[-1])) && strchr(":/", at[strlen(wanted)]))
			return true;
	return false;
}

static enum event_kind kind_of(const char *name, const struct perf_event_attr *attr)
{
	if (name_matches(name, "lua-alloc"))
		return EVENT_ALLOC;
	if (attr->type == PERF_TYPE_TRACEPOINT)
		return name_matches(name, "sched:sched_switch") ? EVENT_SWITCH : EVENT_TRACEPOINT;
	if (attr->type != PERF_TYPE_SOFTWARE)
		return EVENT_COUNTER;
	switch (attr->config) {
	case PERF_COUNT_SW_CPU_CLOCK:
	case PERF_COUNT_SW_TASK_CLOCK:
		return EVENT_CLOCK;
	case PERF_COUNT_SW_CONTEXT_SWITCHES:
		return EVENT_SWITCH;
	default:
		return attr->config == PERF_COUNT_SW_DUMMY ? EVENT_DUMMY : EVENT_COUNTER;
	}
}

static uint64_t interval_of(const struct event *event, const struct perf_event_attr *attr)
{
	if (event->kind != EVENT_CLOCK && !name_matches(event->name, "cycles") &&
	    !name_matches(event->name, "cpu-cycles"))
		return 0;
	if (attr->freq)
		return NS_PER_SECOND / MAX(attr->sample_freq, 1);
	return event->kind == EVENT_CLOCK ? attr->sample_period : 0;
}

/* "cycles/P" for "cpu_core/cycles/P" and "cpu_atom/cycles/P". NULL for an event of another PMU. */
static const char *without_core(const char *name)
{
	const char *slash = strchr(name, '/');

	return slash && span_starts(span_of(name), "cpu_") ? slash + 1 : NULL;
}

static uint32_t group_of(const struct events *events, const char *name)
{
	uint32_t index = 0;

	for (; index < events->all.count; index++) {
		const char *own = without_core(name), *other = events->all.items[index].name;

		if (own && without_core(other) && strcmp(own, without_core(other)) == 0)
			break;
	}
	return index;
}

/* Two events may have one name, and still must not be summed. NULL when memory runs out. */
static const char *distinct_name(struct events *events, const char *name)
{
	CLEANUP(text_deinit) struct text text = { 0 };
	uint32_t id;

	text_add(&text, span_of(name));
	if (strset_find(&events->names, text_span(&text), &id))
		text_printf(&text, "#%zu", events->all.count + 1);
	return !text.failed && strset_intern(&events->names, text_span(&text), &id)
		       ? strset_get(&events->names, id).data
		       : NULL;
}

bool events_add(struct events *events, const char *name, const struct perf_event_attr *attr,
		const char *wanted)
{
	struct event event = {
		.name = distinct_name(events, name),
		.kind = kind_of(name, attr),
		.dumps_stack = attr->sample_type & PERF_SAMPLE_STACK_USER,
		.depth_limit =
			attr->sample_max_stack ? attr->sample_max_stack : PERF_MAX_STACK_DEPTH,
	};

	if (!event.name)
		return false;
	event.group = group_of(events, event.name);
	event.interval = interval_of(&event, attr);
	event.wanted = !wanted || name_matches(name, wanted) || strcmp(event.name, wanted) == 0;
	return vec_push(&events->all, event);
}

/* perf adds a dummy event after the others, if it is to start with sampling turned off. */
bool events_match(const struct events *events, const struct perf_meta *meta)
{
	for (size_t i = 0; i < MAX(events->all.count, meta->events.count); i++) {
		const struct perf_event *theirs =
			i < meta->events.count ? meta->events.items[i] : NULL;
		const bool has_ours =
			i < events->all.count && events->all.items[i].kind != EVENT_DUMMY;

		if (has_ours != (theirs && kind_of("", &theirs->attr) != EVENT_DUMMY) ||
		    (has_ours && theirs->name &&
		     !span_starts(span_of(events->all.items[i].name), theirs->name)))
			return false;
	}
	return true;
}

void events_take_rates(struct events *events, const struct perf_meta *meta)
{
	for (size_t i = 0; i < MIN(events->all.count, meta->events.count); i++) {
		struct event *event = &events->all.items[i];
		const uint64_t interval = interval_of(event, &meta->events.items[i]->attr);

		events->has_mixed_rates |= event->samples && event->interval != interval;
		event->interval = interval;
	}
}

static void list_events(const struct events *events, bool only_sampled, struct text *list)
{
	vec_for_each(event, &events->all)
		if (event->samples || !only_sampled)
			text_printf(list, "%s%s", list->size ? ", " : "", event->name);
}

bool events_check(const struct events *events, const char *wanted, struct error *err)
{
	CLEANUP(text_deinit) struct text list = { 0 };

	vec_for_each(event, &events->all)
		if (event->wanted)
			return true;
	if (!wanted || !events->all.count)
		return true;
	list_events(events, false, &list);
	error_set(err, "the recording has no event named %s", wanted);
	return error_hint(err, "it has: %s", text_string(&list));
}

uint32_t events_count_sample(struct events *events, size_t index, size_t depth)
{
	uint32_t group = events->all.items[index].group;
	struct event *event = &events->all.items[group];

	event->samples++;
	event->samples_at_limit += depth == event->depth_limit;
	event->deepest = MAX(event->deepest, depth);
	return group;
}

size_t events_sampled(const struct events *events, const struct event **last)
{
	size_t count = 0;

	vec_for_each(event, &events->all) {
		if (event->samples || (!count && event->wanted && event->kind != EVENT_DUMMY))
			*last = event;
		count += event->samples != 0;
	}
	return count;
}

static struct span unit_of(const struct event *event)
{
	const char *core = without_core(event->name), *name = core ? core : event->name;
	struct span word = { name, strcspn(name, ":/ ") };

	if (event->unit)
		return span_of(event->unit);
	if (event->kind == EVENT_CLOCK || event->kind == EVENT_ALLOC)
		return span_of(event->kind == EVENT_CLOCK ? "ns" : "bytes");
	if (!word.size || (name[word.size] == '/' && !core) || event->kind == EVENT_TRACEPOINT ||
	    name_matches(name, "sched_switch"))
		return span_of("events");
	return word;
}

struct span events_unit(const struct events *events)
{
	const struct event *one = NULL;

	events_sampled(events, &one);
	if (!one)
		return span_of("events");
	vec_for_each(event, &events->all)
		if (event->samples && !span_equal(unit_of(event), unit_of(one)))
			return span_of("events");
	return unit_of(one);
}

static void warn_of_several(const struct events *events)
{
	CLEANUP(text_deinit) struct text list = { 0 };

	list_events(events, true, &list);
	cli_warn(
		"the recording has several events, so each is the root of its own stacks\n"
		"  choose one with --event (in the plugin, --dlarg event=): %s",
		text_string(&list));
}

static void warn_of_stack_dumps(const char *input)
{
	CLEANUP(text_deinit) struct text path = { 0 };

	text_add_shell_word(&path, input ? input : "FILE");
	cli_warn(
		"user frames are missing: the stacks of --call-graph dwarf are not unwound yet\n"
		"  first run: perfmap-resolve -i %s",
		text_string(&path));
}

/* A deeper stack shows that the chains are an unwinder's, to which the limit does not apply. */
static void warn_of_cut_stacks(const struct event *event)
{
	if (event->deepest == event->depth_limit)
		cli_warn(
			"%" PRIu64 " of %" PRIu64
			" stacks end at the kernel's limit of %zu frames, "
			"and may lack their roots\n"
			"  record with perfmap-record, or raise the sysctl kernel.perf_event_max_stack",
			event->samples_at_limit, event->samples, event->depth_limit);
}

void events_warn(const struct events *events, const char *input)
{
	const struct event *one;
	size_t sampled = events_sampled(events, &one);
	bool dumps = false;

	if (!sampled)
		cli_warn("there are no samples");
	if (sampled > 1)
		warn_of_several(events);
	if (events->has_mixed_rates)
		cli_warn(
			"the recordings have different rates, so lengths of time are inexact\n"
			"  choose those of one rate with --time");
	vec_for_each(event, &events->all) {
		dumps |= event->samples && event->dumps_stack;
		warn_of_cut_stacks(event);
	}
	if (dumps)
		warn_of_stack_dumps(input);
}
