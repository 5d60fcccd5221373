#include "perfmap-gen/memprof/stacks.h"

void stacks_deinit(struct stacks *stacks)
{
	strset_deinit(&stacks->all);
	vec_deinit(&stacks->weights);
	vec_deinit(&stacks->draft);
}

bool stacks_add_draft(struct stacks *stacks, uint64_t weight)
{
	struct span bytes = { (char *)stacks->draft.items, stacks->draft.count * sizeof(uint32_t) };
	uint32_t id;

	stacks->draft.count = 0;
	if (!strset_intern(&stacks->all, bytes, &id) ||
	    (id == stacks->weights.count && !vec_push(&stacks->weights, 0)))
		return false;
	stacks->weights.items[id] += weight;
	return true;
}

static bool push_site(struct stacks *stacks, struct sites *sites, enum site_kind kind,
		      uint64_t owner, uint64_t detail, struct error *err)
{
	uint32_t site;

	return sites_find(sites, kind, owner, detail, &site, err) &&
	       (vec_push(&stacks->draft, site) || error_nomem(err));
}

static bool push_lua_frame(struct stacks *stacks, struct sites *sites, const struct sample *sample,
			   const struct lua_frame *frame, struct error *err)
{
	static const enum site_kind kinds[] = {
		[FRAME_LUA] = SITE_FUNCTION,
		[FRAME_C] = SITE_C,
		[FRAME_BUILTIN] = SITE_BUILTIN,
	};
	uint64_t line = (uint32_t)frame->first_line;

	if (sample->state == STATE_TRACE)
		return push_site(stacks, sites, SITE_TRACE_FUNCTION, frame->function,
				 sample->trace << FIRST_LINE_BITS | line, err);
	return push_site(stacks, sites, kinds[frame->kind], frame->function, line, err);
}

bool stacks_add_sample(struct stacks *stacks, struct sites *sites, const struct sample *sample,
		       struct error *err)
{
	for (size_t i = sample->lua.count; i--;)
		if (!push_lua_frame(stacks, sites, sample, &sample->lua.items[i], err))
			return false;
	for (size_t i = sample->host.count; i--;)
		if (!push_site(stacks, sites, SITE_HOST, sample->host.items[i], 0, err))
			return false;
	if (!sample->lua.count && !push_site(stacks, sites, SITE_STATE, sample->state, 0, err))
		return false;
	return stacks_add_draft(stacks, 1) || error_nomem(err);
}
