#include "lib/runtime/recognise.h"

#include "lib/elf/file.h"

const char *runtime_name(unsigned int runtimes)
{
	for (const struct runtime_signs *signs = runtime_signs; signs->runtime; signs++)
		if (runtimes & signs->runtime)
			return signs->name;
	return "";
}

void recogniser_deinit(struct recogniser *recogniser)
{
	u64map_deinit(&recogniser->runtimes_by_file);
}

static bool has_string(struct span constants, const char *head, const char *tail)
{
	const size_t size = strlen(head);
	const char *found;

	while (constants.size && (found = memmem(constants.data, constants.size, head, size))) {
		span_advance(&constants, (size_t)(found - constants.data) + size);
		if (span_starts(constants, tail))
			return true;
	}
	return false;
}

static bool has_signs(const struct elf_file *file, const struct runtime_signs *signs)
{
	GElf_Sym symbol;

	for (size_t i = 0; i < ARRAY_SIZE(signs->exports); i++)
		if (signs->exports[i] && !elf_file_export(file, signs->exports[i], &symbol))
			return false;
	return !signs->string[0] ||
	       has_string(elf_file_section(file, ".rodata"), signs->string[0], signs->string[1]);
}

static unsigned int runtimes_of_file(int fd)
{
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	const struct runtime_signs *signs = runtime_signs;
	struct error ignored;

	if (!elf_file_open(&file, fd, &ignored))
		return 0;
	while (signs->runtime && !has_signs(&file, signs))
		signs++;
	return signs->runtime;
}

static bool add_runtimes(struct recogniser *recogniser, const struct process *process,
			 const struct mapping *mapping, unsigned int *runtimes, struct error *err)
{
	uint64_t key = hash_u64(hash_u64(mapping->device) ^ mapping->inode) ^
		       hash_bytes(span_of(mapping->path));
	const uint64_t *known = u64map_find(&recogniser->runtimes_by_file, key);
	int fd = known ? -1 : mapping_open(process, mapping, err);
	unsigned int found;

	if (!known && fd < 0)
		return false;
	found = known ? (unsigned int)*known : runtimes_of_file(fd);
	*runtimes |= found;
	return u64map_set(&recogniser->runtimes_by_file, key, found) || error_nomem(err);
}

bool recognise(struct recogniser *recogniser, const struct process *process,
	       const struct mappings *mappings, unsigned int *runtimes, struct error *err)
{
	bool saw_all = true;

	*runtimes = 0;
	vec_for_each(mapping, mappings)
		if (mapping->executable && mapping->inode && !mapping->shared)
			saw_all &= add_runtimes(recogniser, process, mapping, runtimes, err);
	return saw_all || *runtimes;
}
