/*
 * A generated ELF file that gives stock perf the names and source lines of code that has no file of
 * its own. Each function is one symbol, made of a no-op for each of its lines, so that `perf
 * report` has one row for it, and `--sort srcline` and `perf annotate` can tell its lines apart.
 *
 * An offset never changes once it is given, so a caller can rewrite samples as they stream by, and
 * write the file last. Offsets in the file are also its addresses.
 */
#ifndef PERFMAP_ELF_SYMFILE_H
#define PERFMAP_ELF_SYMFILE_H

#include "lib/base/text.h"
#include "lib/elf/buildid.h"

/* Every offset is below this: the length with which to map the file, from its start. */
#define SYMFILE_SPAN ((uint64_t)1 << 32)

#define SYMFILE_NOTES_SECTION ".perfmap.notes"

struct symfile;

/* NULL when memory runs out. */
struct symfile *symfile_new(void);
void symfile_free(struct symfile *symfile);

/*
 * Gives the number of the function with this name, adding it if it is new. `file` and `line` say
 * where it is defined, and may be NULL and 0. `perf annotate` opens the file by that very path.
 */
bool symfile_add(struct symfile *symfile, const char *name, const char *file, uint32_t line,
		 uint32_t *function, struct error *err);

/*
 * Reads the function's source, below the folder `root`, to see where it ends. `perf annotate` then
 * shows all of it, not only up to the last line that has a sample. Offsets stay as they are.
 */
void symfile_outline(struct symfile *symfile, uint32_t function, int root);

/*
 * The offset that stands for a source line while `function` runs. `file` is NULL for the function's
 * own, and another one for inlined code. Line 0, which is unknown, gets the definition's offset,
 * and so does a line for which the function has no room left.
 */
uint64_t symfile_offset(struct symfile *symfile, uint32_t function, const char *file,
			uint32_t line);

size_t symfile_count(const struct symfile *symfile);

/* The content of SYMFILE_NOTES_SECTION, for the caller to add to. perf ignores it. */
struct text *symfile_notes(struct symfile *symfile);

/* Depends on the content alone. */
void symfile_build_id(const struct symfile *symfile, struct build_id *id);

/* Writes it to an empty file. `name` is for messages. */
bool symfile_write_to(const struct symfile *symfile, int fd, const char *name, struct error *err);

#endif
