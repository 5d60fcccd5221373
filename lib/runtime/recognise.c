#include "lib/runtime/recognise.h"

#include "lib/elf/file.h"

/* Exported by the executable or by libnode.so, in every version, since addons link to it. */
#define NODE_EXPORT "node_module_register"
#define LUAJIT_EXPORT "luaJIT_setmode"
/* For a LuaJIT that is linked in and hidden: the pattern by which require() finds bytecode. */
#define LUAJIT_STRING_HEAD "luaJIT_BC_"
#define LUAJIT_STRING_TAIL "%s"

void recogniser_deinit(struct recogniser *recogniser)
{
	u64map_deinit(&recogniser->runtimes_by_file);
}

/* In two pieces, or every program of ours would hold the string and pass for a LuaJIT. */
static bool has_luajit_string(struct span constants)
{
	const size_t size = strlen(LUAJIT_STRING_HEAD);
	const char *head;

	while ((head = memmem(constants.data, constants.size, LUAJIT_STRING_HEAD, size))) {
		span_advance(&constants, (size_t)(head - constants.data) + size);
		if (span_starts(constants, LUAJIT_STRING_TAIL))
			return true;
	}
	return false;
}

static unsigned int runtimes_of_file(int fd)
{
	CLEANUP(elf_file_close) struct elf_file file = { 0 };
	struct error ignored;
	GElf_Sym symbol;

	if (!elf_file_open(&file, fd, &ignored))
		return 0;
	if (elf_file_export(&file, NODE_EXPORT, &symbol))
		return RUNTIME_NODE;
	if (elf_file_export(&file, LUAJIT_EXPORT, &symbol))
		return RUNTIME_LUAJIT;
	return has_luajit_string(elf_file_section(&file, ".rodata")) ? RUNTIME_LUAJIT : 0;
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
