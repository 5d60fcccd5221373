#include "lib/symbolize/native/plt.h"

#include "lib/arch/arch.h"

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

static bool find_slot(const struct arch *arch, Elf *elf, uint64_t address, uint64_t *slot)
{
	GElf_Shdr header;
	Elf_Scn *section = stub_section(elf, address, &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	const char *code = data ? data->d_buf : NULL;
	uint64_t size, start;

	if (!code)
		return false;
	size = header.sh_entsize ? header.sh_entsize : STUB_SIZE;
	start = (address - header.sh_addr) / size * size;
	return start <= data->d_size && size <= data->d_size - start &&
	       arch->plt_slot(header.sh_addr + start, (struct span){ code + start, size }, slot);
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

const char *plt_function(const struct elf_file *file, uint64_t address)
{
	GElf_Ehdr file_header;
	const struct arch *arch =
		gelf_getehdr(file->elf, &file_header) ? arch_of_elf(file_header.e_machine) : NULL;
	const char *name = NULL;
	GElf_Shdr header;
	uint64_t slot;

	if (!arch || !find_slot(arch, file->elf, address, &slot))
		return NULL;
	for (Elf_Scn *section = NULL; !name && (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_RELA)
			name = symbol_for_slot(file->elf, section, header.sh_link, slot);
	return name;
}
