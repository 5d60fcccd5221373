/*
 * Members are found through /proc/PID/cgroup, which gives the same list as cgroup.procs but also
 * works in a debug container, where the target's cgroup is outside what is mounted.
 */
#include "perf-scripts/record/cgroup.h"

#include "lib/base/file.h"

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

static bool consider(pid_t pid, pid_t member, struct span container, struct pids *out,
		     struct error *err)
{
	CLEANUP(process_close) struct process process = { 0 };
	CLEANUP(text_deinit) struct text groups = { 0 };

	if (!process_open(&process, pid, err) ||
	    !process_read_file(&process, "cgroup", &groups, err) ||
	    !is_within(text_span(&groups), container))
		return true;
	if (!(process_flags(&process) & PF_KTHREAD))
		return vec_push(out, pid) || error_nomem(err);
	error_set(err, "%d: it is in no container: its cgroup is the whole machine", member);
	return error_hint(err, "take it and its descendants with: perfmap-record --tree -p %d",
			  member);
}

bool cgroup_members(pid_t member, struct pids *out, struct error *err)
{
	CLEANUP(process_close) struct process process = { 0 };
	CLEANUP(text_deinit) struct text container = { 0 };
	AUTO_CLOSEDIR DIR *proc = opendir("/proc");
	uint64_t pid;

	if (!proc)
		return error_errno(err, "/proc");
	if (!process_open(&process, member, err) ||
	    !process_read_file(&process, "cgroup", &container, err))
		return false;
	for (const struct dirent *entry; (entry = readdir(proc));)
		if (span_to_u64(span_of(entry->d_name), &pid) &&
		    !consider((pid_t)pid, member, text_span(&container), out, err))
			return false;
	return true;
}
