/* ELF function symbols as the lines of a map. */
#ifndef PERFMAP_ELF_LISTING_H
#define PERFMAP_ELF_LISTING_H

#include "lib/base/error.h"
#include "lib/base/text.h"

/* `base` is where the file's first byte is loaded; NULL keeps the file's own addresses. */
bool list_file(const char *path, const uint64_t *base, struct text *out, struct error *err);

/* A file that cannot be read is reported and left out, and sets `*partial`. */
bool list_process(pid_t pid, struct text *out, bool *partial, struct error *err);

#endif
