#include "perfmap-gen/elf/listing.h"

#include "lib/base/file.h"
#include "lib/cli/message.h"
#include "lib/elf/demangle.h"
#include "lib/elf/symbols.h"
#include "lib/map/map.h"
#include "lib/proc/maps.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/mman.h>

#define LARGEST_VDSO MIB

/* Lists the functions that start in [start, end) once `bias` is added. */
static void list_range(const struct elf_symbols *symbols, uint64_t bias, uint64_t start,
		       uint64_t end, struct text *out)
{
	CLEANUP(text_deinit) struct text name = { 0 };

	vec_for_each(symbol, symbols) {
		uint64_t address = symbol->address + bias;

		if (address < start || address >= end)
			continue;
		text_truncate(&name, 0);
		demangle(&name, span_of(symbol->name), DEMANGLE_FULL);
		map_add_line(out, address, MIN(symbol->size, end - address), text_span(&name));
	}
	out->failed |= name.failed;
}

/* libelf needs to seek. */
static int open_seekable(const char *path)
{
	AUTO_CLOSE int fd =
		strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE int copy = -1;
	struct stat file;

	if (fd < 0 || fstat(fd, &file) != 0)
		return -1;
	errno = EISDIR;
	if (!S_ISFIFO(file.st_mode))
		return S_ISDIR(file.st_mode) ? -1 : take_fd(&fd);
	copy = memfd_create("pipe", MFD_CLOEXEC);
	return copy >= 0 && file_copy(fd, copy) ? take_fd(&copy) : -1;
}

/* False if the last function would wrap around. */
static bool find_bias(const struct elf_symbols *symbols, uint64_t base, uint64_t *bias)
{
	const GElf_Phdr *first = symbols->file.segments.items;

	*bias = base - (first->p_vaddr - first->p_offset);
	return symbols->items[symbols->count - 1].address + *bias >= base;
}

bool list_file(const char *path, const uint64_t *base, struct text *out, struct error *err)
{
	CLEANUP(elf_symbols_close) struct elf_symbols symbols = { 0 };
	AUTO_FREE char *real_path = realpath(path, NULL);
	int fd = open_seekable(path);
	uint64_t bias = 0;

	if (fd < 0)
		return error_errno(err, "%s", path);
	if (!elf_symbols_open_from(&symbols, fd, real_path, NULL, err))
		return error_prefix(err, "%s", path);
	if (!symbols.file.segments.count)
		return error_set(
			err, "%s: not a program or a shared library: its code has no address yet",
			path);
	if (!symbols.count) {
		error_set(err, "%s: no function symbols: it is stripped, or cut short", path);
		return error_hint(err, "install its debug package, or give its unstripped copy");
	}
	if (base && !find_bias(&symbols, *base, &bias))
		return error_set(err, "%s: at --base %" PRIx64 " it runs past the last address",
				 path, *base);
	list_range(&symbols, bias, 0, UINT64_MAX, out);
	return true;
}

static int copy_vdso(const struct process *process, const struct mapping *mapping,
		     struct error *err)
{
	size_t size = MIN(mapping->end - mapping->start, LARGEST_VDSO);
	AUTO_CLOSE int fd = memfd_create("vdso", MFD_CLOEXEC);
	AUTO_FREE char *image = malloc(size);

	if (fd >= 0 && image && process_read_memory(process, mapping->start, image, size) == size &&
	    file_write_all(fd, image, size))
		return take_fd(&fd);
	error_errno(err, "%d: [vdso]", process->pid);
	return -1;
}

static bool list_mapping(const struct process *process, const struct mapping *mapping,
			 struct text *out, struct error *err)
{
	CLEANUP(elf_symbols_close) struct elf_symbols symbols = { 0 };
	int fd = mapping->inode ? mapping_open(process, mapping, err)
				: copy_vdso(process, mapping, err);
	uint64_t bias;

	if (fd < 0)
		return false;
	/* Some compilers keep their output in a file, which is no ELF file and has no symbols. */
	if (!elf_symbols_open_from(&symbols, fd, mapping->path, NULL, err))
		return err->code == ENOEXEC ||
		       error_prefix(err, "%d: %s", process->pid, mapping->path);
	if (elf_file_bias(&symbols.file, mapping->start, mapping->offset, true, &bias))
		list_range(&symbols, bias, mapping->start, mapping->end, out);
	return true;
}

bool list_process(pid_t pid, struct text *out, bool *partial, struct error *err)
{
	CLEANUP(mappings_deinit) struct mappings mappings = { 0 };
	CLEANUP(process_close) struct process process = { 0 };
	CLEANUP(progress_deinit) struct progress progress = { 0 };

	progress_init(&progress);
	if (!process_open(&process, pid, err) || !mappings_read(&mappings, &process, err))
		return false;
	vec_for_each(mapping, &mappings) {
		if (!mapping->executable ||
		    (!mapping->inode && strcmp(mapping->path, "[vdso]") != 0))
			continue;
		progress_show(&progress, "reading %.60s", basename(mapping->path));
		if (!list_mapping(&process, mapping, out, err)) {
			cli_report(err);
			*partial = true;
		}
	}
	return out->size || error_set(err, "%d: nothing that it maps has function symbols", pid);
}
