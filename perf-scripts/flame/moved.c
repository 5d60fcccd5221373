#include "perf-scripts/flame/moved.h"

/* A name that ends in ":LINE" or ":LINE:COLUMN". */
struct placed {
	uint32_t name;
	uint8_t sides; /* a bit for each profile that has it */
	struct span title, file;
	int64_t line, column;
};

/* The names of one file, sorted so that those with the same title are neighbours. */
struct file_names {
	struct placed *items;
	size_t count;
};

/* Beyond this many names with one title in one file, as in a bundle, only the unique are paired. */
#define MOST_NAMESAKES 1000

static bool take_number(struct span *text, int64_t *number)
{
	const char *colon = memrchr(text->data, ':', text->size);

	if (!colon || !span_to_i64(span_between(colon + 1, text->data + text->size), number) ||
	    *number < 0 || *number > UINT32_MAX)
		return false;
	*text = span_between(text->data, colon);
	return true;
}

/* Other profilers write "TITLE (FILE:LINE)". The file need only be cut alike in all its names. */
static bool parse_place(struct span text, struct placed *out)
{
	const char *space;

	if (span_ends(text, ")"))
		text.size--;
	if (!take_number(&text, &out->column))
		return false;
	if (!take_number(&text, &out->line)) {
		out->line = out->column;
		out->column = 0;
	}
	space = memrchr(text.data, ' ', text.size);
	if (!space && span_starts(text, "Lua:"))
		space = text.data + strlen("Lua:") - 1;
	out->title = span_between(text.data, space ? space : text.data);
	out->file = span_between(space ? space + 1 : text.data, text.data + text.size);
	return true;
}

static int compare_spans(struct span a, struct span b)
{
	return a.size != b.size ? COMPARE(a.size, b.size) : memcmp(a.data, b.data, a.size);
}

static int compare_places(const void *left, const void *right)
{
	const struct placed *a = left, *b = right;
	int order = compare_spans(a->file, b->file);

	if (!order)
		order = compare_spans(a->title, b->title);
	if (!order)
		order = COMPARE(a->line, b->line);
	return order ? order : COMPARE(a->column, b->column);
}

static bool is_on(const struct placed *name, enum side side)
{
	return name->sides & 1 << side;
}

static bool is_only_on(const struct placed *name, enum side side)
{
	return name->sides == 1 << side;
}

static bool is_anonymous(const struct placed *name)
{
	return !name->title.size || span_is(name->title, "Lua") ||
	       span_ends(name->title, "<anonymous>");
}

static size_t end_of_namesakes(struct file_names file, size_t first)
{
	size_t end = first;

	while (end < file.count && span_equal(file.items[end].title, file.items[first].title))
		end++;
	return end;
}

/* The one name on that side, or NULL if there are more or none. */
static const struct placed *only_on(const struct placed *first, const struct placed *end,
				    enum side side)
{
	const struct placed *found = NULL;

	for (const struct placed *name = first; name < end; name++) {
		if (is_on(name, side) && found)
			return NULL;
		if (is_on(name, side))
			found = name;
	}
	return found;
}

/* A function that is known to be the same in both profiles, and how far it moved. */
struct anchor {
	int64_t line, shift;
};

/* How far the closest anchors above and below the line moved. */
static void nearest_shifts(const struct anchor *anchors, size_t count, int64_t line,
			   int64_t shifts[2])
{
	const struct anchor *above = NULL, *below = NULL;

	for (const struct anchor *anchor = anchors; anchor < anchors + count; anchor++) {
		if (anchor->line <= line && (!above || anchor->line > above->line))
			above = anchor;
		if (anchor->line > line && (!below || anchor->line < below->line))
			below = anchor;
	}
	shifts[0] = above ? above->shift : below ? below->shift : 0;
	shifts[1] = below ? below->shift : shifts[0];
}

/* Among namesakes, a function has moved as its neighbours did, if exactly one name fits that. */
static void pair_by_shift(const struct placed *first, const struct placed *end,
			  const struct anchor *anchors, size_t anchor_count, uint32_t *successors)
{
	for (const struct placed *before = first; before < end; before++) {
		const struct placed *found = NULL;
		size_t fits = 0;
		int64_t shifts[2];

		if (!is_only_on(before, SIDE_BEFORE))
			continue;
		nearest_shifts(anchors, anchor_count, before->line, shifts);
		for (const struct placed *after = first; after < end; after++) {
			int64_t shift = after->line - before->line;

			if (is_only_on(after, SIDE_AFTER) && after->column == before->column &&
			    (shift == shifts[0] || shift == shifts[1])) {
				found = after;
				fits++;
			}
		}
		if (fits == 1)
			successors[before->name] = found->name;
	}
}

static bool pair_in_file(struct file_names file, uint32_t *successors)
{
	AUTO_FREE VEC(struct anchor) anchors = { 0 };
	struct placed *names = file.items;

	for (size_t first = 0, end; first < file.count; first = end) {
		const struct placed *before, *after;

		end = end_of_namesakes(file, first);
		before = only_on(names + first, names + end, SIDE_BEFORE);
		after = only_on(names + first, names + end, SIDE_AFTER);
		/* Two anonymous functions are taken for one only if they start in one column. */
		if (!before || !after || (is_anonymous(before) && before->column != after->column))
			continue;
		successors[before->name] = after->name;
		if (!vec_push(&anchors,
			      (struct anchor){ before->line, after->line - before->line }))
			return false;
	}
	for (size_t first = 0, end; first < file.count; first = end) {
		end = end_of_namesakes(file, first);
		if (end - first > 1 && end - first <= MOST_NAMESAKES)
			pair_by_shift(names + first, names + end, anchors.items, anchors.count,
				      successors);
	}
	return true;
}

static void mark_sides(const struct flame *flame, uint8_t *sides)
{
	for (uint32_t stack = 0; stack < strset_count(&flame->stacks); stack++) {
		const double *counts = flame->counts.items[stack].of;
		size_t depth;
		const uint32_t *frames = flame_frames(flame, stack, VIEW_ALL, &depth);

		while (depth--)
			sides[frames[depth]] |= (counts[SIDE_AFTER] > 0) << SIDE_AFTER |
						(counts[SIDE_BEFORE] > 0) << SIDE_BEFORE;
	}
}

bool moved_pair(const struct flame *flame, uint32_t *successors)
{
	AUTO_FREE uint8_t *sides = calloc((size_t)strset_count(&flame->names) + 1, 1);
	AUTO_FREE VEC(struct placed) names = { 0 };

	if (!sides)
		return false;
	mark_sides(flame, sides);
	for (uint32_t id = 0; id < strset_count(&flame->names); id++) {
		struct placed name = { .name = id, .sides = sides[id] };

		if (parse_place(strset_get(&flame->names, id), &name) && !vec_push(&names, name))
			return false;
	}
	vec_sort(&names, compare_places);
	for (size_t first = 0, end = 0; first < names.count; first = end) {
		while (end < names.count &&
		       span_equal(names.items[end].file, names.items[first].file))
			end++;
		if (!pair_in_file((struct file_names){ names.items + first, end - first },
				  successors))
			return false;
	}
	return true;
}
