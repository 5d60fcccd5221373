/* Lays a symbol file's sections out, and has libelf write them. */
#include "lib/elf/symfile_layout.h"

#include <libelf.h>

/* In the order of the file. */
enum section {
	SECTION_NOTE = 1,
	SECTION_TEXT,
	SECTION_SYMTAB,
	SECTION_STRTAB,
	SECTION_ABBREV,
	SECTION_INFO,
	SECTION_ARANGES,
	SECTION_LINE,
	SECTION_NOTES,
	SECTION_NAMES,
	SECTION_COUNT,
};

enum segment {
	SEGMENT_LOAD,
	SEGMENT_NOTE,
	SEGMENT_COUNT
};

#define NOTE_START (sizeof(Elf64_Ehdr) + SEGMENT_COUNT * sizeof(Elf64_Phdr))

static const struct {
	const char *name;
	Elf64_Shdr header;
} sections[SECTION_COUNT] = {
	[SECTION_NOTE] = { ".note.gnu.build-id",
			   { .sh_type = SHT_NOTE, .sh_flags = SHF_ALLOC, .sh_addr = NOTE_START } },
	[SECTION_TEXT] = { ".text",
			   { .sh_type = SHT_PROGBITS,
			     .sh_flags = SHF_ALLOC | SHF_EXECINSTR,
			     .sh_addr = SYMFILE_TEXT_START } },
	[SECTION_SYMTAB] = { ".symtab",
			     { .sh_type = SHT_SYMTAB,
			       .sh_link = SECTION_STRTAB,
			       .sh_info = 1, /* the first global symbol */
			       .sh_entsize = sizeof(Elf64_Sym) } },
	[SECTION_STRTAB] = { ".strtab", { .sh_type = SHT_STRTAB } },
	[SECTION_ABBREV] = { ".debug_abbrev", { .sh_type = SHT_PROGBITS } },
	[SECTION_INFO] = { ".debug_info", { .sh_type = SHT_PROGBITS } },
	[SECTION_ARANGES] = { ".debug_aranges", { .sh_type = SHT_PROGBITS } },
	[SECTION_LINE] = { ".debug_line", { .sh_type = SHT_PROGBITS } },
	[SECTION_NOTES] = { SYMFILE_NOTES_SECTION, { .sh_type = SHT_PROGBITS } },
	[SECTION_NAMES] = { ".shstrtab", { .sh_type = SHT_STRTAB } },
};

struct image {
	struct text contents[SECTION_COUNT];
	Elf64_Word names[SECTION_COUNT]; /* offsets in .shstrtab */
	Elf *elf;
	uint64_t size; /* of what has been laid out */
};

static void image_deinit(struct image *image)
{
	elf_end(image->elf);
	for (size_t i = 0; i < SECTION_COUNT; i++)
		text_deinit(&image->contents[i]);
}

static void add_bytes(struct text *out, const void *bytes, size_t size)
{
	text_add(out, (struct span){ bytes, size });
}

static Elf64_Word add_string(struct text *table, struct span string)
{
	size_t offset = table->size;

	text_add_escaped(table, string, "");
	add_bytes(table, "", 1);
	return (Elf64_Word)offset;
}

static void fill_note(struct text *out, const struct build_id *id)
{
	Elf64_Nhdr header = { sizeof(ELF_NOTE_GNU), id->size, NT_GNU_BUILD_ID };

	add_bytes(out, &header, sizeof(header));
	add_bytes(out, ELF_NOTE_GNU, sizeof(ELF_NOTE_GNU));
	add_bytes(out, id->bytes, id->size);
}

static void fill_cells(char *text, size_t first, size_t count)
{
	for (size_t cell = first; cell < first + count; cell++)
		memcpy(text + cell * SYMFILE_CELL_SIZE, SYMFILE_NOP, SYMFILE_CELL_SIZE);
}

/*
 * Unused cells stay zero, which objdump abridges. It skips zeroes four at a time, and would read
 * any that are left over as one instruction with the next cell.
 */
static void fill_text(struct text *out, const struct symfile *symfile)
{
	out->size = symfile->cells * SYMFILE_CELL_SIZE;
	out->data = calloc(out->size + 1, 1);
	out->failed = !out->data;
	if (out->failed)
		return;
	vec_for_each(function, &symfile->functions) {
		size_t strays = function->strays.count;
		size_t gap = (function->cells - function->own_lines - strays) / 4 * 4;

		fill_cells(out->data, function->start, function->cells - strays - gap);
		fill_cells(out->data, function->start + function->cells - strays, strays);
	}
}

static void fill_symbols(struct text *symbols, struct text *names, const struct symfile *symfile)
{
	Elf64_Sym symbol = { .st_name = add_string(names, span_of("")) };

	add_bytes(symbols, &symbol, sizeof(symbol));
	for (uint32_t i = 0; i < symfile->functions.count; i++) {
		symbol = (Elf64_Sym){
			.st_name = add_string(names, strset_get(&symfile->names, i)),
			.st_info = ELF64_ST_INFO(STB_GLOBAL, STT_FUNC),
			.st_shndx = SECTION_TEXT,
			.st_value = symfile_cell_offset(symfile->functions.items[i].start),
			.st_size = symfile_symbol_size(&symfile->functions.items[i]),
		};
		add_bytes(symbols, &symbol, sizeof(symbol));
	}
}

static bool fill_sections(struct image *image, const struct symfile *symfile,
			  const struct build_id *id, struct error *err)
{
	struct text *contents = image->contents;

	fill_note(&contents[SECTION_NOTE], id);
	fill_text(&contents[SECTION_TEXT], symfile);
	fill_symbols(&contents[SECTION_SYMTAB], &contents[SECTION_STRTAB], symfile);
	text_add(&contents[SECTION_NOTES], text_span(&symfile->notes));
	symfile_debug_abbrev(&contents[SECTION_ABBREV]);
	symfile_debug_info(symfile, &contents[SECTION_INFO]);
	symfile_debug_aranges(symfile, &contents[SECTION_ARANGES]);
	symfile_debug_line(symfile, &contents[SECTION_LINE]);
	for (size_t i = 0; i < SECTION_COUNT; i++)
		image->names[i] =
			add_string(&contents[SECTION_NAMES], span_of(i ? sections[i].name : ""));
	for (size_t i = 0; i < SECTION_COUNT; i++) {
		if (contents[i].failed)
			return error_nomem(err);
		if (contents[i].size > UINT32_MAX)
			return error_set(err, "the functions' names take more than 4 GiB");
	}
	return true;
}

static bool add_section(struct image *image, enum section index)
{
	Elf_Scn *section = elf_newscn(image->elf);
	Elf64_Shdr *header = section ? elf64_getshdr(section) : NULL;
	Elf_Data *data = header ? elf_newdata(section) : NULL;

	if (!data)
		return false;
	data->d_buf = image->contents[index].data;
	data->d_size = image->contents[index].size;
	data->d_align = 1;
	*header = sections[index].header;
	header->sh_name = image->names[index];
	header->sh_addralign = index == SECTION_SYMTAB ? sizeof(uint64_t) : sizeof(uint32_t);
	header->sh_offset = MAX(header->sh_addr, roundup(image->size, header->sh_addralign));
	header->sh_size = data->d_size;
	image->size = header->sh_offset + header->sh_size;
	return true;
}

static Elf64_Phdr segment_of(Elf64_Word type, Elf64_Word flags, uint64_t start, uint64_t size)
{
	return (Elf64_Phdr){ type, flags, start, start, start, size, size, sizeof(uint32_t) };
}

static bool lay_out(struct image *image)
{
	Elf64_Ehdr *header = elf64_newehdr(image->elf);
	Elf64_Phdr *segments = header ? elf64_newphdr(image->elf, SEGMENT_COUNT) : NULL;

	if (!segments)
		return false;
	for (enum section i = SECTION_NOTE; i < SECTION_COUNT; i++)
		if (!add_section(image, i))
			return false;
	segments[SEGMENT_LOAD] = segment_of(
		PT_LOAD, PF_R | PF_X, 0, SYMFILE_TEXT_START + image->contents[SECTION_TEXT].size);
	segments[SEGMENT_NOTE] =
		segment_of(PT_NOTE, PF_R, NOTE_START, image->contents[SECTION_NOTE].size);
	header->e_ident[EI_DATA] = ELFDATA2LSB;
	/* perf 7.2 asks libdw for unbiased addresses, which libdw gives only to an executable. */
	header->e_type = ET_EXEC;
	header->e_machine = SYMFILE_MACHINE;
	header->e_version = EV_CURRENT;
	header->e_phoff = sizeof(*header);
	header->e_shoff = roundup(image->size, sizeof(uint64_t));
	header->e_shstrndx = SECTION_NAMES;
	elf_flagelf(image->elf, ELF_C_SET, ELF_F_LAYOUT);
	return true;
}

bool symfile_write_to(const struct symfile *symfile, int fd, const char *name, struct error *err)
{
	CLEANUP(image_deinit) struct image image = { 0 };
	struct build_id id;

	symfile_build_id(symfile, &id);
	if (!fill_sections(&image, symfile, &id, err))
		return false;
	elf_version(EV_CURRENT);
	image.elf = elf_begin(fd, ELF_C_WRITE, NULL);
	if (!image.elf || !lay_out(&image))
		return error_set(err, "cannot write %s: %s", name, elf_errmsg(-1));
	errno = 0;
	if (elf_update(image.elf, ELF_C_WRITE) < 0)
		return errno ? error_errno(err, "cannot write %s", name)
			     : error_set(err, "cannot write %s: %s", name, elf_errmsg(-1));
	return true;
}
