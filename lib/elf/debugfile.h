/* The file that has a stripped one's full symbol table, found where GDB and perf look for it. */
#ifndef PERFMAP_ELF_DEBUGFILE_H
#define PERFMAP_ELF_DEBUGFILE_H

#include "lib/elf/file.h"

/*
 * Looks under /usr/lib/debug, in perf's build-id `cache`, and around the stripped file's `path` for
 * the name in its .gnu_debuglink. Either may be NULL. `debug` stays closed if none fits.
 */
void debug_file_open(struct elf_file *debug, const struct elf_file *stripped, const char *path,
		     const char *cache);

#endif
