/* Tells why frames have no names, and what would give them one. */
#include "lib/symbolize/rewriting.h"
#include "lib/symbolize/symbolizer.h"

#include <inttypes.h>

/* Causes below this percentage are not worth a line. */
#define NOTABLE 0.5
/* Unless this percentage of the samples were taken there: that is one frame of a deep stack. */
#define NOTABLE_INNERMOST 2
/* Nor are fewer stacks than this. */
#define FEW_STACKS 5
#define DUMP_SIZE_MAX 65528

struct summary {
	const struct walk *walk;
	const struct survey *survey;
	uint64_t fates[FATE_COUNT];
	uint64_t frames;
	struct text *out;
};

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

static struct summary add_up(const struct symbolizer *self, struct text *out)
{
	struct summary summary = { &self->walk, &self->survey, .out = out };

	vec_for_each(process, &self->survey.processes.all) {
		const struct target *target = (*process)->user;

		for (size_t fate = 0; target && fate < FATE_COUNT; fate++) {
			summary.fates[fate] += target->fates[fate];
			summary.frames += target->fates[fate];
		}
	}
	return summary;
}

double symbolizer_named_percent(const struct symbolizer *self)
{
	const struct summary summary = add_up(self, NULL);

	if (!summary.frames)
		return -1;
	return percent(summary.fates[FATE_NAMED] + summary.fates[FATE_NATIVE], summary.frames);
}

/* The command with which the user records, to put options after. */
static const char *recorder(const struct summary *summary)
{
	return summary->survey->by_perfmap_record ? "perfmap-record" : "perf record";
}

/* Says which processes have frames of this fate, and returns the one that has most. */
static const struct target *add_processes(struct summary *summary, enum fate fate)
{
	const struct target *worst = NULL;
	size_t count = 0;

	vec_for_each(process, &summary->survey->processes.all) {
		const struct target *target = (*process)->user;

		if (!target || !target->fates[fate])
			continue;
		count++;
		if (!worst || target->fates[fate] > worst->fates[fate])
			worst = target;
	}
	if (!worst)
		return NULL;
	text_printf(summary->out, "process %" PRIu32, worst->process->pid);
	if (worst->process->name)
		text_printf(summary->out, " (%s)", worst->process->name);
	if (count > 1)
		text_printf(summary->out, " and %zu more", count - 1);
	return worst;
}

/* A symbol file has the frames that the recording was made for. */
static bool matters_more(const struct binary *a, const struct binary *b)
{
	if (a->is_symbol_file != b->is_symbol_file)
		return a->is_symbol_file;
	return a->unnamed_frames > b->unnamed_frames;
}

static const struct binary *add_files(struct summary *summary, bool found)
{
	const struct binary *worst = NULL;
	size_t count = 0;

	vec_for_each(binary, &summary->walk->binaries->all) {
		if ((*binary)->found != found || !(*binary)->unnamed_frames)
			continue;
		count++;
		if (!worst || matters_more(*binary, worst))
			worst = *binary;
	}
	text_printf(summary->out, "%s", worst ? worst->recorded->path : "a file");
	if (count > 1)
		text_printf(summary->out, " and %zu more", count - 1);
	return worst;
}

static void explain_no_file(struct summary *summary)
{
	struct text *out = summary->out;
	const struct binary *binary;

	text_printf(out, "the binary is missing or has changed: ");
	binary = add_files(summary, false);
	if (!binary)
		return;
	if (binary->is_symbol_file) {
		text_printf(out, "\n    keep a recording's " BUNDLE_SUFFIX " folder beside it");
		return;
	}
	if (binary->recorded->build_id.size)
		text_printf(out, "\n    add the recorded one with perf buildid-cache --add FILE");
	else
		text_printf(
			out, "\n    copy the recorded one to %s/%s", summary->survey->bundle.path,
			bundle_binary((pid_t)binary->recorded->pid, binary->recorded->path).path);
	text_printf(out, ", and resolve the original again");
}

static void explain_no_symbol(struct summary *summary)
{
	const struct binary *binary;

	text_printf(summary->out, "no symbols in ");
	binary = add_files(summary, true);
	/* The vDSO and libraries that were loaded from memory come from no package. */
	if (binary && *binary->recorded->path == '/' &&
	    !span_starts(span_of(binary->recorded->path), "/memfd:"))
		text_printf(summary->out,
			    "\n    for the names of its C functions, install its debug symbols "
			    "(a -dbgsym or -debuginfo package)");
}

static const struct source *journal_of(const struct target *target)
{
	vec_for_each(source, &target->sources)
		if ((*source)->kind == SOURCE_JOURNAL)
			return *source;
	return NULL;
}

/* Without a journal the runtime is unknown, so each one's command is given. */
static void add_logging_command(struct summary *summary, const struct target *target)
{
	const struct source *journal = journal_of(target);
	const struct runtime *known = journal ? journal->runtime : NULL;
	const char *lead = "\n    before you record, run: ";

	if (summary->survey->by_perfmap_record)
		return;
	vec_for_each(each, summary->walk->runtimes) {
		const struct runtime *runtime = each->runtime;

		if (!runtime->logging_command || (known && runtime != known))
			continue;
		text_printf(summary->out, "%s%s %" PRIu32, lead, runtime->logging_command,
			    target->process->pid);
		if (!known && runtime->language)
			text_printf(summary->out, " for %s", runtime->language->name);
		lead = ", or ";
	}
}

static void explain_stopped(struct summary *summary, const struct target *target)
{
	const struct source *journal = journal_of(target);
	const char *reason = journal ? journal->stop_reason : "";

	if (strcmp(reason, "exit") == 0) {
		text_printf(summary->out, ", which ran as it exited");
		return;
	}
	text_printf(summary->out, " after logging stopped");
	if (*reason)
		text_printf(summary->out, " (%s)", reason);
	if (summary->survey->by_perfmap_record && strcmp(reason, "full") == 0)
		text_printf(summary->out,
			    "\n    allow more with: perfmap-record --max-log-size SIZE");
	add_logging_command(summary, target);
}

static void explain_not_listed(struct summary *summary, const struct target *target)
{
	const struct source *journal = journal_of(target);

	if (!journal) {
		text_printf(summary->out, " that its map or jitdump does not list");
		if (!summary->survey->by_perfmap_record)
			text_printf(summary->out,
				    "\n    a journal follows new, moved and interpreted code: "
				    "record with perfmap-record");
		return;
	}
	text_printf(summary->out, " that its journal does not list");
	vec_for_each(each, summary->walk->runtimes)
		if (each->runtime == journal->runtime && each->runtime->explain_unlisted)
			each->runtime->explain_unlisted(each->state, target, journal, summary->out);
}

/* Nothing can be done about the first and last moments of a process that perf saw starting. */
static void explain_jit_code(struct summary *summary, enum fate fate)
{
	const struct target *target;

	text_printf(summary->out, "code of ");
	target = add_processes(summary, fate);
	if (!target)
		return;
	if (fate == FATE_STOPPED) {
		explain_stopped(summary, target);
	} else if (fate == FATE_NOT_LISTED) {
		explain_not_listed(summary, target);
	} else if (fate == FATE_NO_SOURCE) {
		text_printf(summary->out, ", never injected: it has no journal, jitdump or map");
		add_logging_command(summary, target);
	} else {
		text_printf(summary->out, " from before logging began");
		if (!target->process->life.from)
			add_logging_command(summary, target);
	}
}

static void explain(struct summary *summary, enum fate fate)
{
	const struct language *interpreted = summary->walk->totals.interpreted;
	struct text *out = summary->out;

	text_printf(out, "\n  %.1f%% unnamed: ", percent(summary->fates[fate], summary->frames));
	switch (fate) {
	case FATE_NO_SOURCE:
	case FATE_NOT_YET:
	case FATE_STOPPED:
	case FATE_NOT_LISTED:
		explain_jit_code(summary, fate);
		break;
	case FATE_INTERPRETED:
		text_printf(out,
			    "interpreted %s, which only a stack dump tells apart\n"
			    "    record with: %s --call-graph dwarf",
			    interpreted ? interpreted->name : "code", recorder(summary));
		break;
	case FATE_NO_FILE:
		explain_no_file(summary);
		break;
	case FATE_NO_SYMBOL:
		explain_no_symbol(summary);
		break;
	default:
		if (summary->walk->totals.ends[STACK_AS_RECORDED] <
		    summary->walk->totals.samples / 2) {
			text_printf(out, "addresses at which perf recorded no mapping");
			break;
		}
		text_printf(out,
			    "addresses that are no code, from code without frame pointers\n"
			    "    record with: %s --call-graph dwarf",
			    recorder(summary));
	}
}

static void add_stack_ends(struct summary *summary)
{
	const struct walk_totals *totals = &summary->walk->totals;
	uint64_t cut = totals->ends[STACK_DUMP_SHORT], lost = totals->ends[STACK_LOST];
	uint64_t unwound = totals->samples - totals->ends[STACK_AS_RECORDED];
	struct text *out = summary->out;

	if (cut && percent(cut, unwound) >= NOTABLE) {
		text_printf(out,
			    "\n  %" PRIu64 " of %" PRIu64
			    " stacks (%.1f%%) lack their outer frames: "
			    "the stack dump of %" PRIu32 " bytes is too small",
			    cut, unwound, percent(cut, unwound), totals->dump_size);
		if (totals->dump_size < DUMP_SIZE_MAX)
			text_printf(out, "\n    record with: --call-graph dwarf,%" PRIu32,
				    MIN(4 * totals->dump_size, DUMP_SIZE_MAX));
		else
			text_printf(out, ", and perf has no larger one");
	}
	if (lost >= FEW_STACKS && percent(lost, unwound) >= NOTABLE)
		text_printf(
			out,
			"\n  %.1f%% of stacks end early, in code with neither unwind tables nor "
			"a frame pointer",
			percent(lost, unwound));
}

static void add_clock(struct summary *summary)
{
	bool matters = false, guessed = false;

	vec_for_each(source, &summary->walk->sources->all) {
		matters |= (*source)->kind != SOURCE_MAP;
		guessed |= (*source)->kind != SOURCE_MAP && (*source)->timeless;
	}
	if (matters && summary->survey->clock.fit != CLOCK_FIT_EXACT)
		text_printf(summary->out,
			    "\n  wrong clock: the recording's is not the journal's, so %s\n"
			    "    record with: perf record -k mono",
			    guessed ? "code that moved or was replaced has its last name"
				    : "their difference was estimated");
}

static void add_cause(struct summary *summary, enum fate fate)
{
	const struct walk_totals *totals = &summary->walk->totals;
	double frames = percent(summary->fates[fate], summary->frames);
	double samples = percent(totals->innermost[fate], totals->samples);
	bool is_hot = fate <= FATE_NOT_LISTED && totals->innermost[fate] >= FEW_STACKS &&
		      samples >= MAX(NOTABLE_INNERMOST, 2 * frames);

	if (frames >= NOTABLE || is_hot)
		explain(summary, fate);
	if (is_hot)
		text_printf(summary->out, "\n    %.1f%% of the samples were taken in that code",
			    samples);
}

void symbolizer_explain(const struct symbolizer *self, struct text *out)
{
	struct summary summary = add_up(self, out);

	for (enum fate fate = FATE_FIRST_UNNAMED; fate < FATE_COUNT; fate++)
		add_cause(&summary, fate);
	add_stack_ends(&summary);
	add_clock(&summary);
	vec_for_each(each, &self->runtimes)
		if (each->runtime->advise)
			each->runtime->advise(each->state, &self->walk, out);
}

void symbolizer_explain_resolved(const struct symbolizer *self, struct text *out)
{
	struct summary summary = add_up(self, out);

	add_cause(&summary, FATE_NO_FILE);
}
