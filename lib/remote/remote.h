/*
 * Reads a live process without leaving a mark on it. A read can do harm in two ways: one of an
 * untouched page allocates it, and process_vm_readv() gives a fork its own copy of each page that
 * it shared with its parent. So we read only private pages that are resident, through
 * /proc/PID/mem.
 */
#ifndef PERFMAP_REMOTE_REMOTE_H
#define PERFMAP_REMOTE_REMOTE_H

#include "lib/proc/maps.h"
#include "lib/remote/memory.h"

#define REMOTE_MAX_PAGES 512U

struct remote {
	const struct process *process;
	int memory;
	int page_table;
	uint64_t program;
	bool reads_shared; /* set this to read resident pages of files and shared memory too */
	bool is_gone; /* that address space is: the process has exited, or runs another program */
};

bool remote_open(struct remote *remote, const struct process *process, struct error *err);
/* Safe on all zeroes. */
void remote_close(struct remote *remote);

/* Updates `is_gone`, and returns it. */
bool remote_check_gone(struct remote *remote);

/* A slower check, for a child of vfork(), whose first address space lives on in its parent. */
void remote_check_exec(struct remote *remote);

/* Says which of at most REMOTE_MAX_PAGES pages, each of MEMORY_PAGE bytes, may be read. */
bool remote_find_readable(struct remote *remote, uint64_t address, size_t pages, bool *readable);
/* For such pages. Returns how much was read. */
size_t remote_read(struct remote *remote, uint64_t address, void *out, size_t size);

struct memory_source remote_source(struct remote *remote);

#endif
