/*
 * Keeps the scripts and maps that a recording was resolved with in FILE.perfmap/maps, since a
 * deployment replaces them and a container takes them away. perfmap-formats(5) has the layout.
 */
#ifndef PERFMAP_SOURCEMAP_STORE_H
#define PERFMAP_SOURCEMAP_STORE_H

#include "lib/base/error.h"
#include "lib/base/span.h"

#define STORE_PATH_SIZE 48

struct script_store {
	const char *folder_of; /* FILE */
	const char *input;     /* the recording whose owner and mode the copies get; may be NULL */
	int folder_fd;	       /* the caller's; -1 if the folder did not exist */
	uint64_t recording;    /* tells it from others of the same name; 0 turns the store off */
	bool may_add;
};

/* Named after its content, so that processes and recordings share it. */
struct script_copy {
	uint64_t id;
	uint64_t modified;	      /* the original's, since copying a folder loses file times */
	char script[STORE_PATH_SIZE]; /* both with the folder as their root */
	char map[STORE_PATH_SIZE];
};

/* Stands for the script that one process of this recording had at that path. */
uint64_t store_key(const struct script_store *store, uint64_t process, struct span path);

bool store_find(const struct script_store *store, uint64_t key, struct script_copy *out);

/* `map` is empty if it is inside the script. Sets all of the copy but `modified`. */
bool store_add_copy(const struct script_store *store, struct span script, struct span map,
		    struct script_copy *copy, struct error *err);

bool store_add_key(const struct script_store *store, uint64_t key, const struct script_copy *copy,
		   struct error *err);

#endif
