/* Saves in FILE.perfmap what resolving needs and might not find later. */
#ifndef PERFMAP_RECORD_ARCHIVE_H
#define PERFMAP_RECORD_ARCHIVE_H

#include "lib/base/strset.h"
#include "lib/map/place.h"
#include "lib/proc/maps.h"
#include "perf-scripts/record/output/files.h"

/* A mapped file, held open so that it outlives its container, or an upgrade. */
struct held_file {
	int fd;
	char *copy; /* the part that it was first saved as, to which later ones are links */
};

struct file_use {
	pid_t pid;
	uint32_t file;
};

struct archive {
	const struct files *files;
	int store; /* a folder through which windows share their copies of binaries, or 0 */
	struct strset identities; /* "DEVICE INODE PATH", numbered as `held` is */
	VEC(struct held_file) held;
	VEC(struct file_use) uses;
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

/* Saves `head`, and then the log `from` from its current offset. A failure is a warning. */
void archive_save_log(struct archive *archive, struct bundle_part part, struct span head, int from);

#endif
