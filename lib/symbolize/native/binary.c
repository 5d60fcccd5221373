#include "lib/symbolize/native/binary.h"

#include "lib/base/file.h"
#include "lib/elf/symfile.h"
#include "lib/perfdata/binary.h"

#include <inttypes.h>

/*
 * `perf inject --jit` makes a small file for each function. Past this many binaries, such files are
 * read whole, so that they hold no descriptor.
 */
#define MANY_BINARIES 200

void binaries_deinit(struct binaries *binaries)
{
	vec_for_each(binary, &binaries->all) {
		cfi_table_deinit(&(*binary)->cfi);
		dwarf_end((*binary)->lines);
		elf_symbols_close(&(*binary)->symbols);
		u64map_deinit(&(*binary)->functions);
		free(*binary);
	}
	vec_deinit(&binaries->all);
	strset_deinit(&binaries->keys);
	notes_deinit(&binaries->notes);
}

int binary_open_saved(const struct survey *survey, const struct perf_process *process,
		      const char *recorded, char **path)
{
	struct error ignored;

	if (!survey->has_saved_binaries || *recorded != '/')
		return -1;
	for (; process; process = process->parent) {
		const struct bundle_part part = bundle_binary((pid_t)process->pid, recorded);
		AUTO_CLOSE int fd = bundle_read(&survey->bundle, part, &ignored);

		if (fd >= 0 && (!path || (*path = bundle_path(&survey->bundle, part))))
			return take_fd(&fd);
	}
	return -1;
}

/* A resolved recording names files in its folder by their absolute paths, which a move outdates. */
static int open_moved(struct binaries *binaries, const struct perf_mapping *mapping)
{
	const struct survey *survey = binaries->survey;
	const char *suffix = strstr(mapping->path, BUNDLE_SUFFIX "/");
	AUTO_FREE char *beside = NULL;
	struct bundle_part part;
	struct error ignored;
	struct build_id id;
	AUTO_CLOSE int fd = -1;
	const char *name;

	if (!suffix || !survey->bundle.path ||
	    !(bundle_symbols_of_path(mapping->path, &part) ||
	      bundle_binary_of_path(mapping->path, &part)))
		return -1;
	fd = bundle_read(&survey->bundle, part, &ignored);
	/* The recording may have been renamed, and its folder not. */
	name = memrchr(mapping->path, '/', (size_t)(suffix - mapping->path));
	if (fd < 0 && name && asprintf(&beside, "/proc/self/fd/%d%s", survey->beside, name) >= 0)
		fd = file_open_regular(beside);
	if (fd < 0 || (mapping->build_id.size &&
		       !(build_id_read(fd, &id) && build_id_equal(&id, &mapping->build_id))))
		return -1;
	return take_fd(&fd);
}

static struct perf_binary find_file(struct binaries *binaries, const struct process *live,
				    const struct perf_mapping *mapping)
{
	CLEANUP(process_close) struct process opened = { 0 };
	const struct survey *survey = binaries->survey;
	int fd = open_moved(binaries, mapping);
	struct error ignored;

	if (fd >= 0)
		return (struct perf_binary){ fd, false };
	if (!live)
		process_open(&opened, (pid_t)mapping->pid, &ignored);
	return perf_binary_find(survey->reader, mapping, live ? live : &opened, survey->cache);
}

static void read_symbol_file(struct binaries *binaries, struct binary *binary)
{
	const struct symbolizer_options *options = binaries->survey->options;
	const struct elf_file *file = &binary->symbols.file;
	struct stat found, recorded;

	notes_add_stored(&binaries->notes, elf_file_section(file, SYMFILE_NOTES_SECTION));
	if (options->lines || options->resolving)
		binary->lines = dwarf_begin_elf(file->elf, DWARF_C_READ, NULL);
	if (fstat(file->fd, &found) != 0 || stat(binary->recorded->path, &recorded) != 0 ||
	    !file_is_same(&found, &recorded))
		binaries->has_moved = true;
}

static void spare_descriptor(struct elf_file *file)
{
	struct stat status;

	if (fstat(file->fd, &status) == 0 && (uint64_t)status.st_size <= ELF_FEW_NAMES &&
	    elf_cntl(file->elf, ELF_C_FDREAD) == 0)
		close_pointee(&file->fd);
}

/* Takes the file's descriptor over. */
static void load(struct binaries *binaries, struct binary *binary, struct perf_binary file)
{
	const struct survey *survey = binaries->survey;
	const char *path = binary->recorded->path;
	struct bundle_part unused;
	struct error ignored;

	binary->is_symbol_file = bundle_symbols_of_path(path, &unused);
	if (file.fd < 0)
		return;
	if (survey->options->resolving) {
		bool can_be_cached = build_id_read(file.fd, &binary->build_id) && survey->cache &&
				     !survey->options->no_cache;

		binary->hidden_from_perf = file.only_mapped && !can_be_cached;
	}
	binary->found =
		elf_symbols_open_lazily(&binary->symbols, file.fd, path, survey->cache, &ignored);
	if (binary->found && binary->is_symbol_file)
		read_symbol_file(binaries, binary);
	/* Whoever resolves still has to copy them to perf's cache. */
	else if (binary->found && !survey->options->resolving &&
		 binaries->all.count > MANY_BINARIES)
		spare_descriptor(&binary->symbols.file);
}

/* Thousands of processes may map one library, and two containers may differ at one path. */
static bool identify(struct binaries *binaries, const struct perf_mapping *mapping, int saved,
		     uint32_t *id)
{
	CLEANUP(text_deinit) struct text key = { 0 };
	char hex[BUILD_ID_HEX_SIZE];
	struct stat file;

	build_id_hex(&mapping->build_id, hex);
	if (saved >= 0 && fstat(saved, &file) == 0)
		text_printf(&key, "saved %ju", (uintmax_t)file.st_ino);
	else
		text_printf(&key, "%s %" PRIu64 " %s", hex, mapping->inode, mapping->path);
	return !key.failed && vec_reserve(&binaries->all, binaries->all.count + 1) &&
	       strset_intern(&binaries->keys, text_span(&key), id);
}

static struct binary *find_or_load(struct binaries *binaries, const struct perf_process *process,
				   const struct process *live, const struct perf_mapping *mapping)
{
	AUTO_CLOSE int saved = binary_open_saved(binaries->survey, process, mapping->path, NULL);
	struct binary *binary;
	uint32_t id;

	if (!identify(binaries, mapping, saved, &id))
		return NULL;
	if (id < binaries->all.count)
		return binaries->all.items[id];
	binary = calloc(1, sizeof(*binary));
	if (!binary)
		return NULL;
	binaries->all.items[binaries->all.count++] = binary;
	binary->recorded = mapping;
	binary->is_saved = saved >= 0;
	load(binaries, binary,
	     saved >= 0 ? (struct perf_binary){ take_fd(&saved), false }
			: find_file(binaries, live, mapping));
	return binary;
}

/* A memfd is either a library that was loaded from memory, as our agent is, or a JIT's code. */
static struct binary *unless_jit_memory(struct binary *binary)
{
	return binary && (binary->found || !span_starts(span_of(binary->recorded->path), "/memfd:"))
		       ? binary
		       : NULL;
}

struct binary *binary_of(struct binaries *binaries, const struct perf_process *process,
			 const struct process *live, struct perf_mapping *mapping)
{
	if (!mapping->user && perf_mapping_has_file(mapping) && !binaries->survey->failed) {
		mapping->user = find_or_load(binaries, process, live, mapping);
		if (!mapping->user)
			survey_fail(binaries->survey, NULL);
	}
	return unless_jit_memory(mapping->user);
}

void binaries_open_earlier(struct binaries *binaries)
{
	struct bundle_part unused;

	vec_for_each(mapping, &binaries->survey->processes.mappings)
		if (bundle_symbols_of_path((*mapping)->path, &unused))
			binary_of(binaries, NULL, NULL, *mapping);
}

const struct cfi_rule *binary_rule(struct binary *binary, const struct arch *arch, uint64_t address)
{
	if (!binary->cfi.elf)
		cfi_table_init(&binary->cfi, arch, binary->symbols.file.elf);
	return cfi_find(&binary->cfi, address);
}
