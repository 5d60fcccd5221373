#include "perf-scripts/record/targets.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/cli/message.h"
#include "perf-scripts/record/preload.h"

#include <fcntl.h>

/* Node reaches the loader in a fraction of this, however long it waits for a CPU or the disk. */
#define LOADER_CPU_MS 250

/* A process that has not changed for a while is looked at less often. */
#define SETTLED_AFTER NS_PER_SECOND
#define SETTLED_INTERVAL (250 * NS_PER_MS)

struct target *targets_find(const struct targets *targets, pid_t pid)
{
	vec_for_each(target, &targets->all)
		if (target->process.pid == pid)
			return target;
	return NULL;
}

/* --no-addons or a read-only sandbox defeats the loader; packaged programs may ignore it. */
static void check_preloading(const struct targets *targets, struct target *target, uint64_t cpu)
{
	if (target->node == ATTACHMENT_PRELOADING &&
	    cpu - target->cpu_at_exec > (uint64_t)sysconf(_SC_CLK_TCK) * LOADER_CPU_MS / 1000)
		target->node = preload_is_used(targets->preloaded, &target->process)
				       ? ATTACHMENT_PRELOADED
				       : ATTACHMENT_WANTED;
}

static enum attachment way_into_node(const struct targets *targets, const struct process *process)
{
	return targets->preloaded && preload_is_offered(targets->preloaded, process)
		       ? ATTACHMENT_PRELOADING
		       : ATTACHMENT_WANTED;
}

static bool recognise_target(struct targets *targets, struct target *target, bool is_bare_fork,
			     struct error *err)
{
	CLEANUP(mappings_deinit) struct mappings mappings = { 0 };

	if (!mappings_read(&mappings, &target->process, err))
		return false;
	archive_hold(targets->archive, &target->process, &mappings);
	if (!recognise(&targets->recogniser, &target->process, &mappings, &target->runtimes, err))
		return false;
	/* A fork of Node runs no JS: it is on its way to an exec, or is listing code for us. */
	if ((target->runtimes & RUNTIME_NODE) && !target->node && !is_bare_fork)
		target->node = way_into_node(targets, &target->process);
	if ((target->runtimes & RUNTIME_LUAJIT) && !target->lua)
		target->lua = ATTACHMENT_WANTED;
	return true;
}

/* Reading its maps takes a lock that the process may want, so two cheap signs decide when to. */
static bool look_at(struct targets *targets, struct target *target, struct error *err)
{
	CLEANUP(text_deinit) struct text stat = { 0 }, status = { 0 };
	uint64_t flags = 0, program = 0, code_kib = 0, cpu = 0;
	struct span libraries;

	target->looked = monotonic_ns();
	if (!process_read_file(&target->process, "stat", &stat, err) ||
	    !process_read_file(&target->process, "status", &status, err))
		return false;
	libraries = process_status_field(text_span(&status), "VmLib");
	span_to_u64(span_word(&libraries), &code_kib);
	span_to_u64(process_stat_field(text_span(&stat), STAT_FLAGS), &flags);
	span_to_u64(process_stat_field(text_span(&stat), STAT_START_STACK), &program);
	span_to_u64(process_stat_field(text_span(&stat), STAT_USER_TIME), &cpu);
	check_preloading(targets, target, cpu);
	if (target->changed &&
	    (!program || (program == target->program && code_kib == target->code_kib)))
		return true;
	if (program != target->program) {
		target->node = target->lua = ATTACHMENT_NONE;
		target->changed = target->looked;
		target->cpu_at_exec = cpu;
	}
	target->changed = MAX(target->changed, 1);
	target->program = program;
	target->code_kib = code_kib;
	return recognise_target(targets, target, flags & PF_FORKNOEXEC, err);
}

bool targets_add(struct targets *targets, pid_t pid, bool named, struct error *err)
{
	struct target target = { .named = named, .map.folder = -1 };

	if (targets_find(targets, pid))
		return true;
	if (!vec_reserve(&targets->all, targets->all.count + 1))
		return error_nomem(err);
	if (!process_open(&target.process, pid, err))
		return false;
	place_of_map(&target.map, &target.process, err);
	/* If we may not even look, perf will be refused too, and that is the message to give. */
	if (!look_at(targets, &target, err) && named && err->code != EACCES && err->code != EPERM)
		cli_report_warning(err);
	targets->all.items[targets->all.count++] = target;
	targets->ever_added++;
	return true;
}

static void add_children(struct targets *targets, const struct process *parent)
{
	AUTO_FREE struct pids children = { 0 };
	struct error ignored;

	process_children(parent, &children, &ignored);
	vec_for_each(child, &children)
		if (*child != targets->self)
			targets_add(targets, *child, false, &ignored);
}

/* The last word of /proc/loadavg is the newest PID: while it stands still, nothing has forked. */
static bool may_have_forked(struct targets *targets)
{
	CLEANUP(text_deinit) struct text load = { 0 };
	uint64_t before = targets->newest_pid;
	const char *space;

	if (!file_read_at(AT_FDCWD, "/proc/loadavg", &load) ||
	    !(space = strrchr(text_string(&load), ' ')))
		return true;
	targets->newest_pid = strtoull(space, NULL, 10);
	/* A PID is handed out just before its process can be seen, so look twice. */
	if (targets->newest_pid != before)
		targets->searches_left = 2;
	return targets->searches_left && targets->searches_left--;
}

static void save_logs(struct targets *targets, const struct target *target)
{
	archive_note_inner_pid(targets->archive, &target->process);
	if (target->leased)
		archive_save_journal(targets->archive, &target->process);
	if (target->map.folder >= 0 && target->node != ATTACHMENT_DONE && !target->lua)
		archive_save_map(targets->archive, &target->map, &target->process);
}

static void release(struct targets *targets, struct target *target)
{
	if (targets->archive->files)
		save_logs(targets, target);
	place_deinit(&target->map);
	process_close(&target->process);
}

static void drop_exited(struct targets *targets)
{
	size_t kept = 0;

	vec_for_each(target, &targets->all) {
		if (process_is_alive(&target->process))
			targets->all.items[kept++] = *target;
		else
			release(targets, target);
	}
	targets->all.count = kept;
}

void targets_refresh(struct targets *targets)
{
	uint64_t now = monotonic_ns();
	struct error ignored;

	drop_exited(targets);
	vec_for_each(target, &targets->all)
		if (now - target->changed < SETTLED_AFTER ||
		    now - target->looked >= SETTLED_INTERVAL)
			look_at(targets, target, &ignored);
	if (!targets->follow || !may_have_forked(targets))
		return;
	if (targets->root)
		add_children(targets, targets->root);
	/* The list grows meanwhile, and so grandchildren are found. */
	for (size_t i = 0; i < targets->all.count; i++) {
		struct process parent = targets->all.items[i].process;

		add_children(targets, &parent);
	}
}

unsigned int targets_runtimes(const struct targets *targets)
{
	unsigned int runtimes = 0;

	vec_for_each(target, &targets->all)
		runtimes |= target->runtimes;
	return runtimes;
}

void targets_archive(struct targets *targets)
{
	vec_for_each(target, &targets->all)
		release(targets, target);
	targets->all.count = 0;
}

void targets_deinit(struct targets *targets)
{
	vec_for_each(target, &targets->all) {
		place_deinit(&target->map);
		process_close(&target->process);
	}
	vec_deinit(&targets->all);
	recogniser_deinit(&targets->recogniser);
}
