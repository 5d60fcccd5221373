/* Whole trees of files, walked by descriptor. No link is followed and no mount is entered. */
#ifndef PERFMAP_BUNDLE_TREE_H
#define PERFMAP_BUNDLE_TREE_H

#include "lib/base/compiler.h"

/* Removes as much as it can of the file or folder `name` in `parent`, which may be AT_FDCWD. */
void tree_remove(int parent, const char *name);

/* Hands it to another user, except for files that have a second name elsewhere. Sets errno. */
bool tree_give(int parent, const char *name, uid_t user, gid_t group);

/* The bytes in its regular files. A file with several names counts in equal parts for each. */
uint64_t tree_size(int parent, const char *name);

#endif
