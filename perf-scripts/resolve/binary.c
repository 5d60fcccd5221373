#include "perf-scripts/resolve/binary.h"

#include "lib/base/file.h"
#include "lib/proc/maps.h"
#include "lib/proc/rootfile.h"
#include "perf-scripts/resolve/resolver.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#define PAGE 4096
#define VDSO "[vdso]"

void binaries_deinit(struct binaries *binaries)
{
	vec_for_each(binary, &binaries->all) {
		cfi_table_deinit(&(*binary)->cfi);
		elf_symbols_close(&(*binary)->symbols);
		free(*binary);
	}
	vec_deinit(&binaries->all);
	strset_deinit(&binaries->keys);
}

int open_regular(int root, const char *path, struct error *err)
{
	CLEANUP(rootfile_deinit) struct rootfile file = { 0 };
	int fd;

	if (!rootfile_find(&file, root, path, err))
		return -1;
	fd = file_reopen(file.fd, O_RDONLY);
	if (fd < 0)
		error_errno(err, "%s", path);
	return fd;
}

char *saved_binary_path(const struct resolver *resolver, const struct perf_process *process,
			const char *recorded)
{
	CLEANUP(text_deinit) struct text path = { 0 };
	struct error ignored;

	if (!resolver->has_saved_binaries || *recorded != '/')
		return NULL;
	for (; process; process = process->parent) {
		AUTO_CLOSE int fd = -1;

		text_truncate(&path, 0);
		text_printf(&path, "%s/binaries/%" PRIu32 "%s", resolver->folder, process->pid,
			    recorded);
		if (!path.failed)
			fd = open_regular(resolver->folder_fd, path.data + strlen(resolver->folder),
					  &ignored);
		if (fd >= 0)
			return strdup(path.data);
	}
	return NULL;
}

/* ld.so maps the whole of a library as its first segment, before it maps the others over that. */
static bool has_room_for(int fd, const struct perf_mapping *mapping)
{
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	uint64_t size = mapping->end - mapping->start;
	struct error ignored;

	if (!elf_file_open(&file, fcntl(fd, F_DUPFD_CLOEXEC, 0), &ignored))
		return false;
	vec_for_each(segment, &file.segments) {
		uint64_t first = segment->p_offset / PAGE * PAGE;
		uint64_t end = roundup(segment->p_offset + segment->p_memsz, PAGE);

		if (segment->p_flags & PF_X && mapping->file_offset >= first &&
		    (mapping->file_offset + size <= end || segment == file.segments.items))
			return true;
	}
	return false;
}

/* perf saves build ids only for files that a sample's ip was in, and none at all in a pipe. */
static bool is_recorded_file(const struct resolver *resolver, int fd,
			     const struct perf_mapping *mapping)
{
	struct build_id id;
	struct stat file;
	time_t ended;

	if (mapping->build_id.size)
		return build_id_read(fd, &id) && build_id_equal(&id, &mapping->build_id);
	if (*mapping->path != '/')
		return true;
	if (fstat(fd, &file) == 0 && file.st_ino == mapping->inode)
		return !clock_wall_time(perf_reader_meta(resolver->reader), resolver->last_time,
					&ended) ||
		       file.st_mtime <= ended;
	return has_room_for(fd, mapping);
}

/* Every 64-bit process under one kernel has the same vDSO. It ends with its section headers. */
static int open_our_vdso(void)
{
	const Elf64_Ehdr *image = (const void *)getauxval(AT_SYSINFO_EHDR);
	AUTO_CLOSE int fd = image ? memfd_create("vdso", MFD_CLOEXEC) : -1;

	if (fd < 0 || image->e_machine != EM_X86_64 ||
	    !file_write_all(fd, image,
			    image->e_shoff + (size_t)image->e_shnum * image->e_shentsize))
		return -1;
	return take_fd(&fd);
}

/* Only this reaches a file that was replaced or deleted. */
static int open_through_process(const struct target *target, const struct perf_mapping *recorded)
{
	CLEANUP(mappings_deinit) struct mappings mappings = { 0 };
	const struct mapping *mapping;
	struct error ignored;

	if (!target->live.pid || !mappings_read(&mappings, &target->live, &ignored))
		return -1;
	mapping = mappings_find(&mappings, recorded->start);
	if (!mapping || strncmp(mapping->path, recorded->path, strlen(mapping->path)) != 0 ||
	    !mapping->inode)
		return -1;
	return mapping_open(&target->live, mapping, &ignored);
}

static bool is_same_file(int a, int b)
{
	struct stat first, second;

	return fstat(a, &first) == 0 && fstat(b, &second) == 0 && file_is_same(&first, &second);
}

static int open_binary(const struct resolver *resolver, const struct target *target,
		       const struct perf_mapping *mapping, struct binary *binary)
{
	struct error ignored;
	AUTO_CLOSE int ours = strcmp(mapping->path, VDSO) == 0
				      ? open_our_vdso()
				      : open_regular(resolver->root, mapping->path, &ignored);
	int fd = -1;

	if (*mapping->path == '/' && (ours < 0 || target->own_root >= 0))
		fd = open_through_process(target, mapping);
	binary->hidden_from_perf = fd >= 0 && !is_same_file(fd, ours);
	if (fd < 0 && ours >= 0 && is_recorded_file(resolver, ours, mapping))
		fd = take_fd(&ours);
	if (fd < 0 && mapping->build_id.size)
		fd = buildid_cache_open(resolver->cache, &mapping->build_id);
	return fd;
}

static void load(const struct resolver *resolver, const struct target *target,
		 const struct perf_mapping *mapping, const char *saved, struct binary *binary)
{
	struct error ignored;
	int fd = saved ? open_regular(resolver->root, saved, &ignored)
		       : open_binary(resolver, target, mapping, binary);

	binary->recorded = mapping;
	if (fd < 0)
		return;
	binary->is_saved = saved;
	if (build_id_read(fd, &binary->build_id) && resolver->cache)
		binary->hidden_from_perf = false;
	binary->found = elf_symbols_open(&binary->symbols, fd, &ignored);
}

/* Thousands of processes may map one library, and two containers may differ at one path. */
static bool identify(struct binaries *binaries, const struct perf_mapping *mapping,
		     const char *saved, uint32_t *id)
{
	CLEANUP(text_deinit) struct text key = { 0 };
	char hex[BUILD_ID_HEX_SIZE];
	struct stat file;

	build_id_hex(&mapping->build_id, hex);
	if (saved && stat(saved, &file) == 0)
		text_printf(&key, "saved %ju", (uintmax_t)file.st_ino);
	else
		text_printf(&key, "%s %" PRIu64 " %s", hex, mapping->inode, mapping->path);
	return !key.failed && vec_reserve(&binaries->all, binaries->all.count + 1) &&
	       strset_intern(&binaries->keys, text_span(&key), id);
}

static bool has_file(const struct perf_mapping *mapping)
{
	return strcmp(mapping->path, VDSO) == 0 || (*mapping->path == '/' && !mapping->anonymous);
}

/* A memfd is either a library that was loaded from memory, as our agent is, or a JIT's code. */
static struct binary *unless_jit_memory(struct binary *binary)
{
	return binary && (binary->found || !span_starts(span_of(binary->recorded->path), "/memfd:"))
		       ? binary
		       : NULL;
}

static struct binary *find_or_load(struct resolver *resolver, const struct target *target,
				   const struct perf_mapping *mapping)
{
	AUTO_FREE char *saved = saved_binary_path(resolver, target->process, mapping->path);
	struct binaries *binaries = &resolver->binaries;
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
	load(resolver, target, mapping, saved, binary);
	return binary;
}

struct binary *binary_of(struct resolver *resolver, struct target *target,
			 struct perf_mapping *mapping)
{
	if (!mapping->user && has_file(mapping) && !resolver->failed) {
		mapping->user = find_or_load(resolver, target, mapping);
		if (!mapping->user)
			resolver_fail(resolver, NULL);
	}
	return unless_jit_memory(mapping->user);
}

const struct cfi_rule *binary_rule(struct binary *binary, uint64_t address)
{
	if (!binary->cfi.elf)
		cfi_table_init(&binary->cfi, binary->symbols.file.elf);
	return cfi_find(&binary->cfi, address);
}
