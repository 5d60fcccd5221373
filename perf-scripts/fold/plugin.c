/* perfmap-fold.so folds the samples that `perf script --dlfilter` gives it, by perf's symbols. */
#include "lib/base/output.h"
#include "lib/cli/message.h"
#include "lib/symbolize/names.h"
#include "perf-scripts/fold/folded.h"
#include "perf-scripts/fold/signature.h"

#pragma GCC visibility push(default)
#include <perf/perf_dlfilter.h>

/* Perf fills this in when it loads us. */
struct perf_dlfilter_fns perf_dlfilter_fns;
#pragma GCC visibility pop

#define CACHE_SIZE (1 << 16)
#define HIDE_SAMPLE 1

/* From perf 6.5 on, whoever asks for more of a location than this has to free it too. */
#define LOCATION_SIZE (offsetof(struct perf_dlfilter_al, comm) + sizeof(const char *))

static const char help[] =
	"Each --dlarg is one of:\n"
	"  weight=samples|period  what to count (default: samples)\n"
	"  event=NAME             fold only this event\n"
	"  names=thread|process|both|none\n"
	"                         the names at the root of each stack (default: thread)\n"
	"  ids                    add the thread's or process's id to those names\n"
	"  tiers                  keep a JIT's own names, one for each tier\n"
	"Example:\n"
	"  perf script --dlfilter perfmap-fold.so --dlarg weight=period --pid 4211";

/*
 * Asking perf for every frame takes most of the time, but a plugin sees no MMAP record that would
 * tell it when an answer has gone stale. So each sample asks about one frame in each mapped file:
 * if that file is still in its place, what is remembered of it holds.
 */
struct cached_frame {
	uint64_t address;
	uint32_t pid;
	uint32_t frame;
	uint32_t place; /* in `last_seen`; 0 if the address was in no file */
	bool in_kernel;
};

struct plugin {
	struct query query;
	struct folded folded;
	struct events events;
	struct strset symbols;	     /* as perf gave them, with their files */
	VEC(uint32_t) names;	     /* the folded name of each */
	VEC(uint32_t) chain;	     /* the current sample's names, innermost first */
	struct u64map attrs;	     /* from the address of perf's attr to the event's number */
	struct u64map process_names; /* from a PID to its name in `comms` */
	struct strset comms;
	struct u64map stand_ins; /* from a PID to the name of its first thread */
	struct strset places;
	VEC(uint64_t) last_seen; /* for each place, the last sample known to have it */
	struct cached_frame cache[CACHE_SIZE];
	uint64_t serial; /* these three are the current sample's */
	uint32_t pid;
	void *perf;
	bool failed;
};

const char *filter_description(const char **long_description)
{
	*long_description = help;
	return "Print folded stacks, for flame graphs";
}

/* Takes the command's spelling too, and a weight on its own. */
static bool take_argument(struct plugin *plugin, const char *word, struct error *err)
{
	static const struct option options[] = {
		FOLD_OPTIONS,
		{ "weight", required_argument, NULL, 'w' },
		{ "event", required_argument, NULL, 'e' },
	};
	struct span value = span_of(word + strspn(word, "-")), name = span_cut(&value, '=');

	if (span_is(name, "samples") || span_is(name, "period"))
		return query_take(&plugin->query, 'w', name.data, err);
	for (size_t i = 0; i < ARRAY_SIZE(options); i++)
		if (span_is(name, options[i].name) && (value.size > 0) == options[i].has_arg)
			return folded_take(&plugin->folded, &plugin->query, options[i].val,
					   value.data, err);
	error_set(err, "not understood");
	return error_hint(err, "%s", help);
}

static bool take_arguments(struct plugin *plugin, void *perf, struct error *err)
{
	const struct query *query = &plugin->query;
	int count = 0;
	char **words = perf_dlfilter_fns.args(perf, &count);

	for (int i = 0; i < count; i++)
		if (!take_argument(plugin, words[i], err))
			return error_prefix(err, "--dlarg %s", words[i]);
	if (query->weight == WEIGHT_SAMPLES || query->weight == WEIGHT_PERIOD)
		return true;
	error_set(err, "perf does not show a plugin what the weight %s needs", query->weight_name);
	return error_hint(err, "run: perfmap-fold --weight %s", query->weight_name);
}

int start(void **data, void *ctx)
{
	struct plugin *plugin = calloc(1, sizeof(*plugin));
	struct error err;

	if (!plugin || !vec_push(&plugin->last_seen, 0))
		exit(STATUS_FAILED);
	*data = plugin;
	plugin->folded.events = &plugin->events;
	if (take_arguments(plugin, ctx, &err))
		return 0;
	cli_report(&err);
	exit(STATUS_USAGE);
}

static bool note_place(struct plugin *plugin, uint64_t address,
		       const struct perf_dlfilter_al *found, uint32_t *place)
{
	const uint64_t key[] = { (uintptr_t)found->dso, address - found->addr };

	*place = 0;
	if (!found->dso)
		return true;
	if (!strset_intern(&plugin->places, (struct span){ (const char *)key, sizeof(key) },
			   place) ||
	    (++*place == plugin->last_seen.count && !vec_push(&plugin->last_seen, 0)))
		return false;
	plugin->last_seen.items[*place] = plugin->serial;
	return true;
}

/* Spells a location as the symbolizer would. `file` is NULL for a map's symbol, or for no file. */
static void add_name(struct text *out, const char *symbol, const char *file, bool in_kernel,
		     bool keep_tiers)
{
	CLEANUP(text_deinit) struct text brief = { 0 };

	if (in_kernel) {
		text_printf(out, "%s_[k]", symbol && *symbol ? symbol : "[unknown]");
	} else if (!symbol || !*symbol) {
		text_printf(out, file && *file == '[' ? "%s" : "[%s]",
			    file ? basename(file) : "unknown");
	} else {
		(file ? signature_add_name : text_add)(&brief, span_of(symbol));
		name_of_symbol(out, text_span(&brief), file, keep_tiers);
		out->failed |= brief.failed;
	}
}

static bool name_found(struct plugin *plugin, const struct perf_dlfilter_al *found, bool in_kernel,
		       uint32_t *frame)
{
	const char *file =
		found->dso && !span_starts(span_of(found->dso), "/tmp/perf-") ? found->dso : NULL;
	CLEANUP(text_deinit) struct text text = { 0 };
	uint32_t id;

	text_printf(&text, "%d%s\n%s", in_kernel, file ? file : "", found->sym ? found->sym : "");
	if (text.failed || !strset_intern(&plugin->symbols, text_span(&text), &id))
		return false;
	if (id == plugin->names.count) {
		text_truncate(&text, 0);
		add_name(&text, found->sym, file, in_kernel, plugin->folded.tiers);
		if (text.failed || !stacks_name(&plugin->folded.stacks, text_span(&text), frame) ||
		    !vec_push(&plugin->names, *frame))
			return false;
	}
	*frame = plugin->names.items[id];
	return true;
}

static bool name_address(struct plugin *plugin, uint64_t address, bool in_kernel, uint32_t *frame)
{
	struct cached_frame *entry = &plugin->cache[hash_u64(address + plugin->pid) % CACHE_SIZE];
	bool known = entry->address == address && entry->pid == plugin->pid &&
		     entry->in_kernel == in_kernel && entry->place;
	struct perf_dlfilter_al found;
	uint32_t place;

	*frame = entry->frame;
	if (known && plugin->last_seen.items[entry->place] == plugin->serial)
		return true;
	found = (struct perf_dlfilter_al){ .size = LOCATION_SIZE };
	perf_dlfilter_fns.resolve_address(plugin->perf, address, &found);
	if (!note_place(plugin, address, &found, &place) ||
	    ((!known || place != entry->place) && !name_found(plugin, &found, in_kernel, frame)))
		return false;
	*entry = (struct cached_frame){ address, plugin->pid, *frame, place, in_kernel };
	return true;
}

/*
 * Perf tells only the thread's name. Until a process's main thread has been sampled, its stacks get
 * a stand-in, longer than any real name, which is replaced at the end.
 */
#define STAND_IN_SIZE sizeof("[not yet named: 4294967295]")

static void format_stand_in(char name[STAND_IN_SIZE], uint32_t pid)
{
	snprintf(name, STAND_IN_SIZE, "[not yet named: %u]", pid);
}

static bool remember_name(struct plugin *plugin, struct u64map *names, uint32_t pid,
			  const char *name)
{
	uint32_t id;

	return strset_intern(&plugin->comms, span_of(name), &id) && u64map_set(names, pid, id);
}

static bool name_process(struct plugin *plugin, struct origin *sample, char stand_in[STAND_IN_SIZE])
{
	const uint64_t *known;

	if (plugin->folded.roots != ROOTS_PROCESS && plugin->folded.roots != ROOTS_BOTH)
		return true;
	if (sample->pid == sample->tid &&
	    !remember_name(plugin, &plugin->process_names, sample->pid, sample->thread_name))
		return false;
	known = u64map_find(&plugin->process_names, sample->pid);
	format_stand_in(stand_in, sample->pid);
	sample->process_name = known ? strset_get(&plugin->comms, (uint32_t)*known).data : stand_in;
	return known || u64map_find(&plugin->stand_ins, sample->pid) ||
	       remember_name(plugin, &plugin->stand_ins, sample->pid, sample->thread_name);
}

/* A process whose main thread never ran goes by the name of the first thread that did. */
static bool replace_stand_ins(struct plugin *plugin)
{
	CLEANUP(u64map_deinit) struct u64map replacements = { 0 };
	struct u64map_slot slot;

	for (size_t at = 0; u64map_next(&plugin->stand_ins, &at, &slot);) {
		const uint64_t *known = u64map_find(&plugin->process_names, slot.key);
		struct span name =
			strset_get(&plugin->comms, (uint32_t)(known ? *known : slot.value));
		char stand_in[STAND_IN_SIZE];
		uint32_t pid = (uint32_t)slot.key, from, to;

		format_stand_in(stand_in, pid);
		if (!folded_name_task(&plugin->folded, stand_in, pid, &from) ||
		    !folded_name_task(&plugin->folded, name.data, pid, &to) ||
		    !u64map_set(&replacements, from, to))
			return false;
	}
	return !replacements.count || stacks_replace_frames(&plugin->folded.stacks, &replacements);
}

static bool find_event(struct plugin *plugin, const char *name, size_t *event)
{
	const struct perf_event_attr *attr = perf_dlfilter_fns.attr(plugin->perf);
	const uint64_t *known = u64map_find(&plugin->attrs, (uintptr_t)attr);

	*event = known ? *known : plugin->events.all.count;
	return known ||
	       (events_add(&plugin->events, name ? name : "event", attr, plugin->query.event) &&
		u64map_set(&plugin->attrs, (uintptr_t)attr, *event));
}

static bool name_chain(struct plugin *plugin, const struct perf_dlfilter_sample *sample)
{
	const bool sampled_in_kernel = sample->cpumode == PERF_RECORD_MISC_KERNEL;
	bool in_kernel = sampled_in_kernel;
	size_t count = 0;

	if (!vec_reserve(&plugin->chain, (size_t)sample->raw_callchain_nr + 1))
		return false;
	for (size_t i = 0; i < sample->raw_callchain_nr; i++) {
		uint64_t entry = sample->raw_callchain[i];

		if (perf_is_context(entry))
			in_kernel = entry == (uint64_t)PERF_CONTEXT_KERNEL;
		else if (!name_address(plugin, entry, in_kernel, &plugin->chain.items[count++]))
			return false;
	}
	plugin->chain.count = MAX(count, 1);
	return count || name_address(plugin, sample->ip, sampled_in_kernel, plugin->chain.items);
}

static bool fold_sample(struct plugin *plugin, const struct perf_dlfilter_sample *sample)
{
	const struct perf_dlfilter_al *leaf = perf_dlfilter_fns.resolve_ip(plugin->perf);
	struct origin origin = {
		.pid = (uint32_t)sample->pid,
		.tid = (uint32_t)sample->tid,
		.thread_name = leaf && leaf->comm ? leaf->comm : "",
	};
	struct folded *folded = &plugin->folded;
	char stand_in[STAND_IN_SIZE];
	uint32_t stack;
	size_t event;

	if (!find_event(plugin, sample->event, &event) || !name_process(plugin, &origin, stand_in))
		return false;
	if (!plugin->events.all.items[event].wanted)
		return true;
	if (!name_chain(plugin, sample))
		return false;
	origin.event = events_count_sample(&plugin->events, event, plugin->chain.count);
	if (!folded_start(folded, &origin, plugin->chain.count))
		return false;
	for (size_t i = plugin->chain.count; i--;)
		folded->draft.items[folded->draft.count++] = plugin->chain.items[i];
	if (!stacks_intern(&folded->stacks, folded->draft.items, folded->draft.count, &stack))
		return false;
	stacks_add(&folded->stacks, stack,
		   plugin->query.weight == WEIGHT_PERIOD ? sample->period : 1);
	return true;
}

int filter_event(void *data, const struct perf_dlfilter_sample *sample, void *ctx)
{
	struct plugin *plugin = data;

	plugin->serial++;
	plugin->pid = (uint32_t)sample->pid;
	plugin->perf = ctx;
	plugin->failed = !fold_sample(plugin, sample);
	return plugin->failed ? -ENOMEM : HIDE_SAMPLE;
}

static bool finish(struct plugin *plugin, struct error *err)
{
	CLEANUP(output_deinit) struct output out = { 0 };

	if (plugin->failed || !replace_stand_ins(plugin))
		return error_nomem(err);
	fflush(stdout);
	if (!events_check(&plugin->events, plugin->query.event, err) ||
	    !output_open(&out, NULL, 0, err) ||
	    !folded_write(&plugin->folded, &plugin->query, out.file, err) ||
	    !output_commit(&out, err))
		return false;
	events_warn(&plugin->events, NULL);
	return true;
}

static void plugin_free(struct plugin *plugin)
{
	folded_deinit(&plugin->folded);
	events_deinit(&plugin->events);
	strset_deinit(&plugin->symbols);
	vec_deinit(&plugin->names);
	vec_deinit(&plugin->chain);
	u64map_deinit(&plugin->attrs);
	u64map_deinit(&plugin->process_names);
	strset_deinit(&plugin->comms);
	u64map_deinit(&plugin->stand_ins);
	strset_deinit(&plugin->places);
	vec_deinit(&plugin->last_seen);
	free(plugin);
}

/* Perf ignores what this returns, so only exiting can keep a failure from passing for success. */
int stop(void *data, void *ctx)
{
	struct error err;

	(void)ctx;
	if (!data)
		return 0;
	if (!finish(data, &err))
		exit(cli_fail(&err));
	plugin_free(data);
	return 0;
}
