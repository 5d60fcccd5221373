#include "perf-scripts/merge/merger.h"

#include "lib/cli/message.h"
#include "lib/runtime/names.h"

bool merger_init(struct merger *merger, bool keep_tiers, struct error *err)
{
	*merger = (struct merger){ .timeline = timeline_new(), .keep_tiers = keep_tiers };
	return merger->timeline || error_nomem(err);
}

void merger_deinit(struct merger *merger)
{
	timeline_free(merger->timeline);
	text_deinit(&merger->name);
}

bool merger_read(struct merger *merger, struct input *in, bool may_be_empty, struct error *err)
{
	struct line_tally tally;

	if (!map_read(in, merger->timeline, &tally, err))
		return may_be_empty && err->code == ENODATA;
	if (!line_tally_is_clean(&tally, in->name, err)) {
		cli_report(err);
		merger->partial = true;
	}
	return true;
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

	for (size_t at = 0; timeline_next_survivor(merger->timeline, &at, &survivor);)
		merger_add_line(merger, survivor.code, out);
}
