/*
 * The C functions as ranges, once the whole stream has been read. A size is the ELF file's where
 * that is at hand. Otherwise it is a bound: up to the next known function, under a cap.
 */
#ifndef PERFMAP_MEMPROF_SYMBOLS_C_FUNCTIONS_H
#define PERFMAP_MEMPROF_SYMBOLS_C_FUNCTIONS_H

#include "perfmap-gen/memprof/symbols/libraries.h"

struct function {
	uint64_t start;
	uint64_t size;
	struct span name; /* mangled, with a NUL after it; empty if only the entry is known */
	bool exact;
	bool doubtful; /* most of the range is likelier to be other functions' */
};

/* Sorted, and free of overlaps. All zeroes is an empty list. */
struct functions {
	VEC(struct function) all;
};

void functions_deinit(struct functions *functions);

/* The names stay those of `natives` and `libraries`. */
bool functions_list(struct functions *functions, const struct natives *natives,
		    const struct libraries *libraries, struct error *err);

const struct function *functions_find(const struct functions *functions, uint64_t address);

/* The function that made a call, or NULL if that is in doubt. */
const struct function *functions_find_caller(const struct functions *functions,
					     uint64_t return_address);

#endif
