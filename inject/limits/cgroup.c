#include "inject/limits/cgroup.h"

#include "inject/limits/kernel_file.h"

#include <fcntl.h>

#define UNLIMITED UINT64_MAX
/* Version 1 spells "no limit" as a number a little under 2^63. */
#define VERSION_1_UNLIMITED ((uint64_t)1 << 62)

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

/* "ID PARENT DEVICE ROOT POINT OPTIONS [TAG]... - TYPE SOURCE OPTIONS" */
static bool is_mount_of(struct span line, const char *controller, bool unified, struct span *root,
			struct span *point)
{
	struct span type;

	for (int field = 0; field < 4; field++)
		*root = span_word(&line);
	*point = span_word(&line);
	while (line.size && !span_is(span_word(&line), "-"))
		;
	type = span_word(&line);
	span_word(&line);
	return unified ? span_is(type, "cgroup2")
		       : span_is(type, "cgroup") && list_has(span_word(&line), controller);
}

/* Docker mounts only a container's own group inside it. Makes `path` relative to such a root. */
static bool take_off_root(struct span *path, struct span root)
{
	struct span rest = *path;

	if (span_is(root, "/"))
		return true;
	if (rest.size < root.size || memcmp(rest.data, root.data, root.size) != 0)
		return false;
	span_advance(&rest, root.size);
	if (rest.size && !span_starts(rest, "/"))
		return false;
	*path = rest;
	return true;
}

enum cgroup_search cgroup_locate(struct cgroup *group, struct span membership, struct span mounts,
				 const char *controller)
{
	struct span path, root, point;

	if (!find_membership(membership, controller, &path, &group->unified))
		return CGROUP_NO_CONTROLLER;
	/* That is how a group outside our cgroup namespace is spelled. */
	if (span_starts(path, "/..") || !span_starts(path, "/"))
		return CGROUP_OUT_OF_SIGHT;
	while (mounts.size) {
		if (!is_mount_of(span_cut(&mounts, '\n'), controller, group->unified, &root,
				 &point) ||
		    !take_off_root(&path, root))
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

enum cgroup_search cgroup_find(struct cgroup *group, int process, const char *controller)
{
	CLEANUP(text_deinit) struct text membership = { 0 };
	CLEANUP(text_deinit) struct text mounts = { 0 };

	if (!kernel_file_read(process, "cgroup", &membership))
		return errno == ENOENT ? CGROUP_NO_CONTROLLER : CGROUP_OUT_OF_SIGHT;
	if (!kernel_file_read(AT_FDCWD, "/proc/self/mountinfo", &mounts))
		return CGROUP_OUT_OF_SIGHT;
	return cgroup_locate(group, text_span(&membership), text_span(&mounts), controller);
}

static bool read_file(const struct cgroup *group, const char *name, struct text *out)
{
	CLEANUP(text_deinit) struct text path = { 0 };

	text_printf(&path, "%s/%s", text_string(&group->path), name);
	return kernel_file_read(AT_FDCWD, text_string(&path), out);
}

static uint64_t read_number(const struct cgroup *group, const char *name, const char *key,
			    uint64_t otherwise)
{
	CLEANUP(text_deinit) struct text path = { 0 };

	text_printf(&path, "%s/%s", text_string(&group->path), name);
	return kernel_file_number(AT_FDCWD, text_string(&path), key, otherwise);
}

static uint64_t left_of(uint64_t limit, uint64_t used)
{
	return limit == UNLIMITED ? UNLIMITED : limit - MIN(limit, used);
}

/* The kernel gives up page cache before it kills. Half of the active cache counts as needed. */
static uint64_t memory_left(const struct cgroup *group)
{
	const bool v2 = group->unified;
	const uint64_t hard =
		read_number(group, v2 ? "memory.max" : "memory.limit_in_bytes", "", UNLIMITED);
	/* Above memory.high, all its processes are throttled. */
	const uint64_t high = v2 ? read_number(group, "memory.high", "", UNLIMITED) : UNLIMITED;
	uint64_t used, cache;

	if (MIN(hard, high) >= VERSION_1_UNLIMITED)
		return UNLIMITED;
	used = read_number(group, v2 ? "memory.current" : "memory.usage_in_bytes", "", UNLIMITED);
	cache = read_number(group, "memory.stat", v2 ? "inactive_file" : "total_inactive_file", 0) +
		read_number(group, "memory.stat", v2 ? "active_file" : "total_active_file", 0) / 2;
	return left_of(MIN(hard, high), used - MIN(used, cache));
}

static uint64_t pids_left(const struct cgroup *group)
{
	return left_of(read_number(group, "pids.max", "", UNLIMITED),
		       read_number(group, "pids.current", "", UNLIMITED));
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
	CLEANUP(text_deinit) struct text nothing = { 0 };

	/* A folder that is there opens, and then cannot be read. */
	if (!read_file(group, ".", &nothing) && errno != EISDIR)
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

bool cgroup_is_frozen(int process)
{
	CLEANUP(cgroup_deinit) struct cgroup group = { 0 };
	CLEANUP(text_deinit) struct text state = { 0 };

	if (cgroup_find(&group, process, "freezer") == CGROUP_FOUND &&
	    read_file(&group, "freezer.state", &state) && span_starts(text_span(&state), "FR"))
		return true;
	/* Version 2 freezes without a controller, so also beside version 1's. */
	return cgroup_find(&group, process, "unified") == CGROUP_FOUND &&
	       read_number(&group, "cgroup.events", "frozen", 0);
}
