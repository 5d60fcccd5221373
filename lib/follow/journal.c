#include "lib/follow/journal.h"

#include "lib/base/clock.h"
#include "lib/map/journal.h"
#include "lib/map/place.h"

#include <fcntl.h>
#include <inttypes.h>

static bool choose_place(struct place *place, const struct followed *followed,
			 const struct follower *follower, struct error *err)
{
	const struct follow_runtime *runtime = follower->runtime;
	const char *folder = follower->settings->journal_folder;
	const struct process *process = &followed->process;

	if (!folder)
		return place_in_our_tmp(
			place, process->pid,
			runtime->suffix_in_tmp ? runtime->suffix_in_tmp(followed) : "journal", err);
	place->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (place->folder < 0)
		return error_errno(err, "%s", folder);
	snprintf(place->name, sizeof(place->name), "%d-%" PRIu64 ".%.14s", process->pid,
		 process->start_ticks, runtime->journal_suffix);
	snprintf(place->shown, sizeof(place->shown), "%.44s/%s", folder, place->name);
	return true;
}

static bool open_log(struct followed *process, const struct follower *follower, struct error *err)
{
	CLEANUP(place_deinit) struct place place = { .folder = -1 };
	int fd;

	if (follower->settings->output)
		return log_open(&process->journal, follower->settings->output, err);
	if (!choose_place(&place, process, follower, err))
		return false;
	fd = place_create(&place, O_RDWR | O_APPEND, 0600, (uid_t)-1, (gid_t)-1, err);
	if (fd < 0 && err->code == EEXIST)
		fd = place_open(&place, O_RDWR | O_APPEND, geteuid(), err);
	return fd >= 0 && log_adopt(&process->journal, fd, place.shown, err);
}

static bool belongs_to(const struct log *log, const struct journal_owner *owner)
{
	CLEANUP(input_close) struct input in = { 0 };
	struct journal_owner found;
	struct error ignored;
	char head[512], last = 0;
	const ssize_t size = pread(log->fd, head, sizeof(head), 0);

	if (size <= 0 || pread(log->fd, &last, 1, (off_t)log->size - 1) != 1 || last != '\n')
		return false;
	input_from_memory(&in, head, (size_t)size, log->name);
	return journal_read_header(&in, &found, &ignored) && journal_same_owner(&found, owner) &&
	       found.clock_offset == owner->clock_offset;
}

bool followed_journal_open(struct followed *process, const struct follower *follower, uint64_t time,
			   struct error *err)
{
	CLEANUP(process_close) struct process self = { 0 };
	struct journal_owner owner;

	if (!process_open(&self, getpid(), err) ||
	    !journal_owner_init(&owner, &process->process, &self, follower->runtime->name, err) ||
	    !open_log(process, follower, err))
		return false;
	if (belongs_to(&process->journal, &owner))
		return true;
	journal_add_header(&process->journal.pending, time, &owner);
	return log_empty(&process->journal, err);
}

void followed_journal_start(struct followed *process)
{
	text_printf(&process->journal.pending, "%" PRIu64 "\tstart\n", process->started);
}

void followed_journal_stop(struct followed *process, const char *reason)
{
	if (process->journal.is_open && process->started)
		text_printf(&process->journal.pending, "%" PRIu64 "\tstop\t%s\n", monotonic_ns(),
			    reason);
}
