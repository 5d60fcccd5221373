/* The files that the profiled process had mapped, for what its stream does not say of C code. */
#ifndef PERFMAP_MEMPROF_SYMBOLS_LIBRARIES_H
#define PERFMAP_MEMPROF_SYMBOLS_LIBRARIES_H

#include "lib/proc/maps.h"
#include "perfmap-gen/memprof/symbols/c_symbols.h"

struct library_symbol {
	uint64_t start;
	uint64_t size;
	uint32_t name;
};

/* All zeroes is none. */
struct libraries {
	const char *source;	/* for messages */
	struct process process; /* if the mappings are a live one's */
	struct mappings mappings;
	VEC(struct library_symbol) symbols;
	struct strset names;
};

void libraries_deinit(struct libraries *libraries);

/* Takes the mappings from a saved /proc/PID/maps, or from the process. */
bool libraries_from_file(struct libraries *libraries, const char *path, struct error *err);
bool libraries_from_process(struct libraries *libraries, pid_t pid, struct error *err);

/*
 * Reads the files' functions. One that is missing, or that contradicts the stream's symbols, is
 * left out with a warning. Fails if the mappings are those of another process.
 */
bool libraries_load_symbols(struct libraries *libraries, const struct natives *natives,
			    struct error *err);

/* The executable mapping of a file that holds the address, or NULL. */
const struct mapping *libraries_find(const struct libraries *libraries, uint64_t address);

#endif
