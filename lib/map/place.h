/*
 * Where a process's map and journal lie. Anyone can write to /tmp, so nothing there is opened
 * through a symbolic link, and only files of root, the caller or the target's user are believed.
 */
#ifndef PERFMAP_MAP_PLACE_H
#define PERFMAP_MAP_PLACE_H

#include "lib/proc/process.h"

struct place {
	int folder;	/* O_PATH */
	char name[48];	/* within the folder */
	char shown[96]; /* the whole path, for messages */
};

/* "/tmp/perf-PID.SUFFIX" in our own /tmp. */
bool place_in_our_tmp(struct place *place, pid_t pid, const char *suffix, struct error *err);

/*
 * The map that perf reads for a live process: inside its mount namespace and by the PID that it
 * knows itself by, if that namespace is not ours.
 */
bool place_of_map(struct place *place, const struct process *process, struct error *err);

void place_deinit(struct place *place);

/*
 * Opens the regular file that is there, if its owner is root, the caller or `user`. `flags` are an
 * access mode and perhaps O_APPEND. A file to be written must have no second name. Returns -1 with
 * the code ENOENT if nothing is there.
 */
int place_open(const struct place *place, int flags, uid_t user, struct error *err);

/* Creates it for `user` (-1: the caller). Returns -1 with the code EEXIST if anything is there. */
int place_create(const struct place *place, int flags, mode_t mode, uid_t user, gid_t group,
		 struct error *err);

#endif
