/* The JSON is `Embedded` in page/model/profile.js. */
#include "perf-scripts/flame/page.h"

#include "perf-scripts/flame/json.h"
#include "perf-scripts/flame/timeline.h"

#include <inttypes.h>

#define PROFILE_MARK "@PROFILE@"

static const unsigned char template[] = {
#include "flame-page.inc"
	0
};

/* Pages are passed around, so they name the file but not the folders above it. */
static struct span last_name(const char *path)
{
	struct span rest = span_of(path), name = rest;

	while (rest.size)
		name = span_cut(&rest, '/');
	return name;
}

static void write_source(FILE *out, const struct order *order, enum side side)
{
	const struct flame *flame = order->flame;
	const struct source *source = &flame->sources[side];
	const struct span unit = text_span(&source->unit);

	fputs("{\"name\":", out);
	json_write_string(out, last_name(source->path ? source->path : ""));
	fprintf(out, ",\"more\":%zu,\"partial\":%s,\"unit\":", source->more_paths,
		source->is_partial ? "true" : "false");
	json_write_string(out, unit);
	fputs(",\"weight\":", out);
	json_write_string(out, text_span(&source->weight));
	fputs(",\"grain\":", out);
	json_write_number(out, span_is(unit, "samples") ? 1 : source->grain);
	fprintf(out, ",\"skipped\":%" PRIu64 ",\"counts\":[", source->skipped);
	for (uint32_t rank = 0; rank < strset_count(&flame->stacks); rank++)
		json_write_item(out, !rank, flame->counts.items[order->stacks[rank]].of[side]);
	fputs("]}", out);
}

static void write_names(FILE *out, const struct order *order)
{
	const struct flame *flame = order->flame;

	fprintf(out, ",\n\"moved\":%" PRIu32 ",\"names\":[",
		strset_count(&flame->names) - order->name_count);
	for (uint32_t rank = 0; rank < order->name_count; rank++) {
		fputs(rank ? ",\n" : "\n", out);
		json_write_string(out, strset_get(&flame->names, order->names[rank]));
	}
	fputs("],\n\"dependencies\":[", out);
	for (uint32_t rank = 0; rank < order->name_count; rank++)
		json_write_item(out, !rank, flame->is_dependency.items[order->names[rank]]);
	fputs("],\n\"sites\":[", out);
	for (uint32_t id = 0; id < strset_count(&flame->sites); id++) {
		json_write_item(out, !id, order->name_ranks[flame_site(flame, id)->name]);
		json_write_item(out, false, flame_site(flame, id)->line);
	}
	fputc(']', out);
}

static bool has_dependency(const struct flame *flame)
{
	vec_for_each(is_dependency, &flame->is_dependency)
		if (*is_dependency)
			return true;
	return false;
}

static bool write_trees(FILE *out, const struct order *order)
{
	const struct flame *flame = order->flame;
	const size_t last = strset_count(&flame->sites) ? TREE_LINES
			    : flame->has_script		? VIEW_APP
							: VIEW_ALL;

	fprintf(out, ",\n\"stackCount\":%" PRIu32 ",\"trees\":{", strset_count(&flame->stacks));
	for (size_t tree = 0; tree <= last; tree++) {
		if (tree == VIEW_APP && !has_dependency(flame))
			continue;
		fprintf(out, "%s\"%s\":", tree ? ",\n" : "",
			tree == TREE_LINES ? "lines" : view_names[tree]);
		if (!tree_write(out, order, tree))
			return false;
	}
	fputc('}', out);
	return true;
}

static bool write_profile(FILE *out, const struct page *page, const struct order *order)
{
	fputs("{\"title\":", out);
	json_write_string(out, span_of(page->title));
	fprintf(out, ",\"opens\":\"%s\",\n\"sources\":[", view_names[page->opens]);
	write_source(out, order, SIDE_AFTER);
	if (page->flame->compares) {
		fputs(",\n", out);
		write_source(out, order, SIDE_BEFORE);
	}
	fputc(']', out);
	write_names(out, order);
	if (!write_trees(out, order))
		return false;
	fputs(",\n\"listings\":[", out);
	if (page->listings && !listings_write(out, page->listings, page->recording, order))
		return false;
	fputs("],\n\"recording\":", out);
	if (!page->recording)
		fputs("null", out);
	else if (!timeline_write(out, page->recording, order))
		return false;
	fputc('}', out);
	return true;
}

bool page_write(FILE *out, const struct page *page, struct error *err)
{
	CLEANUP(order_deinit) struct order order = { 0 };
	const char *head = (const char *)template, *mark = strstr(head, PROFILE_MARK);

	if (!order_init(&order, page->flame))
		return error_nomem(err);
	fwrite(head, 1, (size_t)(mark - head), out);
	if (!write_profile(out, page, &order))
		return error_nomem(err);
	fputs(mark + strlen(PROFILE_MARK), out);
	return true;
}
