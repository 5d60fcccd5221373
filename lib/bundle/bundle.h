/*
 * FILE.perfmap, the folder beside a recording. perfmap-formats(5) describes its parts.
 *
 * Root often works in a folder that another user controls, and a target chooses the names of some
 * parts. So the folder is opened and checked once, and every part is reached from that descriptor
 * without following a link. Errors name the part by its whole path.
 */
#ifndef PERFMAP_BUNDLE_BUNDLE_H
#define PERFMAP_BUNDLE_BUNDLE_H

#include "lib/base/error.h"
#include "lib/base/span.h"
#include "lib/bundle/parts.h"

struct bundle {
	char *path; /* absolute, for messages and for perf; NULL if this holds nothing */
	int fd;	    /* -1 if there is no such folder */
	/* What new parts get: the recording's owner and permissions. */
	uid_t user;
	gid_t group;
	mode_t mode;
};

/*
 * Opens for reading the folder of `recording`, which may be FILE or FILE.raw. A folder that is
 * missing or unreadable is no failure: it has no parts.
 */
bool bundle_open(struct bundle *bundle, const char *recording, struct error *err);

/*
 * Opens it for writing too, and makes it if it is missing. `like` is a descriptor of the recording,
 * whose owner and permissions the parts get; -1 makes them private to the caller. Refuses another
 * user's link, and a folder that belongs to neither the caller nor the recording's owner.
 */
bool bundle_create(struct bundle *bundle, const char *recording, int like, struct error *err);

/* Safe on all zeroes, and after a failure. */
void bundle_close(struct bundle *bundle);

/* The part's absolute path, for perf or for a message. NULL if memory runs out. Free it. */
char *bundle_path(const struct bundle *bundle, struct bundle_part part);

bool bundle_has(const struct bundle *bundle, struct bundle_part part);

/* Opens a regular file for reading. Returns -1, with the code ENOENT if the part is missing. */
int bundle_read(const struct bundle *bundle, struct bundle_part part, struct error *err);

/* Lists a subfolder, such as bundle_journal(""). NULL with errno set. */
DIR *bundle_list(const struct bundle *bundle, struct bundle_part part);

/* Makes the folders that lead to the part, and opens the last one. -1 with errno set. */
int bundle_make_folder_for(const struct bundle *bundle, struct bundle_part part);

/* A part that is being written. It appears whole when it is committed, or not at all. */
struct bundle_file {
	const struct bundle *bundle; /* NULL if this holds nothing */
	struct bundle_part part;
	int folder;
	int fd; /* open for reading and writing, until deinit */
	char temporary[48];
};

bool bundle_file_open(struct bundle_file *file, const struct bundle *bundle,
		      struct bundle_part part, struct error *err);
/* Replaces any part of that name. */
bool bundle_file_commit(struct bundle_file *file, struct error *err);
/* Discards a part that was not committed. Safe on all zeroes. */
void bundle_file_deinit(struct bundle_file *file);

/* All the steps, for a part that is ready in memory. */
bool bundle_save(const struct bundle *bundle, struct bundle_part part, struct span content,
		 struct error *err);

/* Gives an existing part a second name. Sets errno. */
bool bundle_link(const struct bundle *bundle, struct bundle_part from, struct bundle_part to);

/* Removes a part at the top of the folder, such as bundle_journal(""), with all that it holds. */
void bundle_remove(const struct bundle *bundle, struct bundle_part part);

/* Removes what serves only to resolve FILE.raw again. Symbol files and binaries stay. */
void bundle_remove_sources(const struct bundle *bundle);

/* Removes the symbol files of every build id but these, which are in hex. */
void bundle_prune_symbols(const struct bundle *bundle, const char *const *keep, size_t count);

/*
 * A recording names its symbol files by absolute path. After `moved` has been renamed from the path
 * that `bundle` has now, this leaves links at the old paths, so that perf still finds them.
 */
void bundle_forward_symbols(const struct bundle *bundle, const struct bundle *moved);

#endif
