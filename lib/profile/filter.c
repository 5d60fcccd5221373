#include "lib/profile/filter.h"

void filter_deinit(struct filter *filter)
{
	u64map_deinit(&filter->pids);
	u64map_deinit(&filter->tids);
}

bool filter_add_ids(struct u64map *ids, const char *list, struct error *err)
{
	struct span rest = span_of(list);

	do {
		struct span word = span_trim(span_cut(&rest, ','));
		uint64_t id;

		if (!span_to_u64(word, &id) || id > INT32_MAX)
			return error_set(err, "'%.*s' is not an id", SPAN_ARGS(word));
		if (!u64map_entry(ids, id))
			return error_nomem(err);
	} while (rest.size);
	return true;
}

static bool has_id(const struct u64map *ids, uint32_t id)
{
	return !ids->count || u64map_find(ids, id);
}

static bool has_name(const char *list, const char *name)
{
	for (struct span rest = span_of(list); rest.size;)
		if (span_is(span_cut(&rest, ','), name))
			return true;
	return false;
}

bool filter_takes_task(const struct filter *filter, uint32_t pid, uint32_t tid, const char *name)
{
	return has_id(&filter->pids, pid) && has_id(&filter->tids, tid) &&
	       (!filter->thread_names || has_name(filter->thread_names, name));
}
