#include "perf-scripts/fold/filter.h"

#include "lib/base/clock.h"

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

/* Not through a double, which cannot hold the nanoseconds of a machine that has run for months. */
static bool parse_time(struct span word, uint64_t *ns)
{
	uint64_t seconds, fraction = 0, unit = NS_PER_SECOND;

	if (!word.size)
		return true;
	if (!span_to_u64(span_cut(&word, '.'), &seconds) || seconds >= UINT64_MAX / NS_PER_SECOND ||
	    (word.size && !span_to_u64(word, &fraction)))
		return false;
	for (size_t digit = 0; digit < word.size; digit++)
		unit /= 10;
	*ns = seconds * NS_PER_SECOND + fraction * unit;
	return unit > 0;
}

bool filter_set_times(struct filter *filter, const char *range, struct error *err)
{
	struct span end = span_of(range), start = span_cut(&end, ',');

	if (!parse_time(span_trim(start), &filter->from) ||
	    !parse_time(span_trim(end), &filter->to))
		return error_set(
			err, "'%s' is not START,END in seconds, as perf script prints them", range);
	return filter->from <= filter->to || error_set(err, "'%s' ends before it starts", range);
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

uint64_t filter_overlap(const struct filter *filter, uint64_t from, uint64_t to)
{
	from = MAX(from, filter->from);
	to = MIN(to, filter->to);
	return to > from ? to - from : 0;
}
