/* Where V8, as Node has it, plugs into the symbolizer. */
#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/symbolize/notes.h"
#include "lib/symbolize/runtimes/v8/classify.h"
#include "lib/symbolize/runtimes/v8/described.h"
#include "lib/symbolize/runtimes/v8/frames.h"
#include "lib/symbolize/runtimes/v8/scripts.h"
#include "lib/symbolize/runtimes/v8/spelling.h"

/* The first time among the recording's samples at which the agent deoptimised a process. */
struct deoptimisation {
	const struct source *journal;
	uint64_t time;
};

struct v8 {
	const struct survey *survey;
	const struct v8_cpu *cpu;      /* NULL if the recording's is not served */
	struct sourcemaps *sourcemaps; /* NULL if they are turned off */
	bool warned;		       /* that they cannot be kept with the recording */
	VEC(struct deoptimisation) deoptimisations;
	VEC(struct source *) described; /* the journals that have `tables` */

	/* Samples in JavaScript, and those of them whose innermost function has no line. */
	uint64_t samples;
	uint64_t no_table;
	uint64_t unread;
};

static void close_v8(void *state)
{
	struct v8 *v8 = state;

	vec_for_each(journal, &v8->described)
		v8_free_descriptions(*journal);
	vec_deinit(&v8->described);
	sourcemaps_free(v8->sourcemaps);
	vec_deinit(&v8->deoptimisations);
	free(v8);
}

static void *open_v8(struct survey *survey, struct error *err)
{
	static const struct v8_cpu *const cpus[] = { &v8_x86_64, &v8_arm64 };
	const struct symbolizer_options *options = survey->options;
	const bool uses_maps = !options->no_source_maps && !options->keep_tiers;
	struct v8 *v8 = calloc(1, sizeof(*v8));

	if (!v8 || (uses_maps && !(v8->sourcemaps = sourcemaps_new()))) {
		free(v8);
		error_nomem(err);
		return NULL;
	}
	v8->survey = survey;
	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++)
		if (cpus[i]->arch == survey->arch)
			v8->cpu = cpus[i];
	if (uses_maps && survey->bundle.path)
		sourcemaps_set_store(
			v8->sourcemaps,
			(struct script_store){
				.folder_of =
					options->folder_of ? options->folder_of : options->path,
				.input = file_is_standard(options->path) ? NULL : options->path,
				.folder_fd = survey->bundle.fd,
				.recording = survey->last_time,
				.may_add = options->may_add_to_folder });
	return v8;
}

static bool was_deoptimised(const struct v8 *v8, const struct source *journal)
{
	vec_for_each(each, &v8->deoptimisations)
		if (each->journal == journal)
			return true;
	return false;
}

static bool take_record(void *state, struct source *journal, const struct journal_record *record,
			struct error *err)
{
	struct v8 *v8 = state;

	if (span_starts(record->kind, "v8-"))
		return journal->tables || vec_push(&v8->described, journal)
			       ? v8_take_description(journal, record, err)
			       : error_nomem(err);
	if (!span_is(record->kind, "deopt") || journal->timeless ||
	    record->time < v8->survey->first_sample_time || record->time > v8->survey->last_time ||
	    was_deoptimised(v8, journal))
		return true;
	return vec_push(&v8->deoptimisations, (struct deoptimisation){ journal, record->time }) ||
	       error_nomem(err);
}

static void name_code(void *state, const struct walk *walk, const struct hit *hit,
		      struct site *site)
{
	struct v8 *v8 = state;
	const struct error *failure;

	if (!v8_name_described(v8->sourcemaps, walk, hit, site))
		v8_name_code(v8->sourcemaps, walk, hit, site);
	if (v8->sourcemaps && !v8->warned && (failure = sourcemaps_store_failure(v8->sourcemaps))) {
		survey_warn(v8->survey, failure);
		v8->warned = true;
	}
}

static void describe(void *state, const struct walk *walk, struct site *site)
{
	enum v8_code code;

	(void)state, (void)walk;
	if (!site->name)
		return;
	code = site_runs(site, &js_language) ? V8_FUNCTION
					     : v8_classify_builtin(span_of(site->name));
	if (code == V8_NONE)
		return;
	site->runtime = &v8_runtime;
	site->kind |= code;
	if (code == V8_INTERPRETER)
		site->fate = FATE_INTERPRETED;
}

static enum runtime_step step(void *state, const struct walk *walk, const struct cfi_rule *rule,
			      struct registers *regs, bool interrupted)
{
	const struct raw_frame *frame = &walk->frames->items[walk->frames->count - 1];
	const enum v8_code code = v8_code_of(frame->runtime, frame->kind);
	const struct v8 *v8 = state;

	if (rule || code == V8_NONE || !v8->cpu)
		return RUNTIME_PASSES;
	if ((code == V8_SWITCH && v8_bridge_switch(walk, regs)) ||
	    !v8->cpu->step(walk, code, regs, interrupted))
		return RUNTIME_PASSES;
	return code == V8_PROLOGUE ? RUNTIME_LEFT_BARE : RUNTIME_LEFT;
}

static void count_sample(void *state, struct walk *walk)
{
	const struct raw_frame *frame = walk->frames->items, *end = frame + walk->frames->count;
	struct v8 *v8 = state;

	while (frame < end && v8_code_of(frame->runtime, frame->kind) != V8_FUNCTION)
		frame++;
	if (frame == end)
		return;
	v8->samples++;
	v8->no_table += !!(frame->kind & V8_SITE_NO_TABLE);
	v8->unread += !!(frame->kind & V8_SITE_UNREAD);
}

/* Adds nothing for too few samples to matter. */
static bool add_share(const struct v8 *v8, uint64_t count, struct text *out)
{
	if (!count || count < v8->samples / 200)
		return false;
	text_printf(out, "%.0f%% of the samples in JavaScript have no inlined frames or lines: ",
		    MAX(100.0 * (double)count / (double)v8->samples, 1.0));
	return true;
}

static void explain_no_table(const struct v8 *v8, struct text *out)
{
	if (add_share(v8, v8->no_table, out))
		text_add(out,
			 span_of("this Node keeps none for Maglev's code (24.20 and later do)"));
}

static void explain_unread(const struct v8 *v8, struct text *out)
{
	const char *reason = "what was read from V8's heap failed a check";

	vec_for_each(journal, &v8->described)
		if (v8_unread_reason(*journal))
			reason = v8_unread_reason(*journal);
	if (add_share(v8, v8->unread, out))
		text_add(out, span_of(reason));
}

static void add_note(const struct v8 *v8, const char *key, uint64_t count,
		     void (*explain)(const struct v8 *v8, struct text *out), struct notes *notes)
{
	CLEANUP(text_deinit) struct text text = { 0 };
	char share[16];

	if (!count)
		return;
	explain(v8, &text);
	snprintf(share, sizeof(share), "%.4f", (double)count / (double)v8->samples);
	notes_add(notes, (struct note){ key, text_string(&text), share });
}

static void add_notes(const void *state, struct notes *notes)
{
	const struct v8 *v8 = state;

	add_note(v8, "js_without_tables", v8->no_table, explain_no_table, notes);
	add_note(v8, "js_unread", v8->unread, explain_unread, notes);
}

static void explain_unlisted(const void *state, const struct target *target,
			     const struct source *journal, struct text *out)
{
	const struct v8 *v8 = state;

	if (span_ends(span_of(journal->name), ".v8.journal")) {
		text_printf(out, ": it was gone before perfmap-v8 could read it");
	} else if (was_deoptimised(v8, journal)) {
		text_printf(out, ": optimised before the attach");
	} else if (!target->process->life.from) {
		text_printf(out,
			    ": optimised before the attach, or of a Worker that was just starting");
		if (!v8->survey->by_perfmap_record)
			text_printf(
				out,
				"\n    attach while that code is running, and leave out --no-deopt if you gave it");
	}
}

static void advise(const void *state, const struct walk *walk, struct text *out)
{
	const struct v8 *v8 = state;
	CLEANUP(text_deinit) struct text unread = { 0 };
	const struct error *first;
	size_t maps = v8->sourcemaps ? sourcemaps_problems(v8->sourcemaps, &first) : 0;

	vec_for_each(each, &v8->deoptimisations)
		text_printf(out,
			    "\n  process %d was deoptimised %.1f s after the first sample, "
			    "to name code from before the attach\n"
			    "    for a profile without that warm-up, record again",
			    each->journal->owner.pid,
			    (double)(each->time - walk->survey->first_sample_time) / NS_PER_SECOND);
	explain_unread(v8, &unread);
	if (unread.size)
		text_printf(out, "\n  %s", unread.data);
	if (maps)
		text_printf(out, "\n  %zu source map%s could not be used: %s", maps,
			    maps == 1 ? "" : "s", first->text);
}

const struct runtime v8_runtime = {
	.name = "node",
	.language = &js_language,
	.logging_command = "perfmap-inject",
	.classify = v8_classify,
	.open = open_v8,
	.close = close_v8,
	.take_record = take_record,
	.name_code = name_code,
	.describe = describe,
	.step = step,
	.join = count_sample,
	.add_notes = add_notes,
	.explain_unlisted = explain_unlisted,
	.advise = advise,
};
