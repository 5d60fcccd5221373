#include "perf-scripts/pack/symbols_only.h"

#include "lib/base/file.h"

#include <elf.h>

/* What lies past the end of a damaged file is left out. */
static bool copy_range(int from, int to, uint64_t offset, uint64_t size)
{
	char chunk[64 * KIB];

	while (size && offset <= INT64_MAX) {
		ssize_t got = pread(from, chunk, MIN(size, sizeof(chunk)), (off_t)offset);

		if (got <= 0)
			break;
		if (pwrite(to, chunk, (size_t)got, (off_t)offset) != got)
			return false;
		offset += (uint64_t)got;
		size -= (uint64_t)got;
	}
	return true;
}

/* Node keeps the source of a packaged application in a note, and that is far larger than an id. */
static bool is_kept(const Elf64_Shdr *section)
{
	return section->sh_type == SHT_SYMTAB || section->sh_type == SHT_DYNSYM ||
	       section->sh_type == SHT_STRTAB ||
	       (section->sh_type == SHT_NOTE &&
		section->sh_size <= sizeof(Elf64_Nhdr) + sizeof(ELF_NOTE_GNU) + 32);
}

static bool copy_section(int from, int to, off_t header_offset)
{
	Elf64_Shdr section;

	if (pread(from, &section, sizeof(section), header_offset) != sizeof(section))
		return true;
	/* perf crashes on an empty .gnu_debuglink, and on relocations that lead to an empty PLT. */
	if (!is_kept(&section) && (!(section.sh_flags & SHF_ALLOC) || section.sh_type == SHT_RELA))
		section = (Elf64_Shdr){ 0 };
	else if (!is_kept(&section))
		section.sh_type = SHT_NOBITS;
	return (!is_kept(&section) || copy_range(from, to, section.sh_offset, section.sh_size)) &&
	       pwrite(to, &section, sizeof(section), header_offset) == sizeof(section);
}

bool copy_symbols_only(int from, int to, struct error *err)
{
	Elf64_Ehdr file;
	bool copied;

	if (pread(from, &file, sizeof(file), 0) != sizeof(file) ||
	    memcmp(file.e_ident, ELFMAG, SELFMAG) != 0 || file.e_ident[EI_CLASS] != ELFCLASS64 ||
	    !file.e_shnum || file.e_shentsize != sizeof(Elf64_Shdr) || file.e_shoff > INT64_MAX / 2)
		return error_code(err, ENOEXEC, "not a 64-bit ELF file with sections");
	copied = copy_range(from, to, 0, sizeof(file)) &&
		 copy_range(from, to, file.e_phoff, (uint64_t)file.e_phnum * sizeof(Elf64_Phdr));
	for (size_t i = 0; copied && i < file.e_shnum; i++)
		copied = copy_section(from, to, (off_t)(file.e_shoff + i * sizeof(Elf64_Shdr)));
	return copied || error_errno(err, "cannot copy its symbols");
}
