/* Saves in FILE.perfmap what resolving needs and might not find later. */
#ifndef PERFMAP_RECORD_ARCHIVE_H
#define PERFMAP_RECORD_ARCHIVE_H

#include "lib/base/strset.h"
#include "lib/map/place.h"
#include "lib/proc/maps.h"
#include "perf-scripts/record/files.h"

/* A mapped file, held open so that it outlives its container, or an upgrade. */
struct held_file {
	int fd;
	char *copy; /* the first, to which later ones are links */
};

struct file_use {
	pid_t pid;
	uint32_t file;
};

/* A launched Node in a PID namespace signs its journal with a PID that perf does not see. */
struct alias {
	pid_t inner_pid, pid;
	uint64_t start_ticks;
};

struct archive {
	const struct files *files; /* NULL in a dry run, which saves nothing */
	uid_t user;		   /* who will resolve and read the recording */
	gid_t group;
	struct strset identities; /* "DEVICE INODE PATH", numbered as `held` is */
	VEC(struct held_file) held;
	VEC(struct file_use) uses;
	VEC(struct alias) aliases;
	bool warned;
};

void archive_deinit(struct archive *archive);

/* Holds the files that the process has mapped for execution. */
void archive_hold(struct archive *archive, const struct process *process,
		  const struct mappings *mappings);

/* Copies the held files that the user cannot read, or can no longer read, at their paths. */
void archive_save_binaries(struct archive *archive, uint64_t room);

/* Copies the plain map of a process that has no journal, if there is one. */
void archive_save_map(struct archive *archive, const struct place *map,
		      const struct process *process);

/* Copies the journal that perfmap-inject keeps in /tmp. */
void archive_save_journal(struct archive *archive, const struct process *process);

void archive_note_inner_pid(struct archive *archive, const struct process *process);

/* Copies the journals that launched Nodes wrote, under the PIDs that were noted. */
void archive_save_preloaded(struct archive *archive, const char *folder);

#endif
