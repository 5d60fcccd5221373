#include "perf-scripts/record/runtimes/node/agent_journal.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/cli/message.h"

#include <fcntl.h>
#include <inttypes.h>

/* Enough for the two lines of a header, or for a stop record. */
#define FEW_LINES 512
/* Less growth than this is not worth the pause of a new listing. */
#define SMALL_GROWTH (256 * KIB)
/* How long after the attach a thread may still be listed. */
#define LISTING_TIME (2 * NS_PER_SECOND)

/* Returns the reason if the journal ends with a stop record, and else an empty span. */
static struct span stop_reason(int fd, off_t size, char tail[FEW_LINES])
{
	ssize_t got = pread(fd, tail, FEW_LINES, MAX(size - FEW_LINES, 0));
	struct span rest = { tail, (size_t)MAX(got, 0) }, line = { 0 };

	if (!span_ends(rest, "\n"))
		return line;
	while (rest.size)
		line = span_cut(&rest, '\n');
	span_cut(&line, '\t');
	return span_is(span_cut(&line, '\t'), "stop") ? span_cut(&line, '\t') : rest;
}

static int open_in_tmp(const struct process *process)
{
	CLEANUP(place_deinit) struct place place = { .folder = -1 };
	struct error ignored;

	if (!place_in_our_tmp(&place, process->pid, "journal", &ignored))
		return -1;
	return place_open(&place, O_RDONLY, process->uid, &ignored);
}

void agent_journal_init(struct agent_journal *journal, const struct process *process)
{
	char tail[FEW_LINES];
	struct stat file;

	*journal = (struct agent_journal){ .fd = open_in_tmp(process) };
	if (journal->fd >= 0 && process_is_newer_than(process, journal->fd))
		close_pointee(&journal->fd);
	if (journal->fd < 0 || fstat(journal->fd, &file) != 0)
		return;
	journal->seen = file.st_size;
	/* Every name ends at a stop, so nothing before it can matter. */
	if (stop_reason(journal->fd, file.st_size, tail).size)
		journal->from = file.st_size;
}

void agent_journal_reopen(struct agent_journal *journal, const struct process *process,
			  struct archive *archive)
{
	AUTO_CLOSE int fd = open_in_tmp(process);
	struct stat held, now;

	if (fd < 0 || fstat(fd, &now) != 0 ||
	    (journal->fd >= 0 && fstat(journal->fd, &held) == 0 && file_is_same(&held, &now)))
		return;
	agent_journal_save(journal, process, archive);
	journal->fd = take_fd(&fd);
	journal->from = journal->seen = 0;
}

void agent_journal_watch(struct agent_journal *journal, const struct process *process)
{
	char tail[FEW_LINES];
	struct span reason;
	struct stat file;

	if (journal->fd < 0 || fstat(journal->fd, &file) != 0 || file.st_size == journal->seen)
		return;
	journal->seen = file.st_size;
	reason = stop_reason(journal->fd, file.st_size, tail);
	if (span_is(reason, "full"))
		cli_warn(
			"%d: logging has stopped at its size limit, so JS frames have no names from "
			"now on\n  allow more with --max-log-size, or make room in /tmp",
			process->pid);
	else if (span_is(reason, "memory"))
		cli_warn(
			"%d: logging has stopped before it could use up the process's memory, so JS "
			"frames have no names from now on\n  raise its limit, or put its /tmp on a disk",
			process->pid);
	else if (span_is(reason, "fault"))
		cli_warn(
			"%d: logging has failed, so JS frames have no names from now on\n"
			"  for the cause: perfmap-inject --status %d",
			process->pid, process->pid);
}

/* The time of the first line after this offset that has one, or 0. */
static uint64_t time_after(int fd, off_t offset)
{
	char lines[32 * KIB];
	ssize_t got = pread(fd, lines, sizeof(lines), offset);
	struct span rest = { lines, (size_t)MAX(got, 0) };
	uint64_t time = 0;

	span_cut(&rest, '\n');
	while (rest.size && !time) {
		struct span line = span_cut(&rest, '\n');

		span_to_u64(span_cut(&line, '\t'), &time);
	}
	return time;
}

/* A listing has the time at which the journal began, so whatever is later was added to it. */
bool agent_journal_is_bloated(const struct agent_journal *journal)
{
	off_t allowed = MAX(journal->seen / 10, (off_t)SMALL_GROWTH);

	return journal->fd >= 0 && journal->seen > allowed &&
	       time_after(journal->fd, journal->seen - allowed) >
		       time_after(journal->fd, 0) + LISTING_TIME;
}

static struct span read_header(int fd, char lines[FEW_LINES])
{
	ssize_t got = pread(fd, lines, FEW_LINES, 0);
	struct span rest = { lines, (size_t)MAX(got, 0) };

	span_cut(&rest, '\n');
	span_cut(&rest, '\n');
	return span_between(lines, rest.data);
}

void agent_journal_save(struct agent_journal *journal, const struct process *process,
			struct archive *archive)
{
	char lines[FEW_LINES], name[80];
	struct stat file;

	if (journal->fd >= 0 && fstat(journal->fd, &file) == 0 && file.st_size > journal->from &&
	    lseek(journal->fd, journal->from, SEEK_SET) >= 0) {
		snprintf(name, sizeof(name), "%d-%" PRIu64 ".%u.node.journal", process->pid,
			 process->start_ticks, journal->saved++);
		archive_save_log(archive, bundle_journal(name),
				 journal->from ? read_header(journal->fd, lines) : span_of(""),
				 journal->fd);
	}
	close_pointee(&journal->fd);
}

/* The agent's files are private, unlike a map that Node itself wrote under --perf-basic-prof. */
static void remove_log(const struct place *place, const struct process *process)
{
	struct error ignored;
	AUTO_CLOSE int fd = place_open(place, O_RDONLY, process->uid, &ignored);
	struct stat file;

	if (fd >= 0 && fstat(fd, &file) == 0 && !(file.st_mode & (S_IRWXG | S_IRWXO)))
		unlinkat(place->folder, place->name, 0);
}

void agent_logs_remove(const struct process *process, const struct place *map)
{
	static const char *const suffixes[] = { "journal", "journal.old" };

	remove_log(map, process);
	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++) {
		CLEANUP(place_deinit) struct place place = { .folder = -1 };
		struct error ignored;

		if (place_in_our_tmp(&place, process->pid, suffixes[i], &ignored))
			remove_log(&place, process);
	}
}
