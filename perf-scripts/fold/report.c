#include "perf-scripts/fold/report.h"

#include "lib/cli/message.h"

#include <inttypes.h>

static struct span name_of(const struct profile *profile, const struct profile_event *event)
{
	return strset_get(&profile->stacks.names, event->frame);
}

static void list_events(const struct profile *profile, bool only_sampled, struct text *list)
{
	vec_for_each(event, &profile->events)
		if (event->samples || !only_sampled)
			text_printf(list, "%s%s", list->size ? ", " : "",
				    name_of(profile, event).data);
}

bool report_check_event(const struct profile *profile, struct error *err)
{
	CLEANUP(text_deinit) struct text list = { 0 };

	vec_for_each(event, &profile->events)
		if (event->wanted)
			return true;
	if (!profile->settings->event || !profile->events.count)
		return true;
	list_events(profile, false, &list);
	error_set(err, "the recording has no event named %s", profile->settings->event);
	return error_hint(err, "it has: %s", text_string(&list));
}

/* Gives the last of them too. */
static size_t count_sampled(const struct profile *profile, const struct profile_event **last)
{
	size_t count = 0;

	vec_for_each(event, &profile->events) {
		if (event->samples) {
			*last = event;
			count++;
		}
	}
	return count;
}

static struct span unit_of(const struct profile *profile, const struct profile_event *event)
{
	struct span name = name_of(profile, event);

	if (event->unit)
		return span_of(event->unit);
	if (event->is_clock)
		return span_of("ns");
	name.size = strcspn(name.data, ":/ ");
	return name.size && name.data[name.size] != '/' && !event->is_tracepoint
		       ? name
		       : span_of("events");
}

static struct span common_unit(const struct profile *profile, const struct profile_event *one)
{
	vec_for_each(event, &profile->events)
		if (event->samples && !span_equal(unit_of(profile, event), unit_of(profile, one)))
			return span_of("events");
	return unit_of(profile, one);
}

/* Perfmap-flame reads the unit from it. To other tools it is a comment, or a stack that weighs 0.
 */
static void write_unit(const struct profile *profile, const struct profile_event *one, FILE *out)
{
	if (profile->settings->weight != WEIGHT_SAMPLES)
		fprintf(out, "# unit=%.*s weight=%s 0\n", SPAN_ARGS(common_unit(profile, one)),
			profile->settings->weight_name);
}

bool report_write(const struct profile *profile, FILE *out, struct error *err)
{
	const struct profile_event *one = NULL;
	size_t events = count_sampled(profile, &one);

	if (!one)
		return true;
	write_unit(profile, one, out);
	return stacks_write(&profile->stacks, events == 1, out) || error_nomem(err);
}

static void warn_of_several_events(const struct profile *profile)
{
	CLEANUP(text_deinit) struct text list = { 0 };

	list_events(profile, true, &list);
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
static void warn_of_cut_stacks(const struct profile_event *event)
{
	if (event->deepest == event->depth_limit)
		cli_warn(
			"%" PRIu64 " of %" PRIu64
			" stacks end at the kernel's limit of %zu frames, "
			"and may lack their roots\n"
			"  record with perfmap-record, or raise the sysctl kernel.perf_event_max_stack",
			event->samples_at_limit, event->samples, event->depth_limit);
}

void report_warnings(const struct profile *profile, const char *input)
{
	const struct profile_event *one;
	size_t events = count_sampled(profile, &one);
	bool dumps = false;

	if (!events)
		cli_warn("there are no samples to fold");
	if (events > 1)
		warn_of_several_events(profile);
	vec_for_each(event, &profile->events) {
		dumps |= event->samples && event->dumps_stack;
		warn_of_cut_stacks(event);
	}
	if (dumps)
		warn_of_stack_dumps(input);
	if (profile->stacks.saturated)
		cli_warn("some weights add up to more than 64 bits hold, and stop there");
}
