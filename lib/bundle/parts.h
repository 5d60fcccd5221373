/* The names of the parts of FILE.perfmap. No other code spells them. */
#ifndef PERFMAP_BUNDLE_PARTS_H
#define PERFMAP_BUNDLE_PARTS_H

#include "lib/base/compiler.h"

#include <limits.h>

#define BUNDLE_SUFFIX ".perfmap"
#define BUNDLE_RAW_SUFFIX ".raw"

/* A path below the folder. It is empty if the name was too long, and then opens nothing. */
struct bundle_part {
	char path[PATH_MAX];
};

/* A generated symbol file, such as "js.so". The build id is in hex. */
struct bundle_part bundle_symbols(const char *build_id, const char *name);
/* Whether a name at the top of the folder is such a build id. */
bool bundle_is_build_id(const char *name);
/* Whether a path in a recording names a generated symbol file. If so, gives its part. */
bool bundle_symbols_of_path(const char *path, struct bundle_part *part);

/* A journal, by its file's name. "" gives the folder of all journals. */
struct bundle_part bundle_journal(const char *name);

/* The plain perf map of a process that has no journal. */
struct bundle_part bundle_map(pid_t pid);

/* A kept script (".js"), its source map (".js.map"), or the key that leads to both (".script"). */
struct bundle_part bundle_script(uint64_t id, const char *suffix);

/* The file that a process had mapped at this absolute path. */
struct bundle_part bundle_binary(pid_t pid, const char *path);
/* Whether a path in a resolved recording names such a file. If so, gives its part. */
bool bundle_binary_of_path(const char *path, struct bundle_part *part);
/* The folder of all such files. */
struct bundle_part bundle_binaries(void);

/* The stacks that one walker wrote: "lua" gives lua-stacks. */
struct bundle_part bundle_stacks(const char *walker);

/* An empty file which says that perfmap-record --every wrote the recording, and may remove it. */
struct bundle_part bundle_window_mark(void);

/* An empty file which says that several recordings share the folder, each with its own symbols. */
struct bundle_part bundle_pieces_mark(void);

/* A file that exists only while perfmap-record runs. "" gives the folder of them all. */
struct bundle_part bundle_scratch(const char *name);

#endif
