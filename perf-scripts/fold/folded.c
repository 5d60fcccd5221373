#include "perf-scripts/fold/folded.h"

#include "lib/cli/message.h"

#include <inttypes.h>

/* The event, the process and the thread. */
#define ROOTS_MAX 3

bool folded_take(struct folded *folded, struct query *query, int key, const char *value,
		 struct error *err)
{
	static const char *const roots[] = {
		[ROOTS_THREAD] = "thread",
		[ROOTS_PROCESS] = "process",
		[ROOTS_BOTH] = "both",
		[ROOTS_NONE] = "none",
		NULL,
	};
	int choice;

	switch (key) {
	case OPTION_NAMES:
		if (!cli_choice(value, roots, &choice, err))
			return false;
		folded->roots = (enum roots)choice;
		return true;
	case OPTION_IDS:
		folded->ids = true;
		return true;
	case OPTION_TIERS:
		folded->tiers = true;
		return true;
	default:
		return query_take(query, key, value, err);
	}
}

void folded_deinit(struct folded *folded)
{
	stacks_deinit(&folded->stacks);
	vec_deinit(&folded->draft);
}

bool folded_name_task(struct folded *folded, const char *name, uint32_t id, uint32_t *frame)
{
	CLEANUP(text_deinit) struct text shown = { 0 };

	if (!folded->ids)
		return stacks_name(&folded->stacks, span_of(*name ? name : "[unknown]"), frame);
	text_printf(&shown, "%s-%" PRId32, name, (int32_t)id);
	return !shown.failed && stacks_name(&folded->stacks, text_span(&shown), frame);
}

bool folded_start(struct folded *folded, const struct origin *origin, size_t depth)
{
	const char *event = folded->events->all.items[origin->event].name;
	uint32_t *next;

	if (!vec_reserve(&folded->draft, ROOTS_MAX + depth))
		return false;
	next = folded->draft.items;
	if (!stacks_name(&folded->stacks, span_of(event), next++))
		return false;
	if ((folded->roots == ROOTS_PROCESS || folded->roots == ROOTS_BOTH) &&
	    !folded_name_task(folded, origin->process_name, origin->pid, next++))
		return false;
	if ((folded->roots == ROOTS_THREAD || folded->roots == ROOTS_BOTH) &&
	    !folded_name_task(folded, origin->thread_name, origin->tid, next++))
		return false;
	folded->draft.count = (size_t)(next - folded->draft.items);
	return true;
}

bool folded_write(const struct folded *folded, const struct query *query, FILE *out,
		  struct error *err)
{
	const struct event *one;
	size_t events = events_sampled(folded->events, &one);

	/* perfmap-flame reads this line. To other tools it is a comment, or a stack that weighs 0.
	 */
	if (events && query->weight != WEIGHT_SAMPLES)
		fprintf(out, "# unit=%.*s weight=%s 0\n", SPAN_ARGS(events_unit(folded->events)),
			query->weight_name);
	if (folded->stacks.saturated)
		cli_warn("some weights add up to more than 64 bits hold, and stop there");
	return stacks_write(&folded->stacks, events == 1, out) || error_nomem(err);
}
