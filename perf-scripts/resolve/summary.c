#include "perf-scripts/resolve/summary.h"

#include "lib/base/clock.h"
#include "lib/sourcemap/sourcemap.h"
#include "perf-scripts/resolve/lua.h"

#include <inttypes.h>

/* Causes below this percentage are not worth a line. */
#define NOTABLE 0.5
/* Unless this percentage of the samples were taken there: that is one frame of a deep stack. */
#define NOTABLE_INNERMOST 2
/* Nor are fewer stacks than this. */
#define FEW_STACKS 5
/* perf report and perf script cut stacks here, unless they are told otherwise. */
#define PERF_MAX_STACK 127
#define DUMP_SIZE_MAX 65528

struct summary {
	const struct resolver *resolver;
	uint64_t fates[FATE_COUNT];
	uint64_t frames;
	struct text out;
};

static double percent(uint64_t part, uint64_t whole)
{
	return whole ? 100.0 * (double)part / (double)whole : 0;
}

static void add_up(struct summary *summary)
{
	vec_for_each(process, &summary->resolver->processes.all) {
		const struct target *target = (*process)->user;

		for (size_t fate = 0; target && fate < FATE_COUNT; fate++) {
			summary->fates[fate] += target->fates[fate];
			summary->frames += target->fates[fate];
		}
	}
}

static void add_headline(struct summary *summary, const char *name)
{
	const uint64_t *fates = summary->fates;
	uint64_t samples = summary->resolver->totals.samples, named = 0;

	for (size_t fate = 0; fate < FATE_FIRST_UNNAMED; fate++)
		named += fates[fate];
	text_printf(&summary->out, "%s: %" PRIu64 " sample%s", name, samples,
		    samples == 1 ? "" : "s");
	if (!summary->frames) {
		text_printf(&summary->out, "%s", samples ? ", with no user frames" : "");
		return;
	}
	/* Rounded down, so that 100.0% means all. */
	text_printf(&summary->out, ", %.1f%% of frames named",
		    (double)(uint64_t)(10 * percent(named, summary->frames)) / 10);
	if (fates[FATE_JS] && fates[FATE_LUA])
		text_printf(&summary->out, " (%.0f%% JS, %.0f%% Lua)",
			    percent(fates[FATE_JS], summary->frames),
			    percent(fates[FATE_LUA], summary->frames));
	else if (fates[FATE_JS] || fates[FATE_LUA])
		text_printf(&summary->out, " (%.0f%% %s)",
			    percent(fates[FATE_JS] + fates[FATE_LUA], summary->frames),
			    fates[FATE_JS] ? "JS" : "Lua");
}

/* Says which processes have frames of this fate, and returns the one that has most. */
static const struct target *add_processes(struct summary *summary, enum fate fate)
{
	const struct target *worst = NULL;
	size_t count = 0;

	vec_for_each(process, &summary->resolver->processes.all) {
		const struct target *target = (*process)->user;

		if (!target || !target->fates[fate])
			continue;
		count++;
		if (!worst || target->fates[fate] > worst->fates[fate])
			worst = target;
	}
	if (!worst)
		return NULL;
	text_printf(&summary->out, "process %" PRIu32, worst->process->pid);
	if (worst->process->name)
		text_printf(&summary->out, " (%s)", worst->process->name);
	if (count > 1)
		text_printf(&summary->out, " and %zu more", count - 1);
	return worst;
}

static const struct binary *add_files(struct summary *summary, bool found)
{
	const struct binary *worst = NULL;
	size_t count = 0;

	vec_for_each(binary, &summary->resolver->binaries.all) {
		if ((*binary)->found != found || !(*binary)->unnamed_frames)
			continue;
		count++;
		if (!worst || (*binary)->unnamed_frames > worst->unnamed_frames)
			worst = *binary;
	}
	text_printf(&summary->out, "%s", worst ? worst->recorded->path : "a file");
	if (count > 1)
		text_printf(&summary->out, " and %zu more", count - 1);
	return worst;
}

static void explain_no_file(struct summary *summary)
{
	struct text *out = &summary->out;
	const struct binary *binary;

	text_printf(out, "the binary is missing or has changed: ");
	binary = add_files(summary, false);
	if (!binary)
		return;
	if (binary->recorded->build_id.size)
		text_printf(out, "\n    add the recorded one with perf buildid-cache --add FILE");
	else
		text_printf(out, "\n    copy the recorded one to %s/binaries/%" PRIu32 "%s",
			    summary->resolver->folder, binary->recorded->pid,
			    binary->recorded->path);
	text_printf(out, ", and resolve the original again");
}

static void explain_no_symbol(struct summary *summary)
{
	const struct binary *binary;

	text_printf(&summary->out, "no symbols in ");
	binary = add_files(summary, true);
	/* The vDSO and libraries that were loaded from memory come from no package. */
	if (binary && *binary->recorded->path == '/' &&
	    !span_starts(span_of(binary->recorded->path), "/memfd:"))
		text_printf(&summary->out,
			    "\n    install its debug symbols (a -dbgsym or -debuginfo package)");
}

static const struct source *journal_of(const struct target *target)
{
	vec_for_each(source, &target->sources)
		if ((*source)->kind == SOURCE_JOURNAL)
			return *source;
	return NULL;
}

static void add_logging_command(struct summary *summary, const struct target *target)
{
	const struct source *journal = journal_of(target);
	uint32_t pid = target->process->pid;
	struct text *out = &summary->out;

	text_printf(out, "\n    before you record, run: ");
	if (journal && strcmp(journal->owner.runtime, "luajit") == 0)
		text_printf(out, "perfmap-luajit --follow %" PRIu32, pid);
	else
		text_printf(out, "perfmap-inject %" PRIu32, pid);
	if (!journal)
		text_printf(out, " (LuaJIT: perfmap-luajit --follow %" PRIu32 ")", pid);
}

static void explain_stopped(struct summary *summary, const struct target *target)
{
	const struct source *journal = journal_of(target);
	const char *reason = journal ? journal->stop_reason : "";

	if (strcmp(reason, "exit") == 0) {
		text_printf(&summary->out, ", which ran as it exited");
		return;
	}
	text_printf(&summary->out, " after logging stopped");
	if (*reason)
		text_printf(&summary->out, " (%s)", reason);
	add_logging_command(summary, target);
}

static void explain_not_listed(struct summary *summary, const struct target *target)
{
	const struct source *journal = journal_of(target);

	if (!journal) {
		text_printf(&summary->out,
			    " that its map or jitdump does not list\n"
			    "    a journal follows new, moved and interpreted code: record with "
			    "perfmap-record");
		return;
	}
	text_printf(&summary->out, " that its journal does not list");
	if (journal->deoptimised)
		text_printf(&summary->out, ": optimised before the attach");
	else if (!target->process->life.from && strcmp(journal->owner.runtime, "node") == 0)
		text_printf(&summary->out,
			    ": optimised before the attach, or of a Worker that was just starting\n"
			    "    attach while that code is running, and leave out --no-deopt");
}

/* Nothing can be done about the first and last moments of a process that perf saw starting. */
static void explain_jit_code(struct summary *summary, enum fate fate)
{
	const struct target *target;

	text_printf(&summary->out, "code of ");
	target = add_processes(summary, fate);
	if (!target)
		return;
	if (fate == FATE_STOPPED) {
		explain_stopped(summary, target);
	} else if (fate == FATE_NOT_LISTED) {
		explain_not_listed(summary, target);
	} else if (fate == FATE_NO_SOURCE) {
		text_printf(&summary->out, ", never injected: it has no journal, jitdump or map");
		add_logging_command(summary, target);
	} else {
		text_printf(&summary->out, " from before logging began");
		if (!target->process->life.from)
			add_logging_command(summary, target);
	}
}

static void explain(struct summary *summary, enum fate fate)
{
	struct text *out = &summary->out;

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
			    "interpreted JS, which only a stack dump tells apart\n"
			    "    record with: perf record --call-graph dwarf");
		break;
	case FATE_NO_FILE:
		explain_no_file(summary);
		break;
	case FATE_NO_SYMBOL:
		explain_no_symbol(summary);
		break;
	default:
		text_printf(out,
			    "addresses that are no code, from code without frame pointers\n"
			    "    record with: perf record --call-graph dwarf");
	}
}

static void add_stack_ends(struct summary *summary)
{
	const struct totals *totals = &summary->resolver->totals;
	uint64_t cut = totals->ends[STACK_DUMP_SHORT], lost = totals->ends[STACK_LOST];
	uint64_t unwound = totals->ends[STACK_WHOLE] + cut + lost;
	struct text *out = &summary->out;

	if (cut) {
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
	if (totals->too_deep)
		text_printf(out, "\n  %" PRIu64 " stacks have more frames than a record can hold",
			    totals->too_deep);
}

static bool has_map_of_lua(const struct resolver *resolver)
{
	vec_for_each(source, &resolver->sources)
		if ((*source)->kind == SOURCE_MAP && (*source)->has_lua)
			return true;
	return false;
}

static void add_lua_callers(struct summary *summary)
{
	const struct totals *totals = &summary->resolver->totals;
	const uint64_t lost = has_map_of_lua(summary->resolver) ? totals->ends[STACK_LOST] : 0;

	if (lost + totals->strayed < FEW_STACKS ||
	    percent(lost + totals->strayed, totals->samples) < NOTABLE)
		return;
	text_printf(&summary->out,
		    "\n  %s\n    for whole stacks: perfmap-record --call-graph dwarf",
		    lost ? "a map does not tell how to unwind LuaJIT"
			 : "call chains end at LuaJIT, which keeps no frame pointer");
}

static void add_clock(struct summary *summary)
{
	const struct resolver *resolver = summary->resolver;
	bool matters = false, guessed = false;

	vec_for_each(source, &resolver->sources) {
		matters |= (*source)->kind != SOURCE_MAP;
		guessed |= (*source)->kind != SOURCE_MAP && (*source)->timeless;
	}
	if (matters && resolver->clock.fit != CLOCK_FIT_EXACT)
		text_printf(&summary->out,
			    "\n  wrong clock: the recording's is not the journal's, so %s\n"
			    "    record with: perf record -k mono",
			    guessed ? "code that moved or was replaced has its last name"
				    : "their difference was estimated");
}

static void add_deoptimisations(struct summary *summary)
{
	const struct resolver *resolver = summary->resolver;

	vec_for_each(source, &resolver->sources)
		if ((*source)->deoptimised)
			text_printf(&summary->out,
				    "\n  process %d was deoptimised %.1f s after the first sample, "
				    "to name code from before the attach\n"
				    "    for a profile without that warm-up, record again",
				    (*source)->owner.pid,
				    (double)((*source)->deoptimised - resolver->first_sample_time) /
					    NS_PER_SECOND);
}

static void add_troubles(struct summary *summary)
{
	const struct resolver *resolver = summary->resolver;
	const struct error *first;
	size_t maps = resolver->catalog.sourcemaps
			      ? sourcemaps_problems(resolver->catalog.sourcemaps, &first)
			      : 0;

	if (maps)
		text_printf(&summary->out, "\n  %zu source map%s could not be used: %s", maps,
			    maps == 1 ? "" : "s", first->text);
	if (resolver->totals.lost)
		text_printf(&summary->out,
			    "\n  the kernel dropped %" PRIu64
			    " records, since perf fell behind\n"
			    "    record with a lower rate (-F 99) or larger buffers (-m 8M)",
			    resolver->totals.lost);
	if (resolver->totals.damaged_samples)
		text_printf(&summary->out, "\n  %" PRIu64 " damaged samples were left out",
			    resolver->totals.damaged_samples);
}

static void add_next_command(struct summary *summary, const struct destination *destination)
{
	size_t deepest = summary->resolver->totals.deepest;
	struct text *out = &summary->out;

	if (destination->is_stream) {
		if (deepest > PERF_MAX_STACK)
			text_printf(out, "\n  for whole stacks, give perf: --max-stack %zu",
				    deepest);
		return;
	}
	if (!summary->resolver->totals.samples) {
		text_printf(out,
			    "\n  an idle process gives none: record for longer, or see where it "
			    "waits with perfmap-record --off-cpu");
		return;
	}
	text_printf(out, "\n  next: perf report");
	if (strcmp(destination->path, "perf.data") != 0) {
		text_printf(out, " -i ");
		text_add_shell_word(out, destination->path);
	}
	if (deepest > PERF_MAX_STACK)
		text_printf(out, " --max-stack %zu", deepest);
}

static void add_cause(struct summary *summary, enum fate fate)
{
	const struct totals *totals = &summary->resolver->totals;
	double frames = percent(summary->fates[fate], summary->frames);
	double samples = percent(totals->innermost[fate], totals->samples);
	bool is_hot = fate <= FATE_NOT_LISTED && totals->innermost[fate] >= FEW_STACKS &&
		      samples >= MAX(NOTABLE_INNERMOST, 2 * frames);

	if (frames >= NOTABLE || is_hot)
		explain(summary, fate);
	if (is_hot)
		text_printf(&summary->out, "\n    %.1f%% of the samples were taken in that code",
			    samples);
}

static void add_causes(struct summary *summary)
{
	for (enum fate fate = FATE_FIRST_UNNAMED; fate < FATE_COUNT; fate++)
		add_cause(summary, fate);
	add_stack_ends(summary);
	add_lua_callers(summary);
	add_clock(summary);
	add_deoptimisations(summary);
	lua_summarise(summary->resolver->lua, &summary->out);
	add_troubles(summary);
}

void summary_print(const struct resolver *resolver, const struct destination *destination)
{
	struct summary summary = { .resolver = resolver };

	add_up(&summary);
	add_headline(&summary, destination->output.name == destination->staging
				       ? destination->path
				       : destination->output.name);
	if (resolver->was_resolved && !resolver->has_new_names)
		text_printf(
			&summary.out,
			"\n  it was resolved already; to start over, give -i the .raw original");
	else
		add_causes(&summary);
	add_next_command(&summary, destination);
	cli_say("%s", text_string(&summary.out));
	text_deinit(&summary.out);
}
