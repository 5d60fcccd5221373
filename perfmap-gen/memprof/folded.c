#include "perfmap-gen/memprof/folded.h"

struct folded {
	const struct labels *labels;
	struct stacks stacks; /* of labels: sites that are called the same count together */
	VEC(uint32_t) order;
	bool as_tarantool;
};

static void folded_deinit(struct folded *folded)
{
	stacks_deinit(&folded->stacks);
	vec_deinit(&folded->order);
}

static bool add_stack(struct folded *folded, struct stack sites, uint64_t weight)
{
	if (!weight)
		return true;
	for (size_t i = 0; i < sites.depth; i++)
		if (!vec_push(&folded->stacks.draft,
			      folded->labels->by_site.items[sites.frames[i]]))
			return false;
	return stacks_add_draft(&folded->stacks, weight);
}

static bool gather(struct folded *folded, const struct profile *profile, bool live_only)
{
	for (uint32_t id = 0; id < stacks_count(&profile->stacks); id++)
		if (!add_stack(folded, stacks_get(&profile->stacks, id),
			       profile->stacks.weights.items[id]))
			return false;
	for (uint32_t site = 0; site < profile->heap.accounts.count; site++) {
		const struct account *account = &profile->heap.accounts.items[site];

		if (!add_stack(folded, (struct stack){ &site, 1 },
			       live_only ? account->live_bytes : account->bytes))
			return false;
	}
	for (uint32_t id = 0; id < stacks_count(&folded->stacks); id++)
		if (!vec_push(&folded->order, id))
			return false;
	return true;
}

static int compare_stacks(const void *left, const void *right, void *context)
{
	const struct folded *folded = context;
	const uint64_t *weights = folded->stacks.weights.items;
	uint32_t a_id = *(const uint32_t *)left, b_id = *(const uint32_t *)right;
	struct stack a = stacks_get(&folded->stacks, a_id), b = stacks_get(&folded->stacks, b_id);

	if (folded->as_tarantool && weights[a_id] != weights[b_id])
		return COMPARE(weights[b_id], weights[a_id]);
	for (size_t i = 0; i < MIN(a.depth, b.depth); i++)
		if (a.frames[i] != b.frames[i])
			return labels_compare(strset_get(&folded->labels->all, a.frames[i]),
					      strset_get(&folded->labels->all, b.frames[i]));
	return COMPARE(a.depth, b.depth);
}

static void put_stack(const struct folded *folded, uint32_t id, FILE *out)
{
	struct stack stack = stacks_get(&folded->stacks, id);

	for (size_t i = 0; i < stack.depth; i++) {
		struct span label = strset_get(&folded->labels->all, stack.frames[i]);

		if (i)
			fputc(';', out);
		fwrite(label.data, 1, label.size, out);
	}
	fprintf(out, "%s%" PRIu64 "\n", folded->as_tarantool ? ";\t" : " ",
		folded->stacks.weights.items[id]);
}

bool folded_write(const struct profile *profile, const struct labels *labels, bool live_only,
		  FILE *out, struct error *err)
{
	CLEANUP(folded_deinit) struct folded folded = { .labels = labels };

	folded.as_tarantool = labels->style.spelling == SPELLING_TARANTOOL;
	if (!gather(&folded, profile, live_only))
		return error_nomem(err);
	if (!folded.order.count)
		return true;
	qsort_r(folded.order.items, folded.order.count, sizeof(uint32_t), compare_stacks, &folded);
	/* For perfmap-flame. Other readers take it for a comment, or for a stack without weight. */
	if (profile->body == BODY_MEMPROF)
		fprintf(out, "# unit=bytes weight=%s 0\n", live_only ? "live" : "allocated");
	vec_for_each(id, &folded.order)
		put_stack(&folded, *id, out);
	return true;
}
