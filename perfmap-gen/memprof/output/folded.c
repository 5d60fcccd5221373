#include "perfmap-gen/memprof/output/folded.h"

/* Sites that are called the same count together. */
static bool add_stack(struct stacks *folded, const struct labels *labels, struct stack sites,
		      uint64_t weight)
{
	AUTO_FREE stack_draft draft = { 0 };
	uint32_t frame;

	for (size_t i = 0; weight && i < sites.depth; i++) {
		if (!stacks_name(folded, labels_of_site(labels, sites.frames[i]), &frame) ||
		    !vec_push(&draft, frame))
			return false;
	}
	return !weight || stacks_add_draft(folded, &draft, weight);
}

static bool gather(struct stacks *folded, const struct profile *profile,
		   const struct labels *labels, bool live_only)
{
	for (uint32_t id = 0; id < stacks_count(&profile->stacks); id++)
		if (!add_stack(folded, labels, stacks_get(&profile->stacks, id),
			       profile->stacks.weights.items[id]))
			return false;
	for (uint32_t site = 0; site < profile->heap.accounts.count; site++) {
		const struct account *account = &profile->heap.accounts.items[site];

		if (!add_stack(folded, labels, (struct stack){ &site, 1 },
			       live_only ? account->live_bytes : account->bytes))
			return false;
	}
	return true;
}

static int heavier_first(const void *left, const void *right, void *context)
{
	const struct stacks *folded = context;
	const uint64_t *weights = folded->weights.items;
	uint32_t a_id = *(const uint32_t *)left, b_id = *(const uint32_t *)right;
	struct stack a = stacks_get(folded, a_id), b = stacks_get(folded, b_id);

	if (weights[a_id] != weights[b_id])
		return COMPARE(weights[b_id], weights[a_id]);
	for (size_t i = 0; i < MIN(a.depth, b.depth); i++)
		if (a.frames[i] != b.frames[i])
			return labels_compare(strset_get(&folded->names, a.frames[i]),
					      strset_get(&folded->names, b.frames[i]));
	return COMPARE(a.depth, b.depth);
}

/* Its parser puts the heaviest first, a semicolon after every frame, and a tab before the count. */
static bool write_as_tarantool(struct stacks *folded, FILE *out)
{
	AUTO_FREE VEC(uint32_t) order = { 0 };

	for (uint32_t id = 0; id < stacks_count(folded); id++)
		if (!vec_push(&order, id))
			return false;
	if (order.count)
		qsort_r(order.items, order.count, sizeof(uint32_t), heavier_first, folded);
	vec_for_each(id, &order) {
		const struct stack stack = stacks_get(folded, *id);

		for (size_t i = 0; i < stack.depth; i++)
			fprintf(out, "%.*s;",
				SPAN_ARGS(strset_get(&folded->names, stack.frames[i])));
		fprintf(out, "\t%" PRIu64 "\n", folded->weights.items[*id]);
	}
	return true;
}

bool folded_write(const struct profile *profile, const struct labels *labels, bool live_only,
		  FILE *out, struct error *err)
{
	CLEANUP(stacks_deinit) struct stacks folded = { 0 };

	if (!gather(&folded, profile, labels, live_only))
		return error_nomem(err);
	if (labels->style.spelling == SPELLING_TARANTOOL)
		return write_as_tarantool(&folded, out) || error_nomem(err);
	/* For perfmap-flame. Other readers take it for a comment, or for a stack without weight. */
	if (profile->body == BODY_MEMPROF && stacks_count(&folded))
		fprintf(out, "# unit=bytes weight=%s 0\n", live_only ? "live" : "allocated");
	return stacks_write(&folded, 0, out) || error_nomem(err);
}
