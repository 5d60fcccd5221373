#include "inject/logs/logfiles.h"

#include "inject/control/lease.h"
#include "inject/limits/room.h"
#include "lib/base/file.h"
#include "lib/cli/message.h"
#include "lib/map/journal.h"
#include "lib/proc/writer.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/fsuid.h>
#include <sys/vfs.h>

#define LOG_FLAGS (O_RDWR | O_APPEND)
/* Addresses give away a process's layout, so other users may not read them. */
#define LOG_MODE 0600
/* File times come from a coarse clock, and a process's start is in ticks. */
#define CLOCK_SLACK (50 * NS_PER_MS)
#define MIN_FREE_SPACE (64 * KIB)

static uint64_t size_of(const struct logfile *log)
{
	struct stat file;

	return log->fd >= 0 && fstat(log->fd, &file) == 0 ? (uint64_t)file.st_size : 0;
}

static void logfile_close(struct logfile *log)
{
	close_pointee(&log->fd);
	place_deinit(&log->place);
}

/*
 * A file system that belongs to a user namespace takes no file from a user whom that does not map.
 */
static bool create(struct logfile *log, const struct process *owner, struct error *err)
{
	uid_t user = owner ? owner->uid : (uid_t)-1;
	gid_t group = owner ? owner->gid : (gid_t)-1;

	log->fd = place_create(&log->place, LOG_FLAGS, LOG_MODE, user, group, err);
	if (log->fd >= 0 || err->code != EOVERFLOW || !owner)
		return log->fd >= 0;
	setfsgid(group);
	setfsuid(user);
	log->fd = place_create(&log->place, LOG_FLAGS, LOG_MODE, user, group, err);
	setfsuid(geteuid());
	setfsgid(getegid());
	return log->fd >= 0;
}

static bool remove_file(struct logfile *log, struct error *err)
{
	close_pointee(&log->fd);
	return unlinkat(log->place.folder, log->place.name, 0) == 0 ||
	       error_errno(err, "cannot replace %s", log->place.shown);
}

static bool is_journal_of(const struct logfile *journal, const struct journal_owner *owner)
{
	CLEANUP(input_close) struct input in = { 0 };
	struct journal_owner found;
	struct error ignored;

	return input_adopt(&in, file_reopen(journal->fd, O_RDONLY), journal->place.shown,
			   &ignored) &&
	       journal_read_header(&in, &found, &ignored) && journal_same_owner(&found, owner) &&
	       strcmp(found.runtime, owner->runtime) == 0;
}

static bool create_journal(struct logfile *journal, const struct target *target, bool by_path,
			   const struct journal_owner *owner, struct error *err)
{
	CLEANUP(text_deinit) struct text header = { 0 };
	struct error ignored;

	journal_add_header(&header, lease_clock() - (uint64_t)owner->clock_offset, owner);
	if (header.failed)
		return error_nomem(err);
	if (!create(journal, by_path ? &target->process : NULL, err))
		return false;
	if (file_write_all(journal->fd, header.data, header.size))
		return true;
	error_errno(err, "cannot write %s", journal->place.shown);
	remove_file(journal, &ignored);
	return false;
}

/* A writer that was killed, or that an exec has ended, may have stopped inside a line. */
static void end_last_line(const struct logfile *log)
{
	uint64_t size = size_of(log);
	char last;

	if (size && pread(log->fd, &last, 1, (off_t)size - 1) == 1 && last != '\n')
		file_write_all(log->fd, "\n", 1);
}

static bool open_journal(struct logfile *journal, const struct target *target, bool by_path,
			 struct error *err)
{
	const struct process *process = &target->process;
	struct journal_owner owner;

	if (!journal_owner_init(&owner, process, process, "node", err))
		return false;
	journal->fd = place_open(&journal->place, LOG_FLAGS, process->uid, err);
	if (journal->fd < 0 && err->code != ENOENT)
		return false;
	if (journal->fd >= 0 && is_journal_of(journal, &owner)) {
		end_last_line(journal);
		return !by_path || fchown(journal->fd, process->uid, process->gid) == 0 ||
		       errno == EPERM || error_errno(err, "%s", journal->place.shown);
	}
	return (journal->fd < 0 || remove_file(journal, err)) &&
	       create_journal(journal, target, by_path, &owner, err);
}

static bool is_our_tmp(const struct place *place)
{
	struct stat ours, theirs;

	return stat("/tmp", &ours) == 0 && fstat(place->folder, &theirs) == 0 &&
	       file_is_same(&ours, &theirs);
}

static bool place_journal(struct place *place, const struct target *target, bool by_path,
			  struct error *err)
{
	if (by_path && !place_of_map(place, &target->process, err))
		return false;
	if (!by_path || is_our_tmp(place)) {
		place_deinit(place);
		return place_in_our_tmp(place, target->pid, "journal", err);
	}
	snprintf(place->name, sizeof(place->name), "perf-%d.journal", target->process.inner_pid);
	snprintf(place->shown, sizeof(place->shown), "/proc/%d/root/tmp/%s", target->pid,
		 place->name);
	cli_warn("%d: we may not hand it a file, so its journal is %s and ends with its /tmp",
		 target->pid, place->shown);
	return true;
}

static bool predates(const struct stat *file, const struct process *process)
{
	uint64_t start = process->start_ticks * (NS_PER_SECOND / (uint64_t)sysconf(_SC_CLK_TCK));
	struct timespec wall, boot;

	clock_gettime(CLOCK_REALTIME, &wall);
	clock_gettime(CLOCK_BOOTTIME, &boot);
	return timespec_ns(file->st_mtim) + CLOCK_SLACK <
	       timespec_ns(wall) - timespec_ns(boot) + start;
}

static bool open_map(struct logfiles *logs, const struct target *target, struct error *err)
{
	const struct process *process = &target->process;
	struct logfile *map = &logs->map;
	enum writer writer;
	struct stat file;

	map->fd = place_open(&map->place, LOG_FLAGS, process->uid, err);
	if (map->fd < 0)
		return err->code == ENOENT && create(map, process, err);
	if (fstat(map->fd, &file) != 0)
		return error_errno(err, "%s", map->place.shown);
	writer = process_find_writer(process, &file);
	if (writer == WRITER_OVERWRITES) {
		cli_say("%d: it writes %s by itself, so only the journal is added", target->pid,
			map->place.shown);
		close_pointee(&map->fd);
	}
	if (writer != WRITER_NONE)
		return true;
	if (predates(&file, process) || (uint64_t)file.st_size > DEFAULT_SIZE_LIMIT)
		return remove_file(map, err) && create(map, process, err);
	return old_map_take_out(&logs->old_map, map->fd) ||
	       error_errno(err, "%s", map->place.shown);
}

static bool has_room(const struct logfile *log, struct error *err)
{
	struct statfs space;

	if (log->fd < 0 || fstatfs(log->fd, &space) != 0 || !space.f_blocks ||
	    space.f_bfree * (uint64_t)space.f_bsize >= MIN_FREE_SPACE)
		return true;
	errno = ENOSPC;
	return error_errno(err, "%s", log->place.shown);
}

/* Stock perf looks in our /tmp once a container has gone, so the map is of some use there too. */
static void open_map_or_warn(struct logfiles *logs, const struct target *target, bool by_path)
{
	struct logfile *map = &logs->map;
	bool elsewhere = !process_shares_namespace(&target->process, "mnt");
	struct error err, ignored;

	if (place_of_map(&map->place, &target->process, &err) && open_map(logs, target, &err) &&
	    has_room(map, &err))
		return;
	logfile_close(map);
	error_prefix(&err, "%d: no map where perf looks for it", target->pid);
	if (!*err.hint)
		error_hint(&err, "perfmap-record and perfmap-resolve need only the journal");
	cli_report_warning(&err);
	if (elsewhere && !by_path &&
	    (!place_in_our_tmp(&map->place, target->pid, "map", &ignored) ||
	     !open_map(logs, target, &ignored)))
		logfile_close(map);
}

/* The default is at most half of what is free, since the application may need the same disk. */
static uint64_t limit_for(const struct logfile *log, const struct target *target)
{
	const uint64_t asked = target->request->size_limit;
	uint64_t limit = asked ? asked : DEFAULT_SIZE_LIMIT;
	struct statfs space;
	struct room room;

	if (log->fd < 0 || fstatfs(log->fd, &space) != 0)
		return limit;
	if (!asked && space.f_blocks)
		limit = MIN(limit, size_of(log) + space.f_bavail * (uint64_t)space.f_bsize / 2);
	if (space.f_type != TMPFS_MAGIC)
		return limit;
	/* The agent stops before this, unless the memory limit is one that it cannot see. */
	room = room_measure(target->process.dir);
	return MIN(MIN(limit, asked ? asked : DEFAULT_TMPFS_SIZE_LIMIT), room_memory(&room) / 3);
}

static uint64_t choose_limit(const struct logfiles *logs, const struct target *target)
{
	uint64_t journal = limit_for(&logs->journal, target), map = limit_for(&logs->map, target);

	return MIN(journal, map);
}

/* The old journal is kept for recordings that are not resolved yet. */
static bool start_afresh(struct logfiles *logs, const struct target *target, bool by_path,
			 struct error *err)
{
	const struct place *place = &logs->journal.place;
	char old[sizeof(place->name) + sizeof(".old")];

	snprintf(old, sizeof(old), "%s.old", place->name);
	if (renameat(place->folder, place->name, place->folder, old) != 0)
		return error_errno(err, "cannot rename %s", place->shown);
	if (!target->request->fresh)
		cli_say("%d: its journal takes up much of the size limit, so it starts afresh; "
			"the old one is kept as %s.old",
			target->pid, place->shown);
	close_pointee(&logs->journal.fd);
	return open_journal(&logs->journal, target, by_path, err);
}

static bool open_both(struct logfiles *logs, const struct target *target, bool by_path,
		      struct error *err)
{
	if (!place_journal(&logs->journal.place, target, by_path, err) ||
	    !open_journal(&logs->journal, target, by_path, err) || !has_room(&logs->journal, err))
		return false;
	open_map_or_warn(logs, target, by_path);
	logs->size_limit = choose_limit(logs, target);
	return size_of(&logs->journal) <=
		       MAX(target->request->fresh ? 0 : logs->size_limit / 2, MIN_SIZE_LIMIT) ||
	       start_afresh(logs, target, by_path, err);
}

bool logfiles_open(struct logfiles *logs, const struct target *target, bool by_path,
		   struct error *err)
{
	return open_both(logs, target, by_path, err) || error_prefix(err, "%d", target->pid);
}

void logfiles_close(struct logfiles *logs)
{
	logfile_close(&logs->journal);
	logfile_close(&logs->map);
	old_map_deinit(&logs->old_map);
}

uint64_t logfiles_size(const struct target *target)
{
	CLEANUP(logfiles_close) struct logfiles logs = LOGFILES_CLOSED;
	const struct process *process = &target->process;
	struct journal_owner owner;
	struct error ignored;

	if (place_in_our_tmp(&logs.journal.place, target->pid, "journal", &ignored))
		logs.journal.fd = place_open(&logs.journal.place, O_RDONLY, process->uid, &ignored);
	if (logs.journal.fd < 0 ||
	    !journal_owner_init(&owner, process, process, "node", &ignored) ||
	    !is_journal_of(&logs.journal, &owner))
		return 0;
	if (place_of_map(&logs.map.place, process, &ignored))
		logs.map.fd = place_open(&logs.map.place, O_RDONLY, process->uid, &ignored);
	return size_of(&logs.journal) + size_of(&logs.map);
}
