#include "perf-scripts/merge/merger.h"

#include "lib/symbolize/names.h"

#define PROGRESS_STRIDE 4096

void merger_init(struct merger *merger, bool keep_tiers)
{
	*merger = (struct merger){ .keep_tiers = keep_tiers };
	progress_init(&merger->progress);
}

void merger_deinit(struct merger *merger)
{
	progress_deinit(&merger->progress);
	entries_deinit(&merger->entries);
	text_deinit(&merger->name);
}

static void show_reading(const struct input *in, void *progress)
{
	if (!isatty(in->fd))
		progress_bytes(progress, in->name, in->window.end_offset, in->size);
}

static bool take_entry(void *entries, const struct code *code, struct error *err)
{
	return entries_add(entries, code) || error_nomem(err);
}

bool merger_read(struct merger *merger, struct input *in, bool may_be_empty, struct error *err)
{
	struct line_tally tally;

	in->on_read = show_reading;
	in->context = &merger->progress;
	if (!map_scan(in, take_entry, &merger->entries, &tally, err))
		return may_be_empty && err->code == ENODATA;
	if (!line_tally_is_clean(&tally, in->name, err)) {
		cli_report(err);
		merger->partial = true;
	}
	return true;
}

bool merger_seal(struct merger *merger, struct error *err)
{
	progress_show(&merger->progress, "sorting %zu entries", merger->entries.all.count);
	return entries_seal(&merger->entries) || error_nomem(err);
}

void merger_add_line(struct merger *merger, const struct code *code, struct text *out)
{
	text_truncate(&merger->name, 0);
	name_fold(&merger->name, code->name, merger->keep_tiers);
	out->failed |= merger->name.failed;
	map_add_line(out, code->start, code->size, text_span(&merger->name));
}

void merger_add_lines(struct merger *merger, struct text *out)
{
	for (size_t place = 0, number; place < merger->entries.survivors.count;) {
		struct code code = entries_survivor(&merger->entries, place, &number);

		merger_add_line(merger, &code, out);
		if (++place % PROGRESS_STRIDE == 0)
			progress_show(&merger->progress, "writing: %zu entries", place);
	}
	/* The map itself may go to the terminal. */
	progress_deinit(&merger->progress);
}
