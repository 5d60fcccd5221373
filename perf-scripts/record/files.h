/* The files of one recording. */
#ifndef PERFMAP_RECORD_FILES_H
#define PERFMAP_RECORD_FILES_H

#include "lib/base/error.h"

#include <limits.h>

/* The parts of FILE.perfmap from which the recording can be resolved again. */
#define KEPT_JOURNALS "journals"
#define KEPT_MAPS "maps"
#define KEPT_BINARIES "binaries"
#define KEPT_LUA_STACKS "lua-stacks"

struct files {
	char resolved[PATH_MAX]; /* FILE */
	char raw[PATH_MAX];	 /* FILE.raw */
	char folder[PATH_MAX];	 /* FILE.perfmap */
};

/* Names the files of the recording NAME followed by `suffix`. */
bool files_name(struct files *files, const char *name, const char *suffix, struct error *err);

/* The path of a part of the folder, to be freed. */
char *files_part(const struct files *files, const char *part);

/*
 * Makes and opens the folder in which a part, such as "maps/7.map", is to lie. It follows no link:
 * a target chooses the names and the contents of some parts, and its user may own the folder above.
 */
int files_open_folder_of(const struct files *files, const char *part);

/* Of the file system that holds them. */
uint64_t files_free_space(const struct files *files);

/* Gives what root wrote to the user who asked for it. */
bool files_give(const struct files *files, uid_t user, gid_t group);

/* Finds the pieces of --switch-output, FILE.raw.TIME, and makes each a recording FILE.TIME. */
bool files_take_piece(const struct files *files, struct files *piece);

/* Follows no link. */
void remove_tree(const char *path);

#endif
