#include "lib/follow/processes.h"

#include "lib/cli/message.h"
#include "lib/follow/journal.h"
#include "lib/follow/stackfile.h"

#include <inttypes.h>
#include <libgen.h>
#include <sys/stat.h>

/* Enough to fetch all that the ring can hold. */
#define LAST_DRAINS 8U
#define JOURNAL_MAX_BYTES (256 * MIB)

static struct followed *find(const struct follower *follower, pid_t pid)
{
	vec_for_each(process, &follower->processes) {
		if ((*process)->process.pid == pid)
			return *process;
	}
	return NULL;
}

static void followed_free(struct followed *process)
{
	log_close(&process->journal);
	remote_close(&process->remote);
	process_close(&process->process);
	free(process->state);
	free(process);
}

static struct followed *add(struct follower *follower, pid_t pid, struct error *err)
{
	struct followed *process = calloc(1, sizeof(*process));

	if (!process) {
		error_nomem(err);
		return NULL;
	}
	process->state = calloc(1, follower->runtime->state_size);
	if (process_open(&process->process, pid, err) &&
	    remote_open(&process->remote, &process->process, err) &&
	    ((process->state && vec_push(&follower->processes, process)) || error_nomem(err)))
		return process;
	followed_free(process);
	return NULL;
}

/*
 * A walker may introduce a function only once, so all records of a process must go to one place.
 * For a fork that has gone already, that is its parent, which knows whatever was inherited.
 */
static struct followed *owner_of(struct follower *follower, const struct walker_header *record)
{
	struct followed *process = find(follower, (pid_t)record->pid), *parent;
	struct error ignored;

	if (process && process->is_walked)
		return process;
	parent = find(follower, (pid_t)record->layout_pid);
	if (!parent || !parent->is_walked || !follower->runtime->inherit)
		return NULL;
	if (!process && !follower->settings->output && !follower->is_ending &&
	    (process = add(follower, (pid_t)record->pid, &ignored)))
		process->is_fork = true;
	if (!process)
		return parent;
	process->is_walked = true;
	follower->runtime->inherit(follower, process, parent);
	return process;
}

static void receive(void *context, const struct walker_header *record, size_t size)
{
	struct follower *follower = context;
	struct followed *process = owner_of(follower, record);

	if (process)
		follower->runtime->receive(follower, process, record, size);
}

/* RECORDING.perfmap may not exist yet. A failure shows when the file is opened. */
static void make_folder_for(const char *path)
{
	AUTO_FREE char *copy = strdup(path);

	if (copy)
		mkdir(dirname(copy), 0777);
}

static void tell_why_no_walker(struct follower *follower)
{
	if (follower->no_walker.text[0])
		cli_report_warning(&follower->no_walker);
	follower->no_walker.text[0] = '\0';
}

static bool start_walker(struct follower *follower, struct error *err)
{
	const struct follow_settings *settings = follower->settings;
	const struct follow_runtime *runtime = follower->runtime;
	struct log *log = &follower->stacks;

	follower->walker =
		walker_attach(settings->perf, runtime->walker_image(), receive, follower, err);
	if (!follower->walker) {
		follower->no_walker = *err;
		if (runtime->without_walker)
			error_prefix(&follower->no_walker, "%s", runtime->without_walker);
		else
			tell_why_no_walker(follower);
		return true;
	}
	make_folder_for(settings->stacks);
	if (!log_open(log, settings->stacks, err) || !log_empty(log, err))
		return false;
	stackfile_add_header(&log->pending, runtime->stacks_magic, runtime->stacks_version);
	return log_flush(log, err);
}

bool follower_init(struct follower *follower, struct error *err)
{
	CLEANUP(process_close) struct process self = { 0 };

	if (!process_open(&self, getpid(), err))
		return false;
	follower->clock_offset = process_clock_offset(&self);
	follower->memory = malloc(sizeof(*follower->memory));
	if (!follower->memory)
		return error_nomem(err);
	return !follower->settings->perf || start_walker(follower, err);
}

struct memory *follower_look(struct follower *follower, struct followed *process)
{
	memory_begin(follower->memory, remote_source(&process->remote));
	return follower->memory;
}

void follower_walk(struct follower *follower, struct followed *process, const void *layout)
{
	struct error err;

	if (!follower->walker)
		return;
	process->is_walked = true;
	if (!walker_set_process(follower->walker, process->process.pid, layout, &err))
		cli_report_warning(&err);
}

static void answer(const struct follower *follower, pid_t pid, const char *word)
{
	if (!follower->settings->serve)
		return;
	printf("%d %s\n", pid, word);
	fflush(stdout);
}

void follower_answer(const struct follower *follower, struct followed *process, const char *word)
{
	for (; process->requests && !process->has_failed; process->requests--)
		answer(follower, process->process.pid, word);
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

bool follower_start_journal(struct follower *follower, struct followed *process, uint64_t time,
			    struct error *err)
{
	if (!process->journal.is_open) {
		if (!followed_journal_open(process, follower, time, err))
			return false;
		follower->followed++;
		tell_why_no_walker(follower);
	}
	process->started = time;
	followed_journal_start(process);
	return true;
}

static void write_journal(struct follower *follower, struct followed *process)
{
	struct log *journal = &process->journal;
	const bool is_full = journal->size + journal->pending.size >= JOURNAL_MAX_BYTES;
	struct error err;

	if (is_full) {
		cli_warn("%s has reached %" PRIu64 " MiB, and ends here", journal->name,
			 JOURNAL_MAX_BYTES / MIB);
		followed_journal_stop(process, "full");
	}
	if (!log_flush(journal, &err))
		follower_fail(follower, process, &err);
	if (is_full || !journal->is_open)
		log_close(journal);
}

void follower_write_journals(struct follower *follower)
{
	vec_for_each(process, &follower->processes)
		write_journal(follower, *process);
}

bool follower_drain(struct follower *follower)
{
	const bool more = follower->walker && walker_drain(follower->walker);
	struct error err;

	if (!log_flush(&follower->stacks, &err)) {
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
		walker_forget_process(follower->walker, process->process.pid);
	for (size_t round = 0; round < LAST_DRAINS && follower_drain(follower); round++)
		;
	follower->runtime->end(follower, process);
	memset(process->state, 0, follower->runtime->state_size);
	followed_journal_stop(process, reason);
	write_journal(follower, process);
	process->started = 0;
	process->is_walked = false;
}

static void drop(struct follower *follower, size_t index, const char *reason)
{
	struct followed *process = follower->processes.items[index];

	end_program(follower, process, reason);
	for (; process->requests; process->requests--)
		answer(follower, process->process.pid, "failed");
	follower->processes.items[index] = follower->processes.items[--follower->processes.count];
	followed_free(process);
}

/* An exiting process loses its memory before it is a zombie, and then cannot be opened again. */
static void follow_exec(struct follower *follower, struct followed *process)
{
	struct error err;

	end_program(follower, process, "exit");
	remote_close(&process->remote);
	if (process->is_fork)
		process->has_failed = true;
	else if (remote_open(&process->remote, &process->process, &err))
		follower->runtime->request(follower, process);
	else
		follower_fail(follower, process, &err);
}

static void poll_process(struct follower *follower, struct followed *process)
{
	if (follower->runtime->poll && !remote_check_gone(&process->remote))
		follower->runtime->poll(follower, process);
	if (remote_check_gone(&process->remote))
		follow_exec(follower, process);
}

void follower_poll(struct follower *follower)
{
	for (size_t i = follower->processes.count; i--;) {
		struct followed *process = follower->processes.items[i];
		const bool is_alive = process_is_alive(&process->process);

		if (is_alive && !process->has_failed)
			poll_process(follower, process);
		if (!is_alive || process->has_failed)
			drop(follower, i, "exit");
	}
}

void follower_request(struct follower *follower, pid_t pid)
{
	struct followed *process = find(follower, pid);
	struct error err;

	/* The PID may have a new owner, or its process a new program. */
	if (process)
		remote_check_exec(&process->remote);
	if (process && process->remote.is_gone)
		follower_poll(follower);
	process = find(follower, pid);
	if (process || (process = add(follower, pid, &err))) {
		process->requests++;
		process->is_fork = false;
		follower->runtime->request(follower, process);
		return;
	}
	answer(follower, pid, "failed");
	if (follower->settings->serve && err.code == ESRCH)
		return;
	cli_report(&err);
	follower->failures++;
}

static void finish_stacks(struct follower *follower)
{
	const uint64_t drops = follower->walker ? walker_drops(follower->walker) : 0;

	if (follower->stacks.is_open)
		stackfile_add_end(&follower->stacks.pending, drops);
	walker_free(follower->walker);
	follower->walker = NULL;
	follower_drain(follower);
	if (drops && !follower->settings->serve)
		cli_warn("%" PRIu64 " %s stacks were dropped: sample at a lower rate", drops,
			 follower->runtime->language);
	if (follower->stacks.is_open && !follower->followed)
		log_remove(&follower->stacks);
	log_close(&follower->stacks);
}

void follower_finish(struct follower *follower)
{
	follower_drain(follower);
	follower->is_ending = true;
	follower_poll(follower);
	vec_for_each(process, &follower->processes) {
		if (follower->runtime->last_look && !(*process)->has_failed)
			follower->runtime->last_look(follower, *process);
	}
	while (follower->processes.count)
		drop(follower, 0, "asked");
	finish_stacks(follower);
	vec_deinit(&follower->processes);
	free(follower->memory);
}
