#include "lib/elf/file.h"

#include <limits.h>

static bool read_segments(struct elf_file *file, struct error *err)
{
	GElf_Phdr segment;
	size_t count;

	if (elf_getphdrnum(file->elf, &count) != 0)
		return error_set(err, "a damaged ELF file: %s", elf_errmsg(-1));
	for (size_t i = 0; i < count; i++) {
		if (!gelf_getphdr(file->elf, (int)i, &segment))
			return error_set(err, "a damaged ELF file: %s", elf_errmsg(-1));
		if (segment.p_type == PT_LOAD && !vec_push(&file->segments, segment))
			return error_nomem(err);
	}
	return true;
}

bool elf_file_open(struct elf_file *file, int fd, struct error *err)
{
	elf_version(EV_CURRENT);
	*file = (struct elf_file){ .elf = elf_begin(fd, ELF_C_READ, NULL), .fd = fd };
	if (!file->elf) {
		close(fd);
		return error_code(err, ENOEXEC, "not an ELF file: %s", elf_errmsg(-1));
	}
	if (elf_kind(file->elf) == ELF_K_ELF ? read_segments(file, err)
					     : error_code(err, ENOEXEC, "not an ELF file"))
		return true;
	elf_file_close(file);
	return false;
}

void elf_file_close(struct elf_file *file)
{
	if (!file->elf)
		return;
	elf_end(file->elf);
	close(file->fd);
	vec_deinit(&file->segments);
	file->elf = NULL;
}

bool elf_file_address(const struct elf_file *file, uint64_t offset, uint64_t *address)
{
	vec_for_each(segment, &file->segments) {
		if (offset - segment->p_offset < segment->p_filesz) {
			*address = segment->p_vaddr + (offset - segment->p_offset);
			return true;
		}
	}
	return false;
}

/*
 * A mapping starts on a page, which may hold the end of the segment before. Linkers that pack
 * segments tightly are told apart by which of them is executable.
 */
bool elf_file_bias(const struct elf_file *file, uint64_t start, uint64_t offset, bool executable,
		   uint64_t *bias)
{
	uint64_t page = (uint64_t)sysconf(_SC_PAGESIZE);

	vec_for_each(segment, &file->segments) {
		uint64_t slack = segment->p_offset % page;

		if (((segment->p_flags & PF_X) != 0) == executable &&
		    offset - (segment->p_offset - slack) < segment->p_filesz + slack) {
			*bias = start - offset + segment->p_offset - segment->p_vaddr;
			return true;
		}
	}
	return false;
}

static struct span section_bytes(Elf_Scn *section)
{
	const Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;

	return data && data->d_buf ? (struct span){ data->d_buf, data->d_size } : span_of("");
}

struct span elf_file_section(const struct elf_file *file, const char *name)
{
	Elf_Scn *section = NULL;
	GElf_Shdr header;
	size_t names;

	if (elf_getshdrstrndx(file->elf, &names) != 0)
		return span_of("");
	while ((section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, &header)) {
		const char *found = elf_strptr(file->elf, names, header.sh_name);

		if (found && strcmp(found, name) == 0)
			return section_bytes(section);
	}
	return span_of("");
}

struct elf_table elf_file_table(const struct elf_file *file, uint32_t type)
{
	struct elf_table table = { 0 };
	Elf_Scn *section = NULL;
	GElf_Shdr header;

	while ((section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, &header)) {
		if (header.sh_type != type)
			continue;
		table.data = elf_getdata(section, NULL);
		table.strings = section_bytes(elf_getscn(file->elf, header.sh_link));
		if (table.data && table.strings.size && !table.strings.data[table.strings.size - 1])
			table.count =
				MIN(INT_MAX, table.data->d_size / gelf_fsize(file->elf, ELF_T_SYM,
									     1, EV_CURRENT));
		break;
	}
	return table;
}

const char *elf_table_get(const struct elf_table *table, size_t index, GElf_Sym *symbol)
{
	if (!gelf_getsym(table->data, (int)index, symbol) || symbol->st_shndx == SHN_UNDEF ||
	    symbol->st_name >= table->strings.size || !table->strings.data[symbol->st_name])
		return NULL;
	return table->strings.data + symbol->st_name;
}

bool elf_file_export(const struct elf_file *file, const char *name, GElf_Sym *symbol)
{
	struct elf_table table = elf_file_table(file, SHT_DYNSYM);

	for (size_t i = 0; i < table.count; i++) {
		const char *found = elf_table_get(&table, i, symbol);

		if (found && strcmp(found, name) == 0)
			return true;
	}
	return false;
}
