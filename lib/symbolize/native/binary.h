/* The files that processes had mapped: found, checked to be the recorded ones, and opened once. */
#ifndef PERFMAP_SYMBOLIZE_NATIVE_BINARY_H
#define PERFMAP_SYMBOLIZE_NATIVE_BINARY_H

#include "lib/elf/symbols.h"
#include "lib/symbolize/native/cfi.h"
#include "lib/symbolize/notes.h"
#include "lib/symbolize/survey.h"

struct binary {
	const struct perf_mapping *recorded; /* the first mapping of it that was met */
	bool found;
	bool is_saved;	       /* it came from the recording's folder */
	bool is_symbol_file;   /* one that we generated */
	bool hidden_from_perf; /* only its process leads to it, and the cache cannot take it */
	struct build_id build_id;
	struct elf_symbols symbols;
	struct cfi_table cfi;	 /* opened by binary_rule() */
	Dwarf *lines;		 /* of a symbol file, if they are wanted */
	struct u64map functions; /* from a symbol's address to the id of its function */
	uint64_t unnamed_frames;
};

/* All zeroes, with `survey`, is an empty one. */
struct binaries {
	struct survey *survey;
	VEC(struct binary *) all;
	struct strset keys; /* what identifies each */
	struct notes notes; /* from the symbol files */
	bool has_moved;	    /* a symbol file is no longer where the recording says */
};

void binaries_deinit(struct binaries *binaries);

/*
 * Sets mapping->user. `live` is the process if it still runs, or NULL to have it looked for. The
 * result is NULL for memory without a file, and after survey_fail().
 */
struct binary *binary_of(struct binaries *binaries, const struct perf_process *process,
			 const struct process *live, struct perf_mapping *mapping);

/* Opens the symbol files of earlier runs, which sets `has_moved`. */
void binaries_open_earlier(struct binaries *binaries);

/* The unwinding rule at one of the file's own addresses, or NULL. */
const struct cfi_rule *binary_rule(struct binary *binary, const struct arch *arch,
				   uint64_t address);

/*
 * Opens the copy that the recording's folder has of a process's file, or gives -1. Unless `path` is
 * NULL it gets the copy's absolute path, which the caller frees.
 */
int binary_open_saved(const struct survey *survey, const struct perf_process *process,
		      const char *recorded, char **path);

#endif
