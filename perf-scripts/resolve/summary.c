#include "perf-scripts/resolve/summary.h"

#include <inttypes.h>

#define GENTLE_RATE 99

static void add_headline(struct text *out, const struct resolve_input *input, uint64_t samples,
			 const char *name)
{
	const double named = symbolizer_named_percent(input->symbolizer);

	text_printf(out, "%s: %" PRIu64 " sample%s", name, samples, samples == 1 ? "" : "s");
	/* Rounded down, so that 100.0% means all. */
	if (named >= 0)
		text_printf(out, ", %.1f%% of frames named", (double)(uint64_t)(10 * named) / 10);
	else if (samples)
		text_printf(out, ", with no user frames");
}

static bool is_frequent(const struct resolve_input *input)
{
	const struct perf_event_attr *attr =
		&perf_reader_meta(input->reader)->events.items[0]->attr;

	return attr->freq && attr->sample_freq > GENTLE_RATE;
}

static void add_troubles(struct text *out, const struct resolve_input *input,
			 const struct rewrite_totals *totals)
{
	if (totals->too_deep)
		text_printf(out, "\n  %" PRIu64 " stacks have more frames than a record can hold",
			    totals->too_deep);
	if (input->lost)
		text_printf(out,
			    "\n  the kernel dropped %" PRIu64
			    " records, since perf fell behind\n"
			    "    record with %slarger buffers (-m)",
			    input->lost, is_frequent(input) ? "a lower rate (-F 99) or " : "");
	if (totals->damaged_samples)
		text_printf(out, "\n  %" PRIu64 " damaged samples were left out",
			    totals->damaged_samples);
}

static void explain_emptiness(struct text *out, const struct resolve_input *input,
			      const struct rewrite_totals *totals)
{
	const struct perf_meta *meta = perf_reader_meta(input->reader);
	bool is_off_cpu = false;

	vec_for_each(event, &meta->events)
		is_off_cpu |= (*event)->attr.context_switch;
	if (totals->outside_time)
		text_printf(out, "\n  none lies within --time");
	else if (is_off_cpu)
		text_printf(out, "\n  no thread began a wait: each ran, or was asleep, throughout");
	else
		text_printf(out,
			    "\n  an idle process gives none: record for longer, or see where it "
			    "waits with perfmap-record --off-cpu");
}

/* perf cuts stacks at its default depth, and from 7.2 on asks addr2line about every frame. */
static void add_next_command(struct text *out, size_t deepest,
			     const struct destination *destination)
{
	if (destination->is_stream) {
		if (deepest > PERF_MAX_STACK_DEPTH)
			text_printf(out, "\n  for whole stacks, give perf: --max-stack %zu",
				    deepest);
		return;
	}
	text_printf(out, "\n  next: perf report");
	if (strcmp(destination->path, "perf.data") != 0) {
		text_printf(out, " -i ");
		text_add_shell_word(out, destination->path);
	}
	if (deepest > PERF_MAX_STACK_DEPTH)
		text_printf(out, " --max-stack %zu", deepest);
	if (deepest)
		text_printf(out, " --no-inline");
}

void summary_print(const struct resolve_input *input, const struct rewrite_totals *totals,
		   const struct destination *destination)
{
	CLEANUP(text_deinit) struct text out = { 0 };

	add_headline(&out, input, totals->samples,
		     destination->output.name == destination->staging ? destination->path
								      : destination->output.name);
	if (symbolizer_survey(input->symbolizer)->was_resolved &&
	    !symbolizer_adds_names(input->symbolizer)) {
		symbolizer_explain_resolved(input->symbolizer, &out);
		if (destination->in_place && resolve_input_is_final(input))
			text_printf(
				&out,
				"\n  it was resolved already; to start over, give -i the .raw original");
	} else {
		symbolizer_explain(input->symbolizer, &out);
		add_troubles(&out, input, totals);
	}
	if (totals->samples || destination->is_stream)
		add_next_command(&out, totals->deepest, destination);
	else
		explain_emptiness(&out, input, totals);
	cli_say("%s", text_string(&out));
}
