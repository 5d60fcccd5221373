#include "perfmap-gen/luajit/follower.h"

#include "lib/base/clock.h"
#include "lib/cli/message.h"
#include "lib/luastack/luastack.h"
#include "perfmap-gen/luajit/journal.h"

#include <inttypes.h>
#include <libgen.h>
#include <sys/stat.h>

/* Enough to fetch all that the ring can hold. */
#define LAST_DRAINS 4U

/* RECORDING.perfmap does not exist before its first use. A failure shows when the file is opened.
 */
static void make_folder_for(const char *path)
{
	AUTO_FREE char *copy = strdup(path);

	if (copy)
		mkdir(dirname(copy), 0777);
}

static bool start_walker(struct follower *follower, struct error *err)
{
	const struct settings *settings = follower->settings;
	struct log *log = &follower->stacks.log;

	follower->walker = walker_attach(settings->perf, follower_receive, follower, err);
	if (!follower->walker) {
		error_prefix(err, "Lua stacks will have only their innermost function");
		follower->no_walker = *err;
		return true;
	}
	make_folder_for(settings->stacks);
	if (!log_open(log, settings->stacks, err) || !log_empty(log, err))
		return false;
	luastack_add_header(&log->pending);
	return log_flush(log, err);
}

bool follower_init(struct follower *follower, const struct settings *settings, struct error *err)
{
	CLEANUP(process_close) struct process self = { 0 };

	*follower = (struct follower){ .settings = settings };
	if (!process_open(&self, getpid(), err))
		return false;
	follower->clock_offset = process_clock_offset(&self);
	follower->memory = malloc(sizeof(*follower->memory));
	if (!follower->memory)
		return error_nomem(err);
	return !settings->perf || start_walker(follower, err);
}

struct followed *follower_find(const struct follower *follower, pid_t pid)
{
	vec_for_each(process, &follower->processes) {
		if ((*process)->target.process.pid == pid)
			return *process;
	}
	return NULL;
}

struct followed *follower_add(struct follower *follower, pid_t pid, struct error *err)
{
	struct followed *process = follower_find(follower, pid);

	if (process) {
		process->survey_due = process->search_due = 0;
		return process;
	}
	process = calloc(1, sizeof(*process));
	if (!process) {
		error_nomem(err);
		return NULL;
	}
	if (target_open(&process->target, pid, follower->settings, err) &&
	    (vec_push(&follower->processes, process) || error_nomem(err)))
		return process;
	target_close(&process->target);
	free(process);
	return NULL;
}

void follower_answer(const struct follower *follower, pid_t pid, const char *word)
{
	if (!follower->settings->serve)
		return;
	printf("%d %s\n", pid, word);
	fflush(stdout);
}

/* A process that exits is no fault. */
void follower_fail(struct follower *follower, struct followed *process, const struct error *err)
{
	if (!process->has_failed && err->code != ESRCH) {
		cli_report(err);
		follower->failures++;
	}
	process->has_failed = true;
}

static void tell_walker(struct follower *follower, struct followed *process)
{
	struct model *model = &process->target.model;
	struct error err;

	if (follower->walker && model->vms_changed &&
	    !walker_set_process(follower->walker, process->target.process.pid, model, &err))
		cli_report_warning(&err);
	model->vms_changed = false;
}

static bool start_journal(struct follower *follower, struct followed *process, struct error *err)
{
	const struct survey *survey = &process->target.survey;

	if (!process->journal.is_open) {
		if (!lua_journal_open(&process->journal, &process->target, follower->settings, err))
			return false;
		if (!follower->followed++ && follower->no_walker.text[0])
			cli_report_warning(&follower->no_walker);
	}
	process->started = survey->last_search ? survey->last_search : survey->began;
	lua_journal_start(&process->journal, process->started);
	return true;
}

static bool write_journal(struct follower *follower, struct followed *process, struct error *err)
{
	struct model *model = &process->target.model;
	struct log *journal = &process->journal;

	if (!process->started && !start_journal(follower, process, err))
		return false;
	if (!journal->is_open)
		return true;
	if (process->interpreter != model->layout.interpreter.start)
		lua_journal_add_interpreter(
			journal, model, process->interpreter ? monotonic_ns() : process->started);
	process->interpreter = model->layout.interpreter.start;
	if (process->target.survey.phase == SURVEY_IDLE)
		lua_journal_add_changes(journal, model, process->started);
	return log_flush(journal, err);
}

static void end_journal(struct follower *follower, struct followed *process, const char *reason)
{
	struct error err;

	if (!process->journal.is_open || !process->started)
		return;
	lua_journal_stop(&process->journal, reason);
	if (!log_flush(&process->journal, &err))
		follower_fail(follower, process, &err);
}

/* The walker's stacks name themselves, so they go on without it. */
static void limit_journal(struct follower *follower, struct followed *process)
{
	if (process->journal.size < JOURNAL_MAX_BYTES)
		return;
	cli_warn("%s has reached %" PRIu64 " MiB, and ends here", process->journal.name,
		 JOURNAL_MAX_BYTES / MIB);
	end_journal(follower, process, "full");
	log_close(&process->journal);
}

/* Changes are held back during a survey, which may yet name them or date them back. */
void follower_publish(struct follower *follower, struct followed *process)
{
	struct model *model = &process->target.model;
	struct error err;

	if (!model->has_layout || process->has_failed)
		return;
	tell_walker(follower, process);
	if (!write_journal(follower, process, &err))
		follower_fail(follower, process, &err);
	limit_journal(follower, process);
	if (process->target.survey.phase != SURVEY_IDLE)
		return;
	if (follower->stacks.log.is_open)
		stacks_add_changes(&follower->stacks, model);
	model_clear_changes(model);
}

bool follower_drain(struct follower *follower)
{
	const bool more = follower->walker && walker_drain(follower->walker);
	struct error err;

	if (!log_flush(&follower->stacks.log, &err)) {
		cli_report(&err);
		follower->failures++;
		walker_free(follower->walker);
		follower->walker = NULL;
	}
	return more;
}

/* The last stacks of a program are still named by what we know of it. */
static void end_program(struct follower *follower, struct followed *process, const char *reason)
{
	if (follower->walker)
		walker_forget_process(follower->walker, process->target.process.pid);
	process->target.model.vms_changed = false;
	for (size_t round = 0; round < LAST_DRAINS && follower_drain(follower); round++)
		;
	survey_deinit(&process->target.survey);
	follower_publish(follower, process);
	end_journal(follower, process, reason);
	process->started = process->interpreter = 0;
}

static void drop(struct follower *follower, size_t index, const char *reason)
{
	struct followed *process = follower->processes.items[index];

	end_program(follower, process, reason);
	for (; process->requests; process->requests--)
		follower_answer(follower, process->target.process.pid, "failed");
	follower->processes.items[index] = follower->processes.items[--follower->processes.count];
	log_close(&process->journal);
	target_close(&process->target);
	free(process);
}

/* An exiting process loses its memory before it is a zombie, and then cannot be opened again. */
static void follow_exec(struct follower *follower, struct followed *process)
{
	struct error err;

	end_program(follower, process, "exit");
	process->survey_due = process->search_due = process->interval = 0;
	if (process->is_fork)
		process->has_failed = true;
	else if (!target_reopen(&process->target, &err))
		follower_fail(follower, process, &err);
}

static void poll_process(struct follower *follower, struct followed *process)
{
	struct target *target = &process->target;

	if (!remote_check_gone(&target->remote)) {
		target_look(target, follower->memory);
		model_poll(&target->model, follower->memory, monotonic_ns());
	}
	if (remote_check_gone(&target->remote))
		follow_exec(follower, process);
	else
		follower_publish(follower, process);
}

void follower_poll(struct follower *follower)
{
	for (size_t i = follower->processes.count; i--;) {
		struct followed *process = follower->processes.items[i];
		const bool is_alive = process_is_alive(&process->target.process);

		if (is_alive && !process->has_failed)
			poll_process(follower, process);
		if (!is_alive || process->has_failed)
			drop(follower, i, "exit");
	}
}

void follower_finish(struct follower *follower)
{
	uint64_t drops;

	follower_drain(follower);
	follower->is_ending = true;
	follower_poll(follower);
	vec_for_each(process, &follower->processes)
		follower_survey_at_end(follower, *process);
	while (follower->processes.count)
		drop(follower, 0, "asked");
	drops = follower->walker ? walker_drops(follower->walker) : 0;
	if (follower->stacks.log.is_open)
		luastack_add_end(&follower->stacks.log.pending, drops);
	walker_free(follower->walker);
	follower->walker = NULL;
	follower_drain(follower);
	if (drops && !follower->settings->serve)
		cli_warn("%" PRIu64 " Lua stacks were dropped: sample at a lower rate", drops);
	if (follower->stacks.log.is_open && !follower->followed)
		log_remove(&follower->stacks.log);
	log_close(&follower->stacks.log);
	vec_deinit(&follower->processes);
	free(follower->memory);
}
