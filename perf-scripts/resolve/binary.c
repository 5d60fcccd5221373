#include "perf-scripts/resolve/binary.h"

#include "lib/base/file.h"
#include "lib/perfdata/binary.h"
#include "lib/proc/rootfile.h"
#include "perf-scripts/resolve/resolver.h"

#include <fcntl.h>
#include <inttypes.h>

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

static void load(const struct resolver *resolver, const struct target *target,
		 const struct perf_mapping *mapping, const char *saved, struct binary *binary)
{
	struct error ignored;
	struct perf_binary file = { .fd = -1 };
	bool can_be_cached;

	if (saved)
		file.fd = open_regular(resolver->root, saved, &ignored);
	else
		file = perf_binary_find(resolver->reader, mapping, &target->live, resolver->cache);
	binary->recorded = mapping;
	if (file.fd < 0)
		return;
	can_be_cached = build_id_read(file.fd, &binary->build_id) && resolver->cache;
	binary->is_saved = saved;
	binary->hidden_from_perf = file.only_mapped && !can_be_cached;
	binary->found = elf_symbols_open_from(&binary->symbols, file.fd, mapping->path,
					      resolver->cache, &ignored);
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
	if (!mapping->user && perf_mapping_has_file(mapping) && !resolver->failed) {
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
