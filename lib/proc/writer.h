/* Whether a process has a file open for writing, and how. */
#ifndef PERFMAP_PROC_WRITER_H
#define PERFMAP_PROC_WRITER_H

#include "lib/proc/process.h"

#include <sys/stat.h>

/* From the easiest to live beside to the hardest. */
enum writer {
	WRITER_NONE,
	WRITER_APPENDS,
	WRITER_OVERWRITES, /* at an offset of its own, whatever others have added there */
};

/* The hardest of its descriptors for that file. What cannot be seen is taken to overwrite. */
enum writer process_find_writer(const struct process *process, const struct stat *file);

#endif
