#include "perf-scripts/merge/merger.h"

#include "lib/runtime/names.h"

#include <inttypes.h>

#define PROGRESS_STRIDE 4096

bool merger_init(struct merger *merger, bool keep_tiers, struct error *err)
{
	*merger = (struct merger){ .timeline = timeline_new(), .keep_tiers = keep_tiers };
	progress_init(&merger->progress);
	return merger->timeline || error_nomem(err);
}

void merger_deinit(struct merger *merger)
{
	progress_deinit(&merger->progress);
	timeline_free(merger->timeline);
	text_deinit(&merger->name);
}

static void show_reading(const struct input *in, void *progress)
{
	if (!isatty(in->fd))
		progress_bytes(progress, in->name, in->window.end_offset, in->size);
}

bool merger_read(struct merger *merger, struct input *in, bool may_be_empty, struct error *err)
{
	struct line_tally tally;

	in->on_read = show_reading;
	in->context = &merger->progress;
	if (!map_read(in, merger->timeline, &tally, err))
		return may_be_empty && err->code == ENODATA;
	if (!line_tally_is_clean(&tally, in->name, err)) {
		cli_report(err);
		merger->partial = true;
	}
	return true;
}

bool merger_seal(struct merger *merger, struct error *err)
{
	progress_show(&merger->progress, "sorting %" PRIu32 " entries",
		      timeline_count(merger->timeline));
	return timeline_seal(merger->timeline, err);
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
	struct residence survivor;

	for (size_t at = 0, count = 1; timeline_next_survivor(merger->timeline, &at, &survivor);
	     count++) {
		merger_add_line(merger, survivor.code, out);
		if (count % PROGRESS_STRIDE == 0)
			progress_show(&merger->progress, "writing: %zu entries", count);
	}
	/* The map itself may go to the terminal. */
	progress_deinit(&merger->progress);
}
