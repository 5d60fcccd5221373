#include "perfmap-gen/memprof/output/map.h"

#include "lib/elf/demangle.h"
#include "lib/map/print.h"
#include "perfmap-gen/memprof/output/labels.h"

/* LuaJIT's usual area for machine code, which it aligns to this size and fills downwards. */
#define TRACE_AREA (64 * KIB)

struct draft {
	const struct profile *profile;
	struct timeline *timeline;
	struct text name;
};

static void draft_deinit(struct draft *draft)
{
	timeline_free(draft->timeline);
	text_deinit(&draft->name);
}

/* Takes the name that has been put together. It evicts all earlier entries that it touches. */
static bool add_entry(struct draft *draft, uint64_t start, uint64_t size, struct error *err)
{
	struct code code = { start, MIN(size, UINT64_MAX - start),
			     .name = text_span(&draft->name) };
	bool ok = draft->name.failed ? error_nomem(err)
				     : !code.size || timeline_add(draft->timeline, 0, &code, err);

	text_truncate(&draft->name, 0);
	return ok;
}

static bool add_functions(struct draft *draft, struct error *err)
{
	vec_for_each(function, &draft->profile->functions.all) {
		if (!function->name.size)
			continue;
		demangle(&draft->name, function->name, DEMANGLE_FULL);
		if (!add_entry(draft, function->start, function->size, err))
			return false;
	}
	return true;
}

static bool add_protos(struct draft *draft, struct error *err)
{
	const struct symtab *symtab = &draft->profile->symtab;
	AUTO_FREE struct extent_list list = { 0 };

	if (!extents_list(&draft->profile->extents, &list, err))
		return false;
	vec_for_each(extent, &list) {
		labels_add_lua(&draft->name, symtab, extent->proto, "~",
			       symtab->protos.items[extent->proto].first_line);
		if (!add_entry(draft, extent->address, extent->size, err))
			return false;
	}
	return true;
}

static int compare_keys(const void *left, const void *right)
{
	const struct u64map_slot *a = left, *b = right;

	return COMPARE(a->key, b->key);
}

static bool add_trace(struct draft *draft, uint64_t number, uint64_t code, uint64_t next,
		      struct error *err)
{
	const struct symtab *symtab = &draft->profile->symtab;
	const struct trace *trace = symtab_trace(symtab, number, code);

	labels_add_trace(&draft->name, symtab, trace ? trace->proto : NO_PROTO,
			 trace ? symtab->protos.items[trace->proto].first_line : 0, number);
	return add_entry(draft, code, MIN(next - code, TRACE_AREA - code % TRACE_AREA), err);
}

static bool add_traces(struct draft *draft, struct error *err)
{
	AUTO_FREE VEC(struct u64map_slot) traces = { 0 };
	struct u64map_slot slot;

	for (size_t at = 0; u64map_next(&draft->profile->extents.traces, &at, &slot);)
		if (!vec_push(&traces, slot))
			return error_nomem(err);
	vec_sort(&traces, compare_keys);
	for (size_t i = 0; i < traces.count; i++) {
		uint64_t next = i + 1 < traces.count ? traces.items[i + 1].key : UINT64_MAX;

		if (!add_trace(draft, traces.items[i].value, traces.items[i].key, next, err))
			return false;
	}
	return true;
}

bool map_write(const struct profile *profile, FILE *out, struct error *err)
{
	CLEANUP(draft_deinit) struct draft draft = { profile, .timeline = timeline_new() };

	if (!draft.timeline)
		return error_nomem(err);
	return add_functions(&draft, err) && add_traces(&draft, err) && add_protos(&draft, err) &&
	       timeline_seal(draft.timeline, err) && map_print(draft.timeline, out, err);
}
