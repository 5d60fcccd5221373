/* Tells a script that was compiled in memory from the file whose name it has. */
#ifndef PERFMAP_SOURCEMAP_COMPARE_H
#define PERFMAP_SOURCEMAP_COMPARE_H

#include "lib/sourcemap/sourcemap.h"

enum script_match {
	SCRIPT_SAME,
	SCRIPT_DIFFERENT,
	SCRIPT_UNKNOWN, /* the file is missing, or newer than the process */
};

/*
 * By the lengths of their lines: `ends` has the offset of the end of each that ran, in UTF-16
 * units. The first and the last do not count, since loaders wrap a module in a function.
 */
enum script_match script_compare(struct script_home home, const char *path, const uint32_t *ends,
				 size_t count);

#endif
