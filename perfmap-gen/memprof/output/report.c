#include "perfmap-gen/memprof/output/report.h"

#include <inttypes.h>

struct row {
	uint64_t weight;
	uint64_t bytes; /* breaks ties between sites of one name */
	struct span name;
	uint32_t id;
};

struct override {
	uint64_t row; /* see row_key() */
	struct span name;
};

struct report {
	const struct heap *heap;
	const struct labels *labels;
	const struct report_options *options;
	FILE *out;
	VEC(struct row) rows;
	VEC(struct override) overrides; /* sorted */
	struct u64map first_override;	/* by row */
};

static void report_deinit(struct report *report)
{
	vec_deinit(&report->rows);
	vec_deinit(&report->overrides);
	u64map_deinit(&report->first_override);
}

/* Halves are rounded up, as Tarantool's string.format() does and printf() does not. */
static void put_size(const struct report *report, uint64_t bytes)
{
	static const char *const units[] = { "B", "KiB", "MiB", "GiB" };
	uint64_t unit = 1, hundredths;
	size_t i = 0;

	while (report->options->human_readable && bytes / unit >= KIB &&
	       i + 1 < ARRAY_SIZE(units)) {
		unit *= KIB;
		i++;
	}
	hundredths = (bytes % unit * 100 + unit / 2) / unit;
	fprintf(report->out, "%" PRIu64, bytes / unit + hundredths / 100);
	if (bytes % unit)
		fprintf(report->out, ".%02" PRIu64, hundredths % 100);
	fputs(units[i], report->out);
}

static void put_span(const struct report *report, struct span span)
{
	fwrite(span.data, 1, span.size, report->out);
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;
	int by_name;

	if (a->weight != b->weight)
		return COMPARE(b->weight, a->weight);
	by_name = labels_compare(a->name, b->name);
	if (by_name)
		return by_name;
	return a->bytes != b->bytes ? COMPARE(b->bytes, a->bytes) : COMPARE(a->id, b->id);
}

static uint64_t row_key(enum event_kind kind, uint32_t site)
{
	return (uint64_t)kind << SITE_BITS | site;
}

static int compare_overrides(const void *left, const void *right)
{
	const struct override *a = left, *b = right;

	return a->row != b->row ? COMPARE(a->row, b->row) : labels_compare(a->name, b->name);
}

static bool gather_overrides(struct report *report)
{
	struct link link;

	for (size_t at = 0; heap_next_link(report->heap, &at, &link);) {
		struct override override = { row_key(link.kind, link.site),
					     labels_of_site(report->labels, link.owner) };

		if (!vec_push(&report->overrides, override))
			return false;
	}
	vec_sort(&report->overrides, compare_overrides);
	for (size_t i = report->overrides.count; i--;)
		if (!u64map_set(&report->first_override, report->overrides.items[i].row, i))
			return false;
	return true;
}

static void put_overrides(const struct report *report, uint64_t row)
{
	const uint64_t *first = u64map_find(&report->first_override, row);

	if (!first)
		return;
	fputs("\tOverrides:\n", report->out);
	for (size_t i = *first; i < report->overrides.count; i++) {
		if (report->overrides.items[i].row != row)
			break;
		fputs("\t\t", report->out);
		put_span(report, report->overrides.items[i].name);
		fputc('\n', report->out);
	}
	fputc('\n', report->out);
}

static void put_activity(const struct report *report, enum event_kind kind, const struct row *row)
{
	const struct activity *activity = &report->heap->accounts.items[row->id].by_kind[kind - 1];

	put_span(report, row->name);
	fprintf(report->out, ": %" PRIu64 " events\t+", activity->events);
	put_size(report, activity->obtained);
	fputs("\t-", report->out);
	put_size(report, activity->released);
	fputc('\n', report->out);
	put_overrides(report, row_key(kind, row->id));
}

static bool put_section(struct report *report, const char *title, enum event_kind kind)
{
	report->rows.count = 0;
	for (uint32_t site = 0; site < report->heap->accounts.count; site++) {
		const struct activity *activity =
			&report->heap->accounts.items[site].by_kind[kind - 1];
		struct row row = { activity->events, activity->obtained + activity->released,
				   labels_of_site(report->labels, site), site };

		if (row.weight && !vec_push(&report->rows, row))
			return false;
	}
	vec_sort(&report->rows, compare_rows);
	fprintf(report->out, "%s\n", title);
	vec_for_each(row, &report->rows)
		put_activity(report, kind, row);
	fputc('\n', report->out);
	return true;
}

static void put_holder(const struct report *report, struct span name, const struct account *total)
{
	put_span(report, name);
	fputs(" holds ", report->out);
	put_size(report, total->live_bytes);
	fprintf(report->out, ": %" PRIu64 " allocs, %" PRIu64 " frees\n", total->blocks,
		total->blocks - total->live_blocks);
}

/* Unlike the other sections, this one has one row for all the sites of a name. */
static bool put_summary(struct report *report)
{
	uint32_t count = strset_count(&report->labels->all);
	AUTO_FREE struct account *totals = calloc((size_t)count + 1, sizeof(*totals));

	if (!totals)
		return false;
	for (uint32_t site = 0; site < report->heap->accounts.count; site++) {
		const struct account *account = &report->heap->accounts.items[site];
		struct account *total = &totals[report->labels->by_site.items[site]];

		total->blocks += account->blocks;
		total->live_blocks += account->live_blocks;
		total->live_bytes += account->live_bytes;
	}
	report->rows.count = 0;
	for (uint32_t id = 0; id < count; id++) {
		struct row row = { totals[id].live_bytes, 0, strset_get(&report->labels->all, id),
				   id };

		if (row.weight && !vec_push(&report->rows, row))
			return false;
	}
	vec_sort(&report->rows, compare_rows);
	fputs("HEAP SUMMARY:\n", report->out);
	vec_for_each(row, &report->rows)
		put_holder(report, row->name, &totals[row->id]);
	fputc('\n', report->out);
	return true;
}

/* For Lua's lexer a line ends with LF, CR, or a pair of the two in either order. */
static struct span cut_source_line(struct span *source)
{
	struct span line = { source->data, 0 };

	while (line.size < source->size && line.data[line.size] != '\n' &&
	       line.data[line.size] != '\r')
		line.size++;
	span_advance(source, line.size);
	if (source->size && !span_skip(source, "\r\n") && !span_skip(source, "\n\r"))
		span_advance(source, 1);
	return line;
}

static bool put_aliases(const struct report *report, const struct strset *chunks)
{
	CLEANUP(text_deinit) struct text line = { 0 };

	if (report->labels->aliases.count)
		fputs("ALIASES:\n", report->out);
	for (uint32_t chunk = 0; chunk < strset_count(chunks); chunk++) {
		const uint64_t *alias = u64map_find(&report->labels->aliases, chunk);
		struct span source = strset_get(chunks, chunk);

		if (!alias)
			continue;
		fprintf(report->out, ALIAS_FORMAT ":\n", *alias);
		for (size_t number = 1; source.size; number++) {
			text_truncate(&line, 0);
			text_printf(&line, "%zu\t| ", number);
			labels_add_foreign(report->labels, &line, cut_source_line(&source));
			text_add(&line, span_of("\n"));
			put_span(report, text_span(&line));
		}
		fputs("\n\n", report->out);
	}
	return !line.failed;
}

static bool put_events(struct report *report)
{
	return gather_overrides(report) && put_section(report, "ALLOCATIONS", EVENT_ALLOC) &&
	       put_section(report, "REALLOCATIONS", EVENT_REALLOC) &&
	       put_section(report, "DEALLOCATIONS", EVENT_FREE);
}

bool report_write(const struct profile *profile, const struct labels *labels,
		  const struct report_options *options, FILE *out, struct error *err)
{
	CLEANUP(report_deinit)
	struct report report = { &profile->heap, labels, options, .out = out };

	return ((options->leak_only || put_events(&report)) && put_summary(&report) &&
		put_aliases(&report, &profile->symtab.chunks)) ||
	       error_nomem(err);
}
