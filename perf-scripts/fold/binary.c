#include "perf-scripts/fold/binary.h"

#include "lib/base/file.h"
#include "lib/elf/demangle.h"
#include "lib/proc/process.h"
#include "perf-scripts/fold/plt_x86_64.h"

#include <fcntl.h>

/* Takes an O_PATH descriptor, or -1, over. A file with another build id would give wrong names. */
static int open_if_same(int descriptor, const struct build_id *wanted)
{
	AUTO_CLOSE int found = descriptor, fd = -1;
	struct build_id id;
	struct stat info;

	if (found < 0 || fstat(found, &info) != 0 || !S_ISREG(info.st_mode) || !info.st_size)
		return -1;
	fd = file_reopen(found, O_RDONLY);
	if (fd < 0 || (wanted->size && !(build_id_read(fd, &id) && build_id_equal(&id, wanted))))
		return -1;
	return take_fd(&fd);
}

static int open_ours(const char *path, const struct build_id *wanted)
{
	return open_if_same(open(path, O_PATH | O_CLOEXEC), wanted);
}

static int open_in_container(const struct perf_mapping *mapping)
{
	CLEANUP(process_close) struct process process = { 0 };
	struct error ignored;

	if (!process_open(&process, (pid_t)mapping->pid, &ignored) ||
	    process_shares_namespace(&process, "mnt"))
		return -1;
	return open_if_same(process_open_path(&process, mapping->path, O_PATH), &mapping->build_id);
}

static int open_file(const struct perf_mapping *mapping, const char *cache)
{
	int fd = buildid_cache_open(cache, &mapping->build_id);

	if (fd >= 0 || *mapping->path != '/')
		return fd;
	fd = open_in_container(mapping);
	return fd >= 0 ? fd : open_ours(mapping->path, &mapping->build_id);
}

/* The places in which GDB and perf look for the file that .gnu_debuglink names. */
static int open_linked(const struct elf_file *file, const char *path, const struct build_id *id)
{
	static const char *const places[][2] = { { "", "" },
						 { "", ".debug/" },
						 { "/usr/lib/debug", "" } };
	struct span link = elf_file_section(file, ".gnu_debuglink"), name = span_cut(&link, '\0');
	struct span folder = span_between(path, basename(path));
	int fd = -1;

	for (size_t i = 0; name.size && fd < 0 && i < ARRAY_SIZE(places); i++) {
		CLEANUP(text_deinit) struct text place = { 0 };

		text_printf(&place, "%s%.*s%s%.*s", places[i][0], SPAN_ARGS(folder), places[i][1],
			    SPAN_ARGS(name));
		if (!span_is(text_span(&place), path))
			fd = open_ours(text_string(&place), id);
	}
	return fd;
}

static void open_debug_file(struct binary *binary, const char *path, const char *cache)
{
	struct error ignored;
	struct build_id id;
	int fd;

	build_id_read(binary->own.file.fd, &id);
	fd = buildid_cache_open_member(cache, &id, "debug");
	if (fd < 0)
		fd = open_linked(&binary->own.file, path, &id);
	if (fd >= 0)
		elf_symbols_open(&binary->debug, fd, &ignored);
}

bool binary_open(struct binary *binary, const struct perf_mapping *mapping, const char *cache)
{
	int fd = open_file(mapping, cache);
	struct error ignored;

	if (fd < 0 || !elf_symbols_open(&binary->own, fd, &ignored))
		return false;
	if (!binary->own.debug_file.elf && !elf_file_table(&binary->own.file, SHT_SYMTAB).count)
		open_debug_file(binary, mapping->path, cache);
	return true;
}

void binary_close(struct binary *binary)
{
	elf_symbols_close(&binary->own);
	elf_symbols_close(&binary->debug);
}

void binary_add_name(const struct binary *binary, uint64_t offset, struct text *out)
{
	const struct elf_symbol *symbol;
	const char *target;
	uint64_t address;

	if (!elf_file_address(&binary->own.file, offset, &address))
		return;
	symbol = elf_symbols_find(&binary->debug, address);
	if (!symbol)
		symbol = elf_symbols_find(&binary->own, address);
	target = symbol ? symbol->name : plt_target(&binary->own.file, address);
	if (!target)
		return;
	demangle(out, span_of(target), DEMANGLE_BRIEF);
	if (!symbol)
		text_add(out, span_of("@plt"));
}
