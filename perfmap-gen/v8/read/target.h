/* A running process that holds V8: its memory, its layouts, and where its code lies. */
#ifndef PERFMAP_V8_READ_TARGET_H
#define PERFMAP_V8_READ_TARGET_H

#include "lib/base/hash.h"
#include "lib/elf/file.h"
#include "lib/remote/remote.h"
#include "perfmap-gen/v8/read/builtins.h"
#include "perfmap-gen/v8/read/live.h"

#define TARGET_FILTER_BITS 65536U
#define TARGET_FILTER_SHIFT 18

/* Executable memory. */
struct region {
	uint64_t start, end;
	bool is_generated; /* anonymous, and no copy of the builtins */
	uint64_t builtins; /* where V8's blob starts here, if no ELF symbols name it; else 0 */
};

struct target {
	struct remote *remote;
	struct memory *memory; /* which all targets may share */
	struct mappings mappings;
	struct mapping binary; /* one mapping of V8's file; it has no path */
	struct elf_file file;
	uint64_t bias;
	struct u64map constants; /* their addresses in the file, by the hashes of their names */
	bool has_symbols;

	struct v8_heap heap;
	struct script_lists script_lists;
	struct builtins builtins;
	uint32_t regexp_type;
	uint32_t wasm_module_type;

	VEC(struct region) regions; /* by address */
	/* Most words of a stack are no code, and this says so faster than a search. */
	uint8_t filter[TARGET_FILTER_BITS / 8];
};

/* `target` is all zeroes, and must not move afterwards. Close it also after a failure. */
bool target_open(struct target *target, struct remote *remote, struct memory *memory,
		 struct error *err);
void target_close(struct target *target);

/* Forgets the memory that was read so far. Call it also after another target has been read. */
void target_look(struct target *target);

/* Reads the mappings again. */
bool target_update(struct target *target, struct error *err);

const struct region *target_search_regions(const struct target *target, uint64_t address);

/* As of the last update. NULL if nothing executable was there. */
static inline const struct region *target_region(const struct target *target, uint64_t address)
{
	const uint64_t bit = (address >> TARGET_FILTER_SHIFT) % TARGET_FILTER_BITS;

	if (likely(!(target->filter[bit / 8] >> bit % 8 & 1)))
		return NULL;
	return target_search_regions(target, address);
}

#endif
