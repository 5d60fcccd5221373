#include "perf-scripts/record/targets/targets.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/cli/message.h"

#include <fcntl.h>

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

static bool read_mappings(struct targets *targets, struct target *target, struct error *err)
{
	CLEANUP(mappings_deinit) struct mappings mappings = { 0 };

	if (!mappings_read(&mappings, &target->process, err))
		return false;
	if (targets->archive)
		archive_hold(targets->archive, &target->process, &mappings);
	return recognise(&targets->recogniser, &target->process, &mappings, &target->runtimes, err);
}

/* Reading its maps takes a lock that the process may want, so two cheap signs decide when to. */
static bool look_at(struct targets *targets, struct target *target, struct error *err)
{
	CLEANUP(text_deinit) struct text stat = { 0 }, status = { 0 };
	uint64_t flags = 0, program = 0, code_kib = 0;
	struct span libraries;

	target->looked = monotonic_ns();
	if (!process_read_file(&target->process, "stat", &stat, err) ||
	    !process_read_file(&target->process, "status", &status, err))
		return false;
	libraries = process_status_field(text_span(&status), "VmLib");
	span_to_u64(span_word(&libraries), &code_kib);
	span_to_u64(process_stat_field(text_span(&stat), STAT_FLAGS), &flags);
	span_to_u64(process_stat_field(text_span(&stat), STAT_START_STACK), &program);
	span_to_u64(process_stat_field(text_span(&stat), STAT_USER_TIME), &target->cpu);
	if (target->changed &&
	    (!program || (program == target->program && code_kib == target->code_kib)))
		return true;
	if (program != target->program) {
		target->handed_over = target->unreadable = 0;
		target->has_journal = target->is_familiar = false;
		target->changed = targets->last_change = target->looked;
		target->cpu_at_exec = target->cpu;
		snprintf(target->process.name, sizeof(target->process.name), "%.*s",
			 SPAN_ARGS(process_status_field(text_span(&status), "Name")));
	}
	target->changed = MAX(target->changed, 1);
	target->program = program;
	target->code_kib = code_kib;
	target->is_bare_fork = flags & PF_FORKNOEXEC;
	return read_mappings(targets, target, err);
}

bool targets_add(struct targets *targets, pid_t pid, bool named, struct error *err)
{
	struct target target = { .named = named, .map.folder = -1 };
	const struct target *parent;

	if (targets_find(targets, pid))
		return true;
	if (!vec_reserve(&targets->all, targets->all.count + 1))
		return error_nomem(err);
	if (!process_open(&target.process, pid, err))
		return false;
	parent = targets_find(targets, target.process.parent);
	target.joined = parent ? parent->joined : target.process.parent != targets->root.pid;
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

static void release(struct targets *targets, struct target *target)
{
	if (targets->archive && target->map.folder >= 0 && !target->has_journal)
		archive_save_map(targets->archive, &target->map, &target->process);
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
	if (targets->root.pid)
		add_children(targets, &targets->root);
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

unsigned int targets_expected_runtimes(const struct targets *targets)
{
	unsigned int runtimes = targets_runtimes(targets);

	return runtimes || !targets->follow ? runtimes : UINT_MAX;
}

void targets_use_archive(struct targets *targets, struct archive *archive)
{
	struct error ignored;

	targets->archive = archive;
	vec_for_each(target, &targets->all)
		read_mappings(targets, target, &ignored);
}

void targets_deinit(struct targets *targets)
{
	vec_for_each(target, &targets->all)
		release(targets, target);
	vec_deinit(&targets->all);
	recogniser_deinit(&targets->recogniser);
	process_close(&targets->root);
}
