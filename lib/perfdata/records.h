/* The kernel's records about processes. Each parser is false for a record that is too short. */
#ifndef PERFMAP_PERFDATA_RECORDS_H
#define PERFMAP_PERFDATA_RECORDS_H

#include "lib/elf/buildid.h"
#include "lib/perfdata/reader.h"

/* PERF_RECORD_MMAP and PERF_RECORD_MMAP2. */
struct perf_mmap {
	uint32_t pid;
	uint32_t tid;
	uint64_t start;
	uint64_t size;
	uint64_t file_offset;
	uint64_t inode;		  /* 0 if not recorded */
	struct build_id build_id; /* of size 0 if not recorded */
	bool executable;
	const char *path;
};

struct perf_comm {
	uint32_t pid;
	uint32_t tid;
	bool exec;
	const char *name;
};

/* PERF_RECORD_FORK and PERF_RECORD_EXIT. */
struct perf_task {
	uint32_t pid;
	uint32_t parent_pid;
	uint32_t tid;
	uint32_t parent_tid;
	uint64_t time;
};

bool perf_mmap_parse(const struct perf_record *record, struct perf_mmap *mmap);
bool perf_comm_parse(const struct perf_record *record, struct perf_comm *comm);
bool perf_task_parse(const struct perf_record *record, struct perf_task *task);

/*
 * Copies a record that perf_mmap_parse() has accepted to `out`, which holds PERF_RECORD_SIZE_MAX
 * bytes, with another path and file offset. Returns the size, or 0 if that would be too long.
 */
size_t perf_mmap_rewrite(const struct perf_record *record, const struct perf_mmap *parsed,
			 const char *path, uint64_t file_offset, uint8_t *out);

/* How many samples or records a PERF_RECORD_LOST says were lost; 0 for any other record. */
uint64_t perf_lost_count(const struct perf_record *record);

#endif
