#include "perfmap-gen/memprof/sysprof/stacks.h"

bool stacks_add_draft(struct stacks *stacks, stack_draft *draft, uint64_t weight)
{
	uint32_t stack;

	if (!stacks_intern(stacks, draft->items, draft->count, &stack))
		return false;
	stacks_add(stacks, stack, weight);
	draft->count = 0;
	return true;
}

static bool push_site(stack_draft *draft, struct sites *sites, enum site_kind kind, uint64_t owner,
		      uint64_t detail, struct error *err)
{
	uint32_t site;

	return sites_find(sites, kind, owner, detail, &site, err) &&
	       (vec_push(draft, site) || error_nomem(err));
}

static bool push_lua_frame(stack_draft *draft, struct sites *sites, const struct sample *sample,
			   const struct lua_frame *frame, struct error *err)
{
	static const enum site_kind kinds[] = {
		[FRAME_LUA] = SITE_FUNCTION,
		[FRAME_C] = SITE_C,
		[FRAME_BUILTIN] = SITE_BUILTIN,
	};
	uint64_t line = (uint32_t)frame->first_line;

	if (sample->state == STATE_TRACE)
		return push_site(draft, sites, SITE_TRACE_FUNCTION, frame->function,
				 sample->trace << FIRST_LINE_BITS | line, err);
	return push_site(draft, sites, kinds[frame->kind], frame->function, line, err);
}

bool stacks_add_sample(struct stacks *stacks, stack_draft *draft, struct sites *sites,
		       const struct sample *sample, struct error *err)
{
	for (size_t i = sample->lua.count; i--;)
		if (!push_lua_frame(draft, sites, sample, &sample->lua.items[i], err))
			return false;
	for (size_t i = sample->host.count; i--;)
		if (!push_site(draft, sites, SITE_HOST, sample->host.items[i], 0, err))
			return false;
	if (!sample->lua.count && !push_site(draft, sites, SITE_STATE, sample->state, 0, err))
		return false;
	return stacks_add_draft(stacks, draft, 1) || error_nomem(err);
}
