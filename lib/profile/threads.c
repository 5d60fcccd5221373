#include "lib/profile/threads.h"

#include "lib/perfdata/records.h"

#include <inttypes.h>

void threads_deinit(struct threads *threads)
{
	u64map_deinit(&threads->by_tid);
	strset_deinit(&threads->names);
}

static bool rename_thread(struct threads *threads, uint32_t tid, const char *name)
{
	uint32_t id;

	return strset_intern(&threads->names, span_of(name), &id) &&
	       u64map_set(&threads->by_tid, tid, id);
}

/* A new thread has its maker's name. */
static bool take_fork(struct threads *threads, const struct perf_task *task)
{
	const uint64_t *name = u64map_find(&threads->by_tid, task->parent_tid);

	if (name)
		return u64map_set(&threads->by_tid, task->tid, *name);
	u64map_remove(&threads->by_tid, task->tid);
	return true;
}

bool threads_take(struct threads *threads, const struct perf_record *record)
{
	struct perf_comm comm;
	struct perf_task task;

	if (record->type == PERF_RECORD_COMM && perf_comm_parse(record, &comm))
		return rename_thread(threads, comm.tid, comm.name);
	if (record->type == PERF_RECORD_FORK && perf_task_parse(record, &task))
		return take_fork(threads, &task);
	return true;
}

const char *threads_name(struct threads *threads, uint32_t tid)
{
	const uint64_t *name = u64map_find(&threads->by_tid, tid);
	char number[sizeof(":-2147483648")];
	uint32_t id;

	if (name)
		return strset_get(&threads->names, (uint32_t)*name).data;
	if (!tid)
		return "swapper";
	snprintf(number, sizeof(number), ":%" PRId32, (int32_t)tid);
	return strset_intern(&threads->names, span_of(number), &id)
		       ? strset_get(&threads->names, id).data
		       : NULL;
}
