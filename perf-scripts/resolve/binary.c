#include "perf-scripts/resolve/binary.h"

#include "lib/base/file.h"
#include "lib/proc/maps.h"
#include "perf-scripts/resolve/resolver.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/auxv.h>
#include <sys/mman.h>

#define VDSO "[vdso]"
#define DELETED " (deleted)"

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
	AUTO_CLOSE int found = open_in_root(root, path, O_PATH);
	struct stat file;
	int fd = -1;

	if (found >= 0 && fstat(found, &file) == 0) {
		errno = EINVAL;
		if (S_ISREG(file.st_mode))
			fd = file_reopen(found, O_RDONLY);
	}
	if (fd < 0)
		error_errno(err, "%s", path);
	return fd;
}

static int live_path_size(const char *path)
{
	return (int)(strlen(path) - (span_ends(span_of(path), DELETED) ? strlen(DELETED) : 0));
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
		text_printf(&path, "%s/binaries/%" PRIu32 "%.*s", resolver->folder, process->pid,
			    live_path_size(recorded), recorded);
		if (!path.failed)
			fd = open_regular(resolver->folder_fd, path.data + strlen(resolver->folder),
					  &ignored);
		if (fd >= 0)
			return strdup(path.data);
	}
	return NULL;
}

/* Takes the descriptor over, and gives it back if it is the file that was recorded. */
static int if_recorded(int fd, const struct perf_mapping *mapping)
{
	AUTO_CLOSE int candidate = fd;
	struct build_id id;

	if (fd < 0 || (mapping->build_id.size &&
		       !(build_id_read(fd, &id) && build_id_equal(&id, &mapping->build_id))))
		return -1;
	return take_fd(&candidate);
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
	binary->only_in_container = fd >= 0 && !is_same_file(fd, ours);
	if (fd < 0)
		fd = if_recorded(take_fd(&ours), mapping);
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

	binary->path = mapping->path;
	if (fd < 0)
		return;
	build_id_read(fd, &binary->build_id);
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
	return strcmp(mapping->path, VDSO) == 0 ||
	       (*mapping->path == '/' && !mapping->anonymous &&
		!span_starts(span_of(mapping->path), "/memfd:"));
}

struct binary *binary_of(struct resolver *resolver, struct target *target,
			 struct perf_mapping *mapping)
{
	struct binaries *binaries = &resolver->binaries;
	AUTO_FREE struct binary *fresh = NULL;
	AUTO_FREE char *saved = NULL;
	uint32_t id;

	if (mapping->user || !has_file(mapping))
		return mapping->user;
	saved = saved_binary_path(resolver, target->process, mapping->path);
	fresh = calloc(1, sizeof(*fresh));
	if (!fresh || !identify(binaries, mapping, saved, &id)) {
		resolver_fail(resolver, NULL);
		return NULL;
	}
	if (id == binaries->all.count) {
		load(resolver, target, mapping, saved, fresh);
		binaries->all.items[binaries->all.count++] = fresh;
		fresh = NULL;
	}
	mapping->user = binaries->all.items[id];
	return mapping->user;
}

const struct cfi_rule *binary_rule(struct binary *binary, uint64_t address)
{
	if (!binary->cfi.elf)
		cfi_table_init(&binary->cfi, binary->symbols.file.elf);
	return cfi_find(&binary->cfi, address);
}
