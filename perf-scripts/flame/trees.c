#include "perf-scripts/flame/trees.h"

#include "perf-scripts/flame/json.h"
#include "perf-scripts/flame/moved.h"

/* One tree of an order. */
struct walk {
	const struct order *order;
	size_t tree;
};

struct path {
	const uint32_t *frames;
	uint32_t depth;
	uint32_t index; /* in the order's stacks */
};

static uint32_t *numbers_below(uint32_t count)
{
	uint32_t *numbers = calloc((size_t)count + 1, sizeof(*numbers));

	for (uint32_t i = 0; numbers && i < count; i++)
		numbers[i] = i;
	return numbers;
}

static int compare_names(const void *left, const void *right, void *context)
{
	const struct order *order = context;
	struct span a = strset_get(&order->flame->names, *(const uint32_t *)left);
	struct span b = strset_get(&order->flame->names, *(const uint32_t *)right);
	int difference = memcmp(a.data, b.data, MIN(a.size, b.size));

	return difference ? difference : COMPARE(a.size, b.size);
}

static bool order_names(struct order *order)
{
	const uint32_t count = strset_count(&order->flame->names);
	AUTO_FREE uint32_t *successors = numbers_below(count);

	if (!successors || (order->flame->compares && !moved_pair(order->flame, successors)))
		return false;
	for (uint32_t name = 0; name < count; name++)
		if (successors[name] == name)
			order->names[order->name_count++] = name;
	qsort_r(order->names, order->name_count, sizeof(uint32_t), compare_names, order);
	for (uint32_t rank = 0; rank < order->name_count; rank++)
		order->name_ranks[order->names[rank]] = rank;
	for (uint32_t name = 0; name < count; name++)
		order->name_ranks[name] = order->name_ranks[successors[name]];
	return true;
}

/* Sites keep their numbers. */
static uint32_t rank_of(const struct walk *walk, uint32_t frame)
{
	return walk->tree == TREE_LINES ? frame : walk->order->name_ranks[frame];
}

static size_t shared_frames(const struct walk *walk, const uint32_t *a, const uint32_t *b,
			    size_t most)
{
	size_t shared = a == b ? most : 0;

	while (shared < most &&
	       (a[shared] == b[shared] || rank_of(walk, a[shared]) == rank_of(walk, b[shared])))
		shared++;
	return shared;
}

static int compare_paths(const struct walk *walk, const struct path *a, const struct path *b)
{
	size_t shared = shared_frames(walk, a->frames, b->frames, MIN(a->depth, b->depth));

	if (shared == MIN(a->depth, b->depth))
		return COMPARE(a->depth, b->depth);
	return COMPARE(rank_of(walk, a->frames[shared]), rank_of(walk, b->frames[shared]));
}

/* Folded stacks have one path only if a function moved, and then their counts tell them apart. */
static int compare_stacks(const void *left, const void *right, void *context)
{
	const struct walk *walk = context;
	const struct path *a = left, *b = right;
	const struct counts *counts = walk->order->flame->counts.items;
	int difference = compare_paths(walk, a, b);

	for (size_t side = 0; side < SIDE_COUNT && !difference; side++)
		difference = COMPARE(counts[a->index].of[side], counts[b->index].of[side]);
	return difference ? difference : COMPARE(a->index, b->index);
}

static int compare_ranked_stacks(const void *left, const void *right, void *context)
{
	const struct path *a = left, *b = right;
	int difference = compare_paths(context, a, b);

	return difference ? difference : COMPARE(a->index, b->index);
}

/* In the tree, for each of the order's stacks. Free the array. NULL when memory runs out. */
static struct path *list_paths(const struct walk *walk, uint32_t count)
{
	struct path *paths = calloc((size_t)count + 1, sizeof(*paths));
	size_t depth;

	for (uint32_t i = 0; paths && i < count; i++) {
		const uint32_t *frames = flame_frames(walk->order->flame, walk->order->stacks[i],
						      walk->tree, &depth);

		paths[i] = (struct path){ frames, (uint32_t)depth, i };
	}
	return paths;
}

bool order_init(struct order *order, const struct flame *flame)
{
	const uint32_t names = strset_count(&flame->names), stacks = strset_count(&flame->stacks);
	struct walk walk = { order, VIEW_ALL };
	AUTO_FREE struct path *paths = NULL;

	*order = (struct order){ .flame = flame,
				 .names = numbers_below(names),
				 .name_ranks = numbers_below(names),
				 .stacks = numbers_below(stacks),
				 .stack_ranks = numbers_below(stacks) };
	if (!order->names || !order->name_ranks || !order->stacks || !order->stack_ranks ||
	    !order_names(order) || !(paths = list_paths(&walk, stacks)))
		return false;
	qsort_r(paths, stacks, sizeof(*paths), compare_stacks, &walk);
	for (uint32_t rank = 0; rank < stacks; rank++) {
		order->stacks[rank] = paths[rank].index;
		order->stack_ranks[paths[rank].index] = rank;
	}
	return true;
}

void order_deinit(struct order *order)
{
	free(order->names);
	free(order->name_ranks);
	free(order->stacks);
	free(order->stack_ranks);
}

bool tree_write(FILE *out, const struct order *order, size_t tree)
{
	const uint32_t count = strset_count(&order->flame->stacks);
	struct walk walk = { order, tree };
	AUTO_FREE struct path *paths = list_paths(&walk, count);
	size_t nodes = 0;

	if (!paths)
		return false;
	if (tree != VIEW_ALL)
		qsort_r(paths, count, sizeof(*paths), compare_ranked_stacks, &walk);
	fputs("{\"stacks\":\"", out);
	for (const struct path *path = paths; path < paths + count; path++) {
		const size_t shared = path == paths
					      ? 0
					      : shared_frames(&walk, path[-1].frames, path->frames,
							      MIN(path[-1].depth, path->depth));

		json_write_digits(out, shared);
		json_write_digits(out, path->depth - shared);
		for (size_t at = shared; at < path->depth; at++)
			json_write_digits(out, rank_of(&walk, path->frames[at]));
		json_write_digits(out, path->index);
		nodes += path->depth - shared;
	}
	fprintf(out, "\",\"nodeCount\":%zu}", nodes);
	return true;
}
