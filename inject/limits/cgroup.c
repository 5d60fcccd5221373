#include "inject/limits/cgroup.h"

#include "lib/base/file.h"

#include <fcntl.h>

#define UNLIMITED UINT64_MAX
/* For the child's own allocations, and for the target's growth while the child lives. */
#define SPARE_MEMORY (96 * MIB)
/* The child, our thread, and some that the target may be about to make. */
#define SPARE_PIDS 8

static bool list_has(struct span list, const char *item)
{
	while (list.size)
		if (span_is(span_cut(&list, ','), item))
			return true;
	return false;
}

/* Lines are "ID:CONTROLLERS:PATH". A controller that no version 1 line names is version 2's. */
static bool find_membership(struct span text, const char *controller, struct span *path,
			    bool *unified)
{
	*unified = false;
	while (text.size) {
		struct span line = span_cut(&text, '\n'), controllers;

		span_cut(&line, ':');
		controllers = span_cut(&line, ':');
		if (controllers.size && !list_has(controllers, controller))
			continue;
		*path = line;
		*unified = !controllers.size;
		if (!*unified)
			return true;
	}
	return *unified;
}

/*
 * "ID PARENT DEVICE ROOT POINT OPTIONS [TAG]... - TYPE SOURCE OPTIONS". Only a whole tree will do.
 */
static bool is_mount_of(struct span line, const char *controller, bool unified, struct span *point)
{
	struct span root = { 0 }, type;

	for (int field = 0; field < 4; field++)
		root = span_word(&line);
	*point = span_word(&line);
	while (line.size && !span_is(span_word(&line), "-"))
		;
	type = span_word(&line);
	span_word(&line);
	if (!span_is(root, "/"))
		return false;
	return unified ? span_is(type, "cgroup2")
		       : span_is(type, "cgroup") && list_has(span_word(&line), controller);
}

enum cgroup_search cgroup_locate(struct cgroup *group, struct span membership, struct span mounts,
				 const char *controller)
{
	struct span path, point;

	if (!find_membership(membership, controller, &path, &group->unified))
		return CGROUP_NO_CONTROLLER;
	/* That is how a group outside our cgroup namespace is spelled. */
	if (span_starts(path, "/..") || !span_starts(path, "/"))
		return CGROUP_OUT_OF_SIGHT;
	while (mounts.size) {
		if (!is_mount_of(span_cut(&mounts, '\n'), controller, group->unified, &point))
			continue;
		text_truncate(&group->path, 0);
		text_add(&group->path, point);
		group->mount_size = group->path.size;
		if (!span_is(path, "/"))
			text_add(&group->path, path);
		return group->path.failed ? CGROUP_OUT_OF_SIGHT : CGROUP_FOUND;
	}
	return CGROUP_OUT_OF_SIGHT;
}

void cgroup_deinit(struct cgroup *group)
{
	text_deinit(&group->path);
}

static enum cgroup_search locate(struct cgroup *group, const struct process *process,
				 const char *controller)
{
	CLEANUP(text_deinit) struct text membership = { 0 };
	CLEANUP(text_deinit) struct text mounts = { 0 };

	if (!file_read_at(process->dir, "cgroup", &membership))
		return errno == ENOENT ? CGROUP_NO_CONTROLLER : CGROUP_OUT_OF_SIGHT;
	if (!file_read_at(AT_FDCWD, "/proc/self/mountinfo", &mounts))
		return CGROUP_OUT_OF_SIGHT;
	return cgroup_locate(group, text_span(&membership), text_span(&mounts), controller);
}

static bool read_file(const struct cgroup *group, const char *name, struct text *out)
{
	AUTO_CLOSE int folder = open(text_string(&group->path), O_PATH | O_DIRECTORY | O_CLOEXEC);

	return folder >= 0 && file_read_at(folder, name, out);
}

/* The number after `key` on one of the lines, or the first word if `key` is NULL. */
static uint64_t read_number(const struct cgroup *group, const char *name, const char *key,
			    uint64_t otherwise)
{
	CLEANUP(text_deinit) struct text text = { 0 };
	uint64_t number;

	if (!read_file(group, name, &text))
		return otherwise;
	for (struct span rest = text_span(&text); rest.size;) {
		struct span line = span_cut(&rest, '\n');

		if (!key || span_is(span_word(&line), key))
			return span_to_u64(span_word(&line), &number) ? number : otherwise;
	}
	return otherwise;
}

static uint64_t left_of(uint64_t limit, uint64_t used)
{
	return limit == UNLIMITED ? UNLIMITED : limit - MIN(limit, used);
}

/* Page cache that has gone cold is given up before anything is killed. */
static uint64_t memory_left(const struct cgroup *group)
{
	uint64_t limit, used, cold;

	if (group->unified) {
		/* Above memory.high, all its processes are throttled. */
		limit = MIN(read_number(group, "memory.max", NULL, UNLIMITED),
			    read_number(group, "memory.high", NULL, UNLIMITED));
		used = read_number(group, "memory.current", NULL, UNLIMITED);
		cold = read_number(group, "memory.stat", "inactive_file", 0);
	} else {
		limit = read_number(group, "memory.limit_in_bytes", NULL, UNLIMITED);
		used = read_number(group, "memory.usage_in_bytes", NULL, UNLIMITED);
		cold = read_number(group, "memory.stat", "total_inactive_file", 0);
	}
	return left_of(limit, used - MIN(used, cold));
}

static uint64_t pids_left(const struct cgroup *group)
{
	return left_of(read_number(group, "pids.max", NULL, UNLIMITED),
		       read_number(group, "pids.current", NULL, UNLIMITED));
}

/* The root of a cgroup namespace passes for "/" too, but its files give it away. */
static bool is_true_root(const struct cgroup *group)
{
	CLEANUP(text_deinit) struct text text = { 0 };

	return group->unified ? !read_file(group, "cgroup.events", &text)
			      : read_file(group, "release_agent", &text);
}

static bool least_up_to_root(struct cgroup *group, uint64_t (*left)(const struct cgroup *),
			     uint64_t *least)
{
	if (access(text_string(&group->path), X_OK) != 0)
		return false;
	*least = left(group);
	while (group->path.size > group->mount_size) {
		const char *slash = memrchr(group->path.data, '/', group->path.size);
		uint64_t here;

		text_truncate(&group->path, (size_t)(slash - group->path.data));
		here = left(group);
		*least = MIN(*least, here);
	}
	return is_true_root(group);
}

bool cgroup_free_memory(struct cgroup *group, uint64_t *bytes)
{
	return least_up_to_root(group, memory_left, bytes);
}

bool cgroup_free_pids(struct cgroup *group, uint64_t *count)
{
	return least_up_to_root(group, pids_left, count);
}

bool cgroup_is_frozen(const struct process *process)
{
	CLEANUP(cgroup_deinit) struct cgroup group = { 0 };
	CLEANUP(text_deinit) struct text state = { 0 };

	if (locate(&group, process, "freezer") == CGROUP_FOUND &&
	    read_file(&group, "freezer.state", &state) && span_starts(text_span(&state), "FR"))
		return true;
	/* Version 2 freezes without a controller, so also beside version 1's. */
	return locate(&group, process, "unified") == CGROUP_FOUND &&
	       read_number(&group, "cgroup.events", "frozen", 0);
}

static bool find_free(const struct process *process, const char *controller,
		      bool (*measure)(struct cgroup *, uint64_t *), uint64_t *left)
{
	CLEANUP(cgroup_deinit) struct cgroup group = { 0 };
	enum cgroup_search result = locate(&group, process, controller);

	*left = UNLIMITED;
	return result == CGROUP_NO_CONTROLLER || (result == CGROUP_FOUND && measure(&group, left));
}

static bool read_kib(int folder, const char *path, const char *key, uint64_t *bytes)
{
	CLEANUP(text_deinit) struct text text = { 0 };
	struct span value;

	if (!file_read_at(folder, path, &text))
		return false;
	value = process_status_field(text_span(&text), key);
	return span_to_u64(span_word(&value), bytes) && !__builtin_mul_overflow(*bytes, KIB, bytes);
}

const char *reason_for_no_headroom(const struct process *process)
{
	uint64_t own, available, memory, pids;

	if (!read_kib(process->dir, "status", "RssAnon", &own) ||
	    !read_kib(AT_FDCWD, "/proc/meminfo", "MemAvailable", &available) ||
	    !find_free(process, "memory", cgroup_free_memory, &memory) ||
	    !find_free(process, "pids", cgroup_free_pids, &pids))
		return "its cgroup's limits cannot all be seen from here";
	/* At worst every page is written to while the child lives, and so copied. */
	if (memory < own + SPARE_MEMORY)
		return "its cgroup has too little memory left for a copy";
	if (available < own + SPARE_MEMORY)
		return "the machine has too little memory left for a copy";
	if (pids < SPARE_PIDS)
		return "its cgroup has too few PIDs left";
	return NULL;
}
