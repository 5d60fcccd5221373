/* The files that processes had mapped: found, checked to be the recorded ones, and opened once. */
#ifndef PERFMAP_RESOLVE_BINARY_H
#define PERFMAP_RESOLVE_BINARY_H

#include "lib/elf/symbols.h"
#include "lib/perfdata/processes.h"
#include "perf-scripts/resolve/cfi_x86_64.h"

struct resolver;
struct target;

struct binary {
	const struct perf_mapping *recorded; /* the first mapping of it that was met */
	bool found;
	bool is_saved;
	bool hidden_from_perf; /* only its process leads to it, and the cache cannot take it */
	struct build_id build_id;
	struct elf_symbols symbols;
	struct cfi_table cfi; /* opened by binary_rule() */
	uint64_t unnamed_frames;
};

struct binaries {
	VEC(struct binary *) all;
	struct strset keys; /* what identifies each */
};

void binaries_deinit(struct binaries *binaries);

/* Sets mapping->user. NULL for memory without a file, and after resolver_fail(). */
struct binary *binary_of(struct resolver *resolver, struct target *target,
			 struct perf_mapping *mapping);

/* The unwinding rule at one of the file's own addresses, or NULL. */
const struct cfi_rule *binary_rule(struct binary *binary, uint64_t address);

/* The absolute path of the copy that the recording's folder has of the file, or NULL. Free it. */
char *saved_binary_path(const struct resolver *resolver, const struct perf_process *process,
			const char *recorded);

/* Opens a file below `root` unless it is a device, a FIFO or the like. -1 on failure. */
int open_regular(int root, const char *path, struct error *err);

#endif
