#include "perf-scripts/record/targets/cgroup.h"

#include "lib/base/file.h"

#include <fcntl.h>
#include <glob.h>

#define CGROUP_MOUNT "/sys/fs/cgroup"

/* Where systemd's hierarchy is: under cgroup v2, under v1, and under both. */
static const char *const hierarchies[] = { CGROUP_MOUNT, CGROUP_MOUNT "/systemd",
					   CGROUP_MOUNT "/unified" };

/* Both have a line "ID:CONTROLLERS:PATH" for each hierarchy, in the same order. */
static bool is_within(struct span groups, struct span container)
{
	while (container.size) {
		struct span outer = span_cut(&container, '\n'), inner = span_cut(&groups, '\n');

		outer.size -= span_ends(outer, "/");
		if (inner.size < outer.size || memcmp(inner.data, outer.data, outer.size) != 0)
			return false;
		span_advance(&inner, outer.size);
		/* Paths outside our cgroup namespace start with "/..". */
		if ((inner.size && !span_starts(inner, "/")) || span_starts(inner, "/.."))
			return false;
	}
	return true;
}

static bool is_kernel_thread(pid_t pid)
{
	CLEANUP(process_close) struct process process = { 0 };
	struct error ignored;

	return process_open(&process, pid, &ignored) && (process_flags(&process) & PF_KTHREAD);
}

/* Unlike cgroup.procs, this also works in a debug container, which cannot see the folder. */
bool cgroup_members_like(struct span groups, struct pids *out, struct error *err)
{
	CLEANUP(text_deinit) struct text theirs = { 0 };
	AUTO_CLOSEDIR DIR *proc = opendir("/proc");
	char path[32];
	uint64_t pid;

	if (!proc)
		return error_errno(err, "/proc");
	for (const struct dirent *entry; (entry = readdir(proc));) {
		if (!span_to_u64(span_of(entry->d_name), &pid))
			continue;
		snprintf(path, sizeof(path), "%d/cgroup", (pid_t)pid);
		if (!file_read_at(dirfd(proc), path, &theirs) ||
		    !is_within(text_span(&theirs), groups))
			continue;
		if (is_kernel_thread((pid_t)pid))
			return error_code(err, EINVAL, "its cgroup is the whole machine");
		if (!vec_push(out, (pid_t)pid))
			return error_nomem(err);
	}
	return true;
}

static bool is_subfolder(const struct dirent *entry)
{
	return entry->d_type == DT_DIR && strcmp(entry->d_name, ".") != 0 &&
	       strcmp(entry->d_name, "..") != 0;
}

/* False if the folder is no cgroup. A member outside our PID namespace is listed as 0. */
/* NOLINTNEXTLINE(misc-no-recursion): the limit on descriptors bounds the depth. */
static bool add_tree(int parent, const char *name, struct pids *out)
{
	AUTO_CLOSEDIR DIR *folder = file_list_folder(parent, name);
	CLEANUP(text_deinit) struct text list = { 0 };
	uint64_t pid;

	if (!folder || !file_read_at(dirfd(folder), "cgroup.procs", &list))
		return false;
	for (struct span rest = text_span(&list); span_to_u64(span_cut(&rest, '\n'), &pid);)
		if (pid)
			(void)vec_push(out, (pid_t)pid);
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (is_subfolder(entry))
			add_tree(dirfd(folder), entry->d_name, out);
	return true;
}

/* systemd puts backslashes in its names, so they escape nothing here. */
static bool add_matches(const char *hierarchy, const char *path, struct pids *out)
{
	CLEANUP(text_deinit) struct text pattern = { 0 };
	bool found = false;
	glob_t matches;

	text_printf(&pattern, "%s/%s/", hierarchy, path);
	if (glob(text_string(&pattern), GLOB_NOESCAPE | GLOB_NOSORT, NULL, &matches) != 0)
		return false;
	for (size_t i = 0; i < matches.gl_pathc; i++)
		found |= add_tree(AT_FDCWD, matches.gl_pathv[i], out);
	globfree(&matches);
	return found;
}

bool cgroup_members_at(const char *path, struct pids *out, struct error *err)
{
	bool found = path[0] == '/' && add_matches("", path, out);

	for (size_t i = 0; !found && i < ARRAY_SIZE(hierarchies); i++)
		found = add_matches(hierarchies[i], path, out);
	if (!found) {
		error_code(err, ENOENT, "%s: no such cgroup", path);
		return error_hint(err, "a member's /proc/PID/cgroup has its path");
	}
	vec_for_each(pid, out)
		if (is_kernel_thread(*pid))
			return error_code(err, EINVAL, "%s: that cgroup is the whole machine",
					  path);
	return true;
}

/* Only slices are searched: a container below some other unit may have a unit of the same name. */
/* NOLINTNEXTLINE(misc-no-recursion): as above. */
static bool add_unit(int parent, const char *slice, const char *unit, struct pids *out)
{
	AUTO_CLOSEDIR DIR *folder = file_list_folder(parent, slice);

	if (!folder)
		return false;
	if (add_tree(dirfd(folder), unit, out))
		return true;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (span_ends(span_of(entry->d_name), ".slice") &&
		    add_unit(dirfd(folder), entry->d_name, unit, out))
			return true;
	return false;
}

bool cgroup_members_of_unit(const char *unit, struct pids *out, struct error *err)
{
	CLEANUP(text_deinit) struct text name = { 0 };
	struct span given = span_of(unit);
	bool has_type = span_ends(given, ".service") || span_ends(given, ".scope") ||
			span_ends(given, ".slice");

	text_printf(&name, "%s%s", unit, has_type ? "" : ".service");
	for (size_t i = 0; i < ARRAY_SIZE(hierarchies); i++)
		if (add_unit(AT_FDCWD, hierarchies[i], text_string(&name), out))
			return true;
	error_code(err, ENOENT, "%s: no such unit is running", text_string(&name));
	return error_hint(err, "list those that are: systemctl list-units --state=running");
}
