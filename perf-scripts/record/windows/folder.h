/* The folder of --every: the names of its windows, and keeping it within its limits. */
#ifndef PERFMAP_RECORD_WINDOW_FOLDER_H
#define PERFMAP_RECORD_WINDOW_FOLDER_H

#include "perf-scripts/record/cli/settings.h"
#include "perf-scripts/record/output/files.h"

struct kept_window {
	char name[32];
	uint64_t size;
};

struct window_folder {
	const char *path; /* NULL if this holds nothing */
	const struct window_choices *limits;
	int fd;			      /* locked */
	int store;		      /* of the binaries that windows share */
	VEC(struct kept_window) kept; /* oldest first; empty if there is no limit */
	uint64_t last_time;	      /* in the newest name, in milliseconds */
};

/* Makes and locks it, finds the windows of earlier runs, and removes those that were cut off. */
bool window_folder_open(struct window_folder *folder, const char *path,
			const struct window_choices *limits, struct error *err);
/* Safe on all zeroes. */
void window_folder_close(struct window_folder *folder);

/* Makes the files of the next window, which has no name yet. */
bool window_folder_stage(struct window_folder *folder, struct files *files, struct error *err);

/* Names them after the present time. */
bool window_folder_publish(struct window_folder *folder, struct files *files, struct error *err);

/* Removes the oldest windows that are beyond the limits. The newest stays, whatever its size. */
void window_folder_prune(struct window_folder *folder);

/* Drops what a resolved window no longer needs, and then prunes. */
void window_folder_keep(struct window_folder *folder, const struct files *files);

#endif
