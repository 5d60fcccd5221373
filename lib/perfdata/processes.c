#include "lib/perfdata/processes.h"

#include "lib/perfdata/features.h"
#include "lib/perfdata/records.h"
#include "lib/perfdata/sample.h"

enum change_kind {
	CHANGE_FORK,
	CHANGE_EXEC,
	CHANGE_RENAME,
	CHANGE_MAP
};

struct perf_change {
	uint64_t time;
	size_t serial;
	enum change_kind kind;
	uint32_t pid;
	union {
		uint32_t parent_pid;
		const char *name;
		struct perf_mapping *mapping;
	};
};

void perf_processes_deinit(struct perf_processes *processes)
{
	vec_for_each(process, &processes->all) {
		perf_space_deinit(&(*process)->space);
		free(*process);
	}
	vec_for_each(mapping, &processes->mappings)
		free(*mapping);
	vec_deinit(&processes->all);
	vec_deinit(&processes->mappings);
	vec_deinit(&processes->pending);
	u64map_deinit(&processes->latest);
	u64map_deinit(&processes->table_entries);
	strset_deinit(&processes->strings);
}

static const char *intern(struct perf_processes *processes, const char *string)
{
	uint32_t id;

	if (!strset_intern(&processes->strings, span_of(string), &id))
		return NULL;
	return strset_get(&processes->strings, id).data;
}

static bool note(struct perf_processes *processes, struct perf_change change)
{
	change.serial = processes->pending.count;
	return vec_push(&processes->pending, change);
}

/* perf's own list (is_anon_memory() and is_no_dso_memory()), and the names that it lacks. */
bool perf_path_is_anonymous(const char *path)
{
	static const char *const prefixes[] = { "//anon", "/dev/zero",	 "/anon_hugepage",
						"[stack", "[heap]",	 "/SYSV",
						"[anon:", "[anon_shmem:" };

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++)
		if (span_starts(span_of(path), prefixes[i]))
			return true;
	return false;
}

static bool take_mmap(struct perf_processes *processes, const struct perf_record *record,
		      uint64_t time)
{
	struct perf_change change = { .time = time, .kind = CHANGE_MAP };
	struct perf_mmap mmap;

	if ((record->misc & PERF_RECORD_MISC_CPUMODE_MASK) != PERF_RECORD_MISC_USER ||
	    !perf_mmap_parse(record, &mmap) || !mmap.executable ||
	    mmap.start + mmap.size <= mmap.start)
		return true;
	change.pid = mmap.pid;
	change.mapping = malloc(sizeof(*change.mapping));
	if (!change.mapping || !vec_push(&processes->mappings, change.mapping)) {
		free(change.mapping);
		return false;
	}
	*change.mapping = (struct perf_mapping){
		.start = mmap.start,
		.end = mmap.start + mmap.size,
		.file_offset = mmap.file_offset,
		.time = time,
		.path = intern(processes, mmap.path),
		.inode = mmap.inode,
		.build_id = mmap.build_id,
		.pid = mmap.pid,
		.anonymous = perf_path_is_anonymous(mmap.path),
	};
	return change.mapping->path && note(processes, change);
}

static bool take_comm(struct perf_processes *processes, const struct perf_record *record,
		      uint64_t time)
{
	struct perf_change change = { .time = time };
	struct perf_comm comm;

	if (!perf_comm_parse(record, &comm) || comm.pid != comm.tid)
		return true;
	change.kind = comm.exec ? CHANGE_EXEC : CHANGE_RENAME;
	change.pid = comm.pid;
	change.name = intern(processes, comm.name);
	return change.name && note(processes, change);
}

static bool take_fork(struct perf_processes *processes, const struct perf_record *record,
		      uint64_t time)
{
	struct perf_change change = { .time = time, .kind = CHANGE_FORK };
	struct perf_task task;

	/* FORK_EXEC marks one that perf made up for a process that it found running. */
	if (!perf_task_parse(record, &task) || task.pid == task.parent_pid ||
	    task.pid != task.tid || record->misc & PERF_RECORD_MISC_FORK_EXEC)
		return true;
	change.pid = task.pid;
	change.parent_pid = task.parent_pid;
	return note(processes, change);
}

bool perf_processes_take(struct perf_processes *processes, const struct perf_meta *meta,
			 const struct perf_record *record, struct error *err)
{
	bool (*take)(struct perf_processes *, const struct perf_record *, uint64_t);

	if (record->type == PERF_RECORD_MMAP || record->type == PERF_RECORD_MMAP2)
		take = take_mmap;
	else if (record->type == PERF_RECORD_COMM)
		take = take_comm;
	else if (record->type == PERF_RECORD_FORK)
		take = take_fork;
	else
		return true;
	return take(processes, record, perf_record_time(meta, record)) || error_nomem(err);
}

static struct perf_process *latest_of(const struct perf_processes *processes, uint32_t pid)
{
	const uint64_t *index = u64map_find(&processes->latest, pid);

	return index ? processes->all.items[*index] : NULL;
}

static struct perf_process *begin_process(struct perf_processes *processes, uint32_t pid,
					  uint64_t time)
{
	struct perf_process *process = malloc(sizeof(*process));

	if (!process || !vec_reserve(&processes->all, processes->all.count + 1)) {
		free(process);
		return NULL;
	}
	processes->all.items[processes->all.count++] = process;
	*process = (struct perf_process){
		.pid = pid,
		.life = { time, UINT64_MAX },
		.previous = latest_of(processes, pid),
	};
	if (process->previous)
		process->previous->life.until = time;
	return u64map_set(&processes->latest, pid, processes->all.count - 1) ? process : NULL;
}

struct perf_process *perf_processes_at(struct perf_processes *processes, uint32_t pid,
				       uint64_t time)
{
	struct perf_process *process = latest_of(processes, pid);

	if (!process)
		return begin_process(processes, pid, 0);
	while (process->life.from > time && process->previous)
		process = process->previous;
	return process;
}

static bool index_build_ids(struct perf_processes *processes, const struct perf_meta *meta)
{
	size_t entry = processes->table_read;
	struct build_id id;
	const char *path;
	uint32_t key;

	for (; perf_feature_next_build_id(meta, &processes->table_read, &path, &id);
	     entry = processes->table_read)
		if (!strset_intern(&processes->strings, span_of(path), &key) ||
		    !u64map_set(&processes->table_entries, key, entry))
			return false;
	return true;
}

static void complete_build_id(const struct perf_processes *processes, const struct perf_meta *meta,
			      struct perf_mapping *mapping)
{
	const uint64_t *entry;
	const char *path;
	uint32_t key;
	size_t at;

	if (mapping->build_id.size ||
	    !strset_find(&processes->strings, span_of(mapping->path), &key))
		return;
	entry = u64map_find(&processes->table_entries, key);
	if (!entry)
		return;
	at = *entry;
	perf_feature_next_build_id(meta, &at, &path, &mapping->build_id);
}

static bool apply_fork(struct perf_processes *processes, const struct perf_change *change)
{
	struct perf_process *parent =
		perf_processes_at(processes, change->parent_pid, change->time);
	struct perf_process *child = begin_process(processes, change->pid, change->time);

	if (!parent || !child)
		return false;
	child->parent = parent;
	child->name = parent->name;
	return true;
}

static bool apply(struct perf_processes *processes, const struct perf_meta *meta,
		  const struct perf_change *change)
{
	struct perf_process *process;

	if (change->kind == CHANGE_FORK)
		return apply_fork(processes, change);
	process = change->kind == CHANGE_EXEC
			  ? begin_process(processes, change->pid, change->time)
			  : perf_processes_at(processes, change->pid, change->time);
	if (!process)
		return false;
	if (change->kind != CHANGE_MAP) {
		process->name = change->name;
		return true;
	}
	complete_build_id(processes, meta, change->mapping);
	return perf_space_add(&process->space, change->mapping);
}

/*
 * A program that moves its text to huge pages, as node --use-largepages does, leaves anonymous
 * memory between what remains of its file on either side. That is still the file's code.
 */
static void recognise_moved_text(const struct perf_process *process, struct perf_mapping *hole)
{
	struct perf_period unused = { 0, UINT64_MAX };
	const struct perf_mapping *below =
		perf_space_find(&process->space, hole->start - 1, hole->time, &unused);
	const struct perf_mapping *above =
		perf_space_find(&process->space, hole->end, hole->time, &unused);

	if (!below || !above || below->anonymous || below->path != above->path ||
	    below->start - below->file_offset != above->start - above->file_offset)
		return;
	hole->file_offset = below->file_offset + (hole->start - below->start);
	hole->path = below->path;
	hole->inode = below->inode;
	hole->build_id = below->build_id;
	hole->anonymous = false;
}

static int compare_changes(const void *left, const void *right)
{
	const struct perf_change *a = left, *b = right;

	return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->serial, b->serial);
}

bool perf_processes_settle(struct perf_processes *processes, const struct perf_meta *meta,
			   struct error *err)
{
	if (!index_build_ids(processes, meta))
		return error_nomem(err);
	vec_sort(&processes->pending, compare_changes);
	vec_for_each(change, &processes->pending)
		if (!apply(processes, meta, change))
			return error_nomem(err);
	vec_for_each(change, &processes->pending)
		if (change->kind == CHANGE_MAP && change->mapping->anonymous)
			recognise_moved_text(
				perf_processes_at(processes, change->pid, change->time),
				change->mapping);
	processes->pending.count = 0;
	return true;
}

struct perf_mapping *perf_process_mapping(const struct perf_process *process, uint64_t address,
					  uint64_t time, struct perf_period *period)
{
	struct perf_mapping *mapping = perf_space_find(&process->space, address, time, period);
	struct perf_period unused = *period;

	/* What an ancestor mapped after the fork is no concern of the child's. */
	for (; !mapping && process->parent; process = process->parent)
		mapping = perf_space_find(&process->parent->space, address, process->life.from,
					  &unused);
	return mapping;
}
