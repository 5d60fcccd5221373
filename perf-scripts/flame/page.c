/* The JSON is `Embedded` in page/profile.js. */
#include "perf-scripts/flame/page.h"

#include "perf-scripts/flame/json.h"

#include <inttypes.h>

#define PROFILE_MARK "@PROFILE@"

static const unsigned char template[] = {
#include "flame-page.inc"
	0
};

/* Sorted names give the boxes their order. Sorted stacks share the most with their neighbours. */
struct order {
	const struct profile *profile;
	uint32_t *names;
	uint32_t *ranks; /* each name's place in `names` */
	uint32_t *stacks;
};

static void order_deinit(struct order *order)
{
	free(order->names);
	free(order->ranks);
	free(order->stacks);
}

static int compare_names(const void *left, const void *right, void *context)
{
	const struct order *order = context;
	struct span a = strset_get(&order->profile->names, *(const uint32_t *)left);
	struct span b = strset_get(&order->profile->names, *(const uint32_t *)right);
	int difference = memcmp(a.data, b.data, MIN(a.size, b.size));

	return difference ? difference : COMPARE(a.size, b.size);
}

static size_t shared_frames(const uint32_t *a, const uint32_t *b, size_t most)
{
	size_t shared = 0;

	while (shared < most && a[shared] == b[shared])
		shared++;
	return shared;
}

static int compare_stacks(const void *left, const void *right, void *context)
{
	const struct order *order = context;
	size_t a_depth, b_depth;
	const uint32_t *a = profile_frames(order->profile, *(const uint32_t *)left, &a_depth);
	const uint32_t *b = profile_frames(order->profile, *(const uint32_t *)right, &b_depth);
	size_t shared = shared_frames(a, b, MIN(a_depth, b_depth));

	if (shared == MIN(a_depth, b_depth))
		return COMPARE(a_depth, b_depth);
	return COMPARE(order->ranks[a[shared]], order->ranks[b[shared]]);
}

static uint32_t *numbers_below(uint32_t count)
{
	uint32_t *numbers = calloc((size_t)count + 1, sizeof(*numbers));

	for (uint32_t i = 0; numbers && i < count; i++)
		numbers[i] = i;
	return numbers;
}

static bool order_init(struct order *order, const struct profile *profile)
{
	uint32_t names = strset_count(&profile->names), stacks = strset_count(&profile->stacks);

	*order = (struct order){ profile, numbers_below(names), numbers_below(names),
				 numbers_below(stacks) };
	if (!order->names || !order->ranks || !order->stacks)
		return false;
	qsort_r(order->names, names, sizeof(uint32_t), compare_names, order);
	for (uint32_t rank = 0; rank < names; rank++)
		order->ranks[order->names[rank]] = rank;
	qsort_r(order->stacks, stacks, sizeof(uint32_t), compare_stacks, order);
	return true;
}

/* Pages are passed around, so they name the file but not the folders above it. */
static void write_source(FILE *out, const struct source *source)
{
	fputs("{\"name\":", out);
	json_write_string(out, span_of(source->path ? basename(source->path) : ""));
	fputs(",\"unit\":", out);
	json_write_string(out, source->unit.size ? text_span(&source->unit) : span_of("samples"));
	fputs(",\"weight\":", out);
	json_write_string(out, text_span(&source->weight));
	fprintf(out, ",\"skipped\":%" PRIu64 "}", source->skipped);
}

static void write_names(FILE *out, const struct order *order)
{
	const struct strset *names = &order->profile->names;

	for (uint32_t rank = 0; rank < strset_count(names); rank++) {
		fputs(rank ? ",\n" : "\n", out);
		json_write_string(out, strset_get(names, order->names[rank]));
	}
}

static void write_next_number(FILE *out, double number)
{
	putc_unlocked(',', out);
	json_write_number(out, number);
}

static void write_stacks(FILE *out, const struct order *order)
{
	const struct profile *profile = order->profile;
	const uint32_t *previous = NULL;
	size_t previous_depth = 0, depth;

	for (uint32_t i = 0; i < strset_count(&profile->stacks); i++) {
		const uint32_t *frames = profile_frames(profile, order->stacks[i], &depth);
		const struct counts *counts = &profile->counts.items[order->stacks[i]];
		size_t shared = shared_frames(previous, frames, MIN(previous_depth, depth));

		fprintf(out, "%s\n%zu,%zu", i ? "," : "", shared, depth - shared);
		for (size_t at = shared; at < depth; at++)
			write_next_number(out, order->ranks[frames[at]]);
		write_next_number(out, counts->of[SIDE_AFTER]);
		if (profile->compares)
			write_next_number(out, counts->of[SIDE_BEFORE]);
		previous = frames;
		previous_depth = depth;
	}
}

static void write_profile(FILE *out, const struct order *order, const char *title)
{
	const struct profile *profile = order->profile;

	fputs("{\"title\":", out);
	json_write_string(out, span_of(title));
	fputs(",\n\"sources\":[", out);
	write_source(out, &profile->sources[SIDE_AFTER]);
	if (profile->compares) {
		fputc(',', out);
		write_source(out, &profile->sources[SIDE_BEFORE]);
	}
	fprintf(out, "],\n\"stackCount\":%" PRIu32 ",\"frameCount\":%zu,\n\"names\":[",
		strset_count(&profile->stacks), profile->frame_count);
	write_names(out, order);
	fputs("],\n\"stacks\":[", out);
	write_stacks(out, order);
	fputs("]}", out);
}

bool page_write(FILE *out, const struct profile *profile, const char *title, struct error *err)
{
	CLEANUP(order_deinit) struct order order = { 0 };
	const char *head = (const char *)template, *mark = strstr(head, PROFILE_MARK);

	if (!order_init(&order, profile))
		return error_nomem(err);
	fwrite(head, 1, (size_t)(mark - head), out);
	write_profile(out, &order, title);
	fputs(mark + strlen(PROFILE_MARK), out);
	return true;
}
