/*
 * The processes of a recording and their executable mappings, with their whole history: any time
 * can be asked about, in any order.
 *
 * Either take every record, settle once and read the recording again; or read it in time order and
 * settle after each record that was taken.
 */
#ifndef PERFMAP_PERFDATA_PROCESSES_H
#define PERFMAP_PERFDATA_PROCESSES_H

#include "lib/base/strset.h"
#include "lib/perfdata/reader.h"
#include "lib/perfdata/space.h"

/* One program run by one process: an exec, or a new owner of the PID, starts another. */
struct perf_process {
	uint32_t pid;
	struct perf_period life;       /* from 0 if it is older than the recording */
	struct perf_process *parent;   /* whose memory it got at `life.from`; NULL after an exec */
	struct perf_process *previous; /* with this PID */
	const char *name;	       /* the last that its main thread had, or NULL */
	struct perf_space space;
	void *user; /* the caller's */
};

/* All zeroes is an empty one. Processes and mappings never move. */
struct perf_processes {
	VEC(struct perf_process *) all;
	VEC(struct perf_mapping *) mappings;
	VEC(struct perf_change) pending;
	struct u64map latest; /* by PID, the index in `all` */
	struct strset strings;
	struct u64map table_entries; /* by a path's id, the offset of its build id's entry */
	size_t table_read;
};

void perf_processes_deinit(struct perf_processes *processes);

/* Notes an MMAP, MMAP2, COMM or FORK record. Others, and damaged ones, are ignored. */
bool perf_processes_take(struct perf_processes *processes, const struct perf_meta *meta,
			 const struct perf_record *record, struct error *err);

/* Applies the records noted since the last call, in time order. */
bool perf_processes_settle(struct perf_processes *processes, const struct perf_meta *meta,
			   struct error *err);

/* A PID that no record has mentioned gets a process without mappings. NULL when memory runs out. */
struct perf_process *perf_processes_at(struct perf_processes *processes, uint32_t pid,
				       uint64_t time);

/* As perf_space_find(), with what the process inherited. */
struct perf_mapping *perf_process_mapping(const struct perf_process *process, uint64_t address,
					  uint64_t time, struct perf_period *period);

/* Whether the path in an MMAP record stands for memory without a file. */
bool perf_path_is_anonymous(const char *path);

#endif
