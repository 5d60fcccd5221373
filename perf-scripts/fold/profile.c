#include "perf-scripts/fold/profile.h"

#include "lib/perfdata/sample.h"
#include "lib/runtime/names.h"

#include <ctype.h>
#include <inttypes.h>

/* The event, the process and the thread. */
#define ROOTS_MAX 3

void profile_deinit(struct profile *profile)
{
	stacks_deinit(&profile->stacks);
	vec_deinit(&profile->events);
	vec_deinit(&profile->frames);
	strset_deinit(&profile->raw_names);
	vec_deinit(&profile->named);
	text_deinit(&profile->scratch);
}

/* `cycles` means cycles:ppp and cycles/period=9/ too, and `sched_switch` sched:sched_switch. */
static bool event_matches(const char *name, const char *wanted)
{
	for (const char *at = name; (at = strstr(at, wanted)) && *at; at++)
		if ((at == name || strchr(":/", at[-1])) && strchr(":/", at[strlen(wanted)]))
			return true;
	return false;
}

/* Two events may have one name, and still must not be summed. */
static bool name_event(struct profile *profile, const char *name, uint32_t *frame)
{
	CLEANUP(text_deinit) struct text numbered = { 0 };
	uint32_t known = strset_count(&profile->stacks.names);

	if (!stacks_name(&profile->stacks, span_of(name), frame))
		return false;
	if (*frame == known)
		return true;
	text_printf(&numbered, "%s#%zu", name, profile->events.count + 1);
	return !numbered.failed && stacks_name(&profile->stacks, text_span(&numbered), frame);
}

bool profile_add_event(struct profile *profile, const char *name,
		       const struct perf_event_attr *attr)
{
	const char *wanted = profile->settings->event;
	struct profile_event event = {
		.is_clock = attr->type == PERF_TYPE_SOFTWARE &&
			    (attr->config == PERF_COUNT_SW_CPU_CLOCK ||
			     attr->config == PERF_COUNT_SW_TASK_CLOCK),
		.is_tracepoint = attr->type == PERF_TYPE_TRACEPOINT,
		.dumps_stack = attr->sample_type & PERF_SAMPLE_STACK_USER,
		.depth_limit =
			attr->sample_max_stack ? attr->sample_max_stack : PERF_MAX_STACK_DEPTH,
	};

	if (!name_event(profile, name, &event.frame))
		return false;
	event.wanted = !wanted || event_matches(name, wanted) ||
		       span_is(strset_get(&profile->stacks.names, event.frame), wanted);
	return vec_push(&profile->events, event);
}

/* Whether `write` is write@@GLIBC_2.2.5 depends only on which of a file's tables was read. */
static struct span without_version(struct span name)
{
	struct span version = name, bare = span_cut(&version, '@');

	span_skip(&version, "@");
	if (!bare.size || !version.size || !isupper((unsigned char)*version.data) ||
	    memchr(name.data, ' ', name.size) || memchr(name.data, '/', name.size))
		return name;
	return bare;
}

static bool name_anew(struct profile *profile, struct span name, enum name_kind kind,
		      uint32_t *frame)
{
	CLEANUP(text_deinit) struct text shown = { 0 };

	if (!name.size)
		name = span_of(UNKNOWN_FRAME);
	if (kind == NAME_USER)
		name_fold(&shown, without_version(name), profile->settings->tiers);
	else
		text_add(&shown, name);
	if (kind == NAME_KERNEL)
		text_add(&shown, span_of("_[k]"));
	return !shown.failed && stacks_name(&profile->stacks, text_span(&shown), frame);
}

bool profile_name(struct profile *profile, struct span name, enum name_kind kind, uint32_t *frame)
{
	struct text *key = &profile->scratch;
	char prefix = (char)kind;
	uint32_t id;

	text_truncate(key, 0);
	text_add(key, (struct span){ &prefix, 1 });
	text_add(key, name);
	if (key->failed || !strset_intern(&profile->raw_names, text_span(key), &id))
		return false;
	if (id < profile->named.count) {
		*frame = profile->named.items[id];
		return true;
	}
	return name_anew(profile, name, kind, frame) && vec_push(&profile->named, *frame);
}

/* Folding them again would take a method that is called "+" for a tier. */
enum name_kind profile_kind_in_file(const char *path)
{
	struct span file = span_of(path ? path : "");

	return span_ends(file, "/js.so") && strstr(path, ".perfmap/") ? NAME_PLAIN : NAME_USER;
}

bool profile_name_file(struct profile *profile, const char *path, bool in_kernel, uint32_t *frame)
{
	CLEANUP(text_deinit) struct text name = { 0 };

	if (in_kernel || !path)
		return profile_name(profile, span_of(""), in_kernel ? NAME_KERNEL : NAME_PLAIN,
				    frame);
	text_printf(&name, *path == '[' ? "%s" : "[%s]", basename(path));
	return !name.failed && profile_name(profile, text_span(&name), NAME_PLAIN, frame);
}

bool profile_name_task(struct profile *profile, const char *name, uint32_t id, uint32_t *frame)
{
	CLEANUP(text_deinit) struct text numbered = { 0 };

	if (!profile->settings->ids)
		return profile_name(profile, span_of(name), NAME_PLAIN, frame);
	text_printf(&numbered, "%s-%" PRId32, name, (int32_t)id);
	return !numbered.failed && profile_name(profile, text_span(&numbered), NAME_PLAIN, frame);
}

/* Both of these put frames before `*first`, which they move. */

static bool put_roots(struct profile *profile, const struct profile_sample *sample,
		      uint32_t **first)
{
	enum roots roots = profile->settings->roots;

	if ((roots == ROOTS_THREAD || roots == ROOTS_BOTH) &&
	    !profile_name_task(profile, sample->thread_name, sample->tid, --*first))
		return false;
	if ((roots == ROOTS_PROCESS || roots == ROOTS_BOTH) &&
	    !profile_name_task(profile, sample->process_name, sample->pid, --*first))
		return false;
	*--*first = profile->events.items[sample->event].frame;
	return true;
}

static bool put_chain(const struct profile_sample *sample, struct namer namer, uint32_t **first)
{
	bool in_kernel = sample->in_kernel;
	uint32_t *const end = *first;

	for (size_t i = 0; i < sample->chain_length; i++) {
		uint64_t entry = sample->chain[i];

		if (perf_is_context(entry))
			in_kernel = entry == (uint64_t)PERF_CONTEXT_KERNEL;
		else if (!namer.name(namer.context, entry, in_kernel, --*first))
			return false;
	}
	return *first < end || namer.name(namer.context, sample->ip, sample->in_kernel, --*first);
}

bool profile_stack(struct profile *profile, const struct profile_sample *sample, struct namer namer,
		   uint32_t *stack)
{
	struct profile_event *event = &profile->events.items[sample->event];
	size_t room = ROOTS_MAX + sample->chain_length + 1, depth;
	uint32_t *first, *end;

	if (!vec_reserve(&profile->frames, room))
		return false;
	first = end = profile->frames.items + room;
	if (!put_chain(sample, namer, &first))
		return false;
	depth = (size_t)(end - first);
	event->samples++;
	event->samples_at_limit += depth == event->depth_limit;
	event->deepest = MAX(event->deepest, depth);
	return put_roots(profile, sample, &first) &&
	       stacks_intern(&profile->stacks, first, (size_t)(end - first), stack);
}

bool profile_marked_stack(struct profile *profile, uint32_t stack, const char *mark,
			  uint32_t *marked)
{
	struct span frames = strset_get(&profile->stacks.frames, stack);
	size_t count = frames.size / sizeof(uint32_t);

	if (!vec_reserve(&profile->frames, count + 1))
		return false;
	memcpy(profile->frames.items, frames.data, frames.size);
	return profile_name(profile, span_of(mark), NAME_PLAIN, &profile->frames.items[count]) &&
	       stacks_intern(&profile->stacks, profile->frames.items, count + 1, marked);
}
