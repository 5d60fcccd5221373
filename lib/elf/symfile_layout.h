/*
 * What the parts of symfile share. Functions lie side by side in .text, each in a slot of cells of
 * one instruction. A slot fills from both ends, since neither part's size is known in advance:
 *
 *	| first line, the next, and so on ->       <- stray lines, as they come |
 *
 * A stray line is one of another file, or one too far from the definition to have its own cell.
 */
#ifndef PERFMAP_ELF_SYMFILE_LAYOUT_H
#define PERFMAP_ELF_SYMFILE_LAYOUT_H

#include "lib/base/strset.h"
#include "lib/base/text.h"
#include "lib/elf/symfile.h"

#include <elf.h>

/* `perf annotate` runs this machine's objdump, so the instructions are this machine's. */
#ifdef __aarch64__
#define SYMFILE_MACHINE EM_AARCH64
#define SYMFILE_NOP "\x1f\x20\x03\xd5"
#else
#define SYMFILE_MACHINE EM_X86_64
#define SYMFILE_NOP "\x90"
#endif
#define SYMFILE_CELL_SIZE (sizeof(SYMFILE_NOP) - 1)

#define SYMFILE_TEXT_START 0x1000
#define SYMFILE_NO_FILE UINT32_MAX

struct symfile_line {
	uint32_t file; /* in `files` */
	uint32_t line;
};

struct symfile_function {
	struct symfile_line definition;
	uint32_t start; /* the first cell */
	uint32_t cells;
	uint32_t own_lines;		 /* cells used at the front */
	VEC(struct symfile_line) strays; /* from the last cell downwards */
};

struct symfile {
	struct strset names; /* numbered like `functions` */
	struct strset files;
	VEC(struct symfile_function) functions;
	uint32_t cells;
	struct text notes;
	struct u64map sources; /* from a file to its part of `source_lines` */
	VEC(struct source_line) source_lines;
};

static inline uint64_t symfile_cell_offset(uint64_t cell)
{
	return SYMFILE_TEXT_START + cell * SYMFILE_CELL_SIZE;
}

/* The most own lines. The rest of the slot is kept, so that one distant line shuts out no strays.
 */
static inline uint32_t symfile_own_lines_max(const struct symfile_function *function)
{
	return MIN(function->cells / 4 * 3, function->cells - (uint32_t)function->strays.count);
}

/* How much of its slot a function's symbol covers, in bytes. */
static inline uint64_t symfile_symbol_size(const struct symfile_function *function)
{
	return (function->strays.count ? function->cells : function->own_lines) * SYMFILE_CELL_SIZE;
}

/* Each adds the content of the section that it is named for. */
void symfile_debug_abbrev(struct text *out);
void symfile_debug_info(const struct symfile *symfile, struct text *out);
void symfile_debug_aranges(const struct symfile *symfile, struct text *out);
void symfile_debug_line(const struct symfile *symfile, struct text *out);

#endif
