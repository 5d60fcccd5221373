#include "perf-scripts/fold/plt_x86_64.h"

/* `jmp *DISPLACEMENT(%rip)`, with which every stub leaves through its slot of the GOT. */
#define JUMP_THROUGH_SLOT "\xff\x25"
#define JUMP_SIZE (sizeof(JUMP_THROUGH_SLOT) - 1 + sizeof(int32_t))

#define STUB_SIZE 16 /* where the linker does not say */

static Elf_Scn *stub_section(Elf *elf, uint64_t address, GElf_Shdr *header)
{
	size_t names;

	if (elf_getshdrstrndx(elf, &names) != 0)
		return NULL;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));) {
		const char *name;

		if (!gelf_getshdr(section, header) || address - header->sh_addr >= header->sh_size)
			continue;
		name = elf_strptr(elf, names, header->sh_name);
		if (name && span_starts(span_of(name), ".plt"))
			return section;
	}
	return NULL;
}

static bool find_slot(Elf *elf, uint64_t address, uint64_t *slot)
{
	GElf_Shdr header;
	Elf_Scn *section = stub_section(elf, address, &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	const char *code = data ? data->d_buf : NULL, *jump;
	uint64_t size, start;
	int32_t displacement;

	if (!code)
		return false;
	size = header.sh_entsize ? header.sh_entsize : STUB_SIZE;
	start = (address - header.sh_addr) / size * size;
	if (start > data->d_size || size > data->d_size - start)
		return false;
	jump = memmem(code + start, size, JUMP_THROUGH_SLOT, strlen(JUMP_THROUGH_SLOT));
	if (!jump || (size_t)(jump - code) + JUMP_SIZE > start + size)
		return false;
	memcpy(&displacement, jump + strlen(JUMP_THROUGH_SLOT), sizeof(displacement));
	*slot = header.sh_addr + (uint64_t)(jump - code) + JUMP_SIZE +
		(uint64_t)(int64_t)displacement;
	return true;
}

static const char *symbol_for_slot(Elf *elf, Elf_Scn *relocations, size_t link, uint64_t slot)
{
	Elf_Data *data = elf_getdata(relocations, NULL);
	Elf_Scn *table = elf_getscn(elf, link);
	GElf_Shdr header;
	GElf_Rela entry;
	GElf_Sym symbol;

	for (int i = 0; gelf_getrela(data, i, &entry); i++)
		if (entry.r_offset == slot && GELF_R_SYM(entry.r_info) &&
		    gelf_getshdr(table, &header) &&
		    gelf_getsym(elf_getdata(table, NULL), (int)GELF_R_SYM(entry.r_info), &symbol))
			return elf_strptr(elf, header.sh_link, symbol.st_name);
	return NULL;
}

const char *plt_target(const struct elf_file *file, uint64_t address)
{
	const char *name = NULL;
	GElf_Ehdr file_header;
	GElf_Shdr header;
	uint64_t slot;

	if (!gelf_getehdr(file->elf, &file_header) || file_header.e_machine != EM_X86_64 ||
	    !find_slot(file->elf, address, &slot))
		return NULL;
	for (Elf_Scn *section = NULL; !name && (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA)
			name = symbol_for_slot(file->elf, section, header.sh_link, slot);
	return name;
}
