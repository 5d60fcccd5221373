/*
 * The files of one recording: FILE, FILE.raw and FILE.perfmap. Until sampling has begun, all that
 * we write is inside a hidden staging folder, so a failure or a kill costs no earlier recording.
 */
#ifndef PERFMAP_RECORD_FILES_H
#define PERFMAP_RECORD_FILES_H

#include "lib/bundle/bundle.h"

/* perf's output, in the bundle's scratch folder. */
#define FILES_RAW_NAME "raw"

struct file_names {
	char resolved[PATH_MAX]; /* FILE */
	char raw[PATH_MAX];	 /* FILE.raw */
	char folder[PATH_MAX];	 /* FILE.perfmap */
};

struct files {
	struct file_names names, staged;
	struct bundle bundle; /* stays open when the folder is renamed */
	int parent;	      /* the folder that holds them */
	int scratch;	      /* where perf writes, out of reach of whoever owns `parent` */
	int lock;	      /* keeps a second perfmap-record from moving them away */
};

/* Names the files of the recording NAME followed by `suffix`. */
bool file_names_init(struct file_names *names, const char *name, const char *suffix,
		     struct error *err);

/* Makes and locks the staging folder of the recording `name`. */
bool files_stage(struct files *files, const char *name, struct error *err);

/* Opens, as root, the staging folder that this user has made. */
bool files_join(struct files *files, const char *name, uid_t user, gid_t group, struct error *err);

/* Gives the staging folder and perf's output the names in `files->names`, which must be free. */
bool files_publish(const struct files *files, bool with_raw, struct error *err);

/* Removes the staging folder. */
void files_discard(const struct files *files);

/* Safe on all zeroes. */
void files_close(struct files *files);

/* Takes the lock of a folder in `parent`. The result is -1 with EWOULDBLOCK if another has it. */
int files_lock(int parent, const char *name);

/* Of the file system that holds them. */
uint64_t files_free_space(int parent);

/* The bytes in FILE, FILE.raw and FILE.perfmap. */
uint64_t files_size(int parent, const struct file_names *names);

/* Removes those three. */
void files_remove(int parent, const struct file_names *names);

/* Moves out the next piece that --switch-output wrote, as a recording FILE.TIME of its own. */
bool files_take_piece(const struct files *files, struct file_names *piece);

#endif
