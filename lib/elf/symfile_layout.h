/*
 * What the parts of symfile share. Functions lie side by side in .text, each in a slot of cells of
 * one instruction. A slot fills from both ends, since neither part's size is known in advance:
 *
 *	| first line, the next, and so on -> last line       <- stray lines, as they come |
 *
 * A stray line is one of another file, or one too far from the definition to have its own cell.
 * The last line's cell, if the body is known to go on, makes objdump print the source up to there.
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

/*
 * Nearly every recording has fewer functions than this, and the hot ones come early. Later ones get
 * small slots, to keep the file small.
 */
#define SYMFILE_ROOMY_FUNCTIONS 4096
#define SYMFILE_ROOMY_CELLS 1024
#define SYMFILE_TIGHT_CELLS 64

#define SYMFILE_NO_FILE UINT32_MAX

struct symfile_line {
	uint32_t file; /* in `files` */
	uint32_t line;
};

struct symfile_function {
	struct symfile_line definition;
	uint32_t start; /* the first cell */
	uint32_t cells;
	uint32_t own_lines;  /* cells used at the front */
	uint32_t body_lines; /* that follow the definition in the source; 0 if unknown */
	VEC(struct symfile_line) strays; /* from the last cell downwards */
};

struct symfile {
	struct strset names; /* numbered like `functions` */
	struct strset files;
	VEC(struct symfile_function) functions;
	uint32_t cells;
	struct u64map sources; /* from a file to its part of `source_lines` */
	VEC(struct source_line) source_lines;
};

static inline uint64_t symfile_cell_offset(uint64_t cell)
{
	return SYMFILE_TEXT_START + cell * SYMFILE_CELL_SIZE;
}

/* The own lines' cells, and the last line's if there is one. */
static inline uint32_t symfile_front_cells(const struct symfile_function *function)
{
	return function->own_lines +
	       (function->body_lines >= function->own_lines &&
		function->own_lines + function->strays.count < function->cells);
}

/* How much of its slot a function's symbol covers, in bytes. */
static inline uint64_t symfile_symbol_size(const struct symfile_function *function)
{
	return (function->strays.count ? function->cells : symfile_front_cells(function)) *
	       SYMFILE_CELL_SIZE;
}

/* Each adds the content of the section that it is named for. */
void symfile_debug_abbrev(struct text *out);
void symfile_debug_info(const struct symfile *symfile, struct text *out);
void symfile_debug_aranges(const struct symfile *symfile, struct text *out);
void symfile_debug_line(const struct symfile *symfile, struct text *out);

#endif
