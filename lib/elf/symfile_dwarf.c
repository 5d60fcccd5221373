/* The least DWARF 3 from which addr2line and objdump, which perf runs, tell a cell's source line.
 */
#include "lib/elf/symfile_layout.h"

#include <dwarf.h>

#define DWARF_VERSION 3
#define ARANGES_VERSION 2

enum abbreviation {
	ABBREV_END,
	ABBREV_UNIT,
	ABBREV_FUNCTION
};

/* A special opcode advances the address and the line at once; see DWARF 3, section 6.2.5.1. */
#define LINE_BASE 0
#define LINE_RANGE 2
#define OPCODE_BASE (DW_LNS_fixed_advance_pc + 1)
#define NEXT_CELL_NEXT_LINE (OPCODE_BASE + LINE_RANGE + 1 - LINE_BASE)

/* DWARF counts files from 1. The first is a stand-in for functions that have none. */
#define UNKNOWN_FILE 1

struct line_state {
	struct text *out;
	uint32_t cell;
	uint32_t file;
	uint32_t line;
};

static void put(struct text *out, uint64_t value, size_t size)
{
	text_add(out, (struct span){ (const char *)&value, size });
}

/* Signed LEB128, which also reads rightly as unsigned when the value is not negative. */
static void put_leb(struct text *out, int64_t value)
{
	for (; value < -0x40 || value >= 0x40; value >>= 7)
		put(out, (uint64_t)(value & 0x7f) | 0x80, 1);
	put(out, (uint64_t)(value & 0x7f), 1);
}

/* Leaves room for a length that end_length() fills in. */
static size_t begin_length(struct text *out)
{
	put(out, 0, sizeof(uint32_t));
	return out->size;
}

static void end_length(struct text *out, size_t start)
{
	uint32_t length = (uint32_t)(out->size - start);

	if (!out->failed)
		memcpy(out->data + start - sizeof(length), &length, sizeof(length));
}

void symfile_debug_abbrev(struct text *out)
{
	/* clang-format off */
	static const uint8_t table[] = {
		ABBREV_UNIT, DW_TAG_compile_unit, DW_CHILDREN_yes,
			DW_AT_stmt_list, DW_FORM_data4,
			DW_AT_low_pc, DW_FORM_addr,
			DW_AT_high_pc, DW_FORM_addr,
			0, 0,
		ABBREV_FUNCTION, DW_TAG_subprogram, DW_CHILDREN_no,
			DW_AT_linkage_name, DW_FORM_string,
			DW_AT_low_pc, DW_FORM_addr,
			DW_AT_high_pc, DW_FORM_addr,
			0, 0,
		ABBREV_END,
	};
	/* clang-format on */

	text_add(out, (struct span){ (const char *)table, sizeof(table) });
}

static void put_range(struct text *out, uint32_t start, uint32_t cells)
{
	put(out, symfile_cell_offset(start), sizeof(uint64_t));
	put(out, symfile_cell_offset(start + cells), sizeof(uint64_t));
}

/* Without an entry for each function, addr2line scans the whole symbol table for each address. */
void symfile_debug_info(const struct symfile *symfile, struct text *out)
{
	size_t unit = begin_length(out);

	put(out, DWARF_VERSION, sizeof(uint16_t));
	put(out, 0, sizeof(uint32_t)); /* offset in .debug_abbrev */
	put(out, sizeof(uint64_t), 1); /* size of an address */
	put(out, ABBREV_UNIT, 1);
	put(out, 0, sizeof(uint32_t)); /* offset in .debug_line */
	put_range(out, 0, symfile->cells);
	for (uint32_t i = 0; i < symfile->functions.count; i++) {
		put(out, ABBREV_FUNCTION, 1);
		text_add_escaped(out, strset_get(&symfile->names, i), "");
		put(out, '\0', 1);
		put_range(out, symfile->functions.items[i].start,
			  symfile->functions.items[i].cells);
	}
	put(out, ABBREV_END, 1);
	end_length(out, unit);
}

/* Libdw finds a unit by this table alone. */
void symfile_debug_aranges(const struct symfile *symfile, struct text *out)
{
	size_t table = begin_length(out);

	put(out, ARANGES_VERSION, sizeof(uint16_t));
	put(out, 0, sizeof(uint32_t)); /* offset in .debug_info */
	put(out, sizeof(uint64_t), 1); /* size of an address */
	put(out, 0, 5);		       /* no segments; padding */
	put(out, symfile_cell_offset(0), sizeof(uint64_t));
	put(out, symfile->cells * SYMFILE_CELL_SIZE, sizeof(uint64_t));
	put(out, 0, sizeof(uint64_t));
	put(out, 0, sizeof(uint64_t));
	end_length(out, table);
}

/*
 * Perf takes the first colon in addr2line's answer for the one before the line number. Names such
 * as node:fs, which nobody could open anyway, therefore become node/fs.
 */
static void put_file(struct text *out, struct span path)
{
	size_t start = out->size;

	text_add_escaped(out, path, "");
	for (size_t i = start; *path.data != '/' && i < out->size; i++)
		if (out->data[i] == ':')
			out->data[i] = '/';
	put(out, 0, 4); /* the NUL; no folder, time or size */
}

static void put_line_header(const struct symfile *symfile, struct text *out)
{
	static const char operand_counts[OPCODE_BASE - 1] = { 0, 1, 1, 1, 1, 0, 0, 0, 1 };
	size_t header;

	put(out, DWARF_VERSION, sizeof(uint16_t));
	header = begin_length(out);
	put(out, SYMFILE_CELL_SIZE, 1); /* the unit in which addresses advance */
	put(out, true, 1);		/* every row is a statement */
	put(out, LINE_BASE, 1);
	put(out, LINE_RANGE, 1);
	put(out, OPCODE_BASE, 1);
	text_add(out, (struct span){ operand_counts, sizeof(operand_counts) });
	put(out, 0, 1); /* no folders */
	put_file(out, span_of("??"));
	for (uint32_t i = 0; i < strset_count(&symfile->files); i++)
		put_file(out, strset_get(&symfile->files, i));
	put(out, 0, 1);
	end_length(out, header);
}

static void put_operation(struct text *out, uint8_t opcode, int64_t operand)
{
	put(out, opcode, 1);
	put_leb(out, operand);
}

static void put_extended_operation(struct text *out, uint8_t opcode, uint64_t operand, size_t size)
{
	put_operation(out, 0, 1 + (int64_t)size);
	put(out, opcode, 1);
	put(out, operand, size);
}

static void put_row(struct line_state *state, uint32_t cell, struct symfile_line place)
{
	uint32_t file =
		place.file == SYMFILE_NO_FILE ? UNKNOWN_FILE : UNKNOWN_FILE + 1 + place.file;

	if (file != state->file)
		put_operation(state->out, DW_LNS_set_file, file);
	if (cell == state->cell + 1 && place.line == state->line + 1) {
		put(state->out, NEXT_CELL_NEXT_LINE, 1);
	} else {
		put_operation(state->out, DW_LNS_advance_pc, cell - state->cell);
		put_operation(state->out, DW_LNS_advance_line, (int64_t)place.line - state->line);
		put(state->out, DW_LNS_copy, 1);
	}
	*state = (struct line_state){ state->out, cell, file, place.line };
}

static void put_function_rows(struct line_state *state, const struct symfile_function *function)
{
	struct symfile_line place = function->definition;

	for (uint32_t i = 0; i < function->own_lines; i++, place.line++)
		put_row(state, function->start + i, place);
	for (uint32_t i = (uint32_t)function->strays.count; i > 0; i--)
		put_row(state, function->start + function->cells - i,
			function->strays.items[i - 1]);
}

/* All in one sequence: binutils takes time that grows with the square of their number. */
void symfile_debug_line(const struct symfile *symfile, struct text *out)
{
	struct line_state state = { .out = out, .file = UNKNOWN_FILE, .line = 1 };
	size_t unit = begin_length(out);

	put_line_header(symfile, out);
	put_extended_operation(out, DW_LNE_set_address, symfile_cell_offset(0), sizeof(uint64_t));
	vec_for_each(function, &symfile->functions)
		put_function_rows(&state, function);
	put_operation(out, DW_LNS_advance_pc, symfile->cells - state.cell);
	put_extended_operation(out, DW_LNE_end_sequence, 0, 0);
	end_length(out, unit);
}
