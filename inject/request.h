/* What the command line asks for, and the commands that do it. */
#ifndef PERFMAP_INJECT_REQUEST_H
#define PERFMAP_INJECT_REQUEST_H

#include "lib/proc/process.h"

#define MIN_SIZE_LIMIT (4 * KIB)
/* The agent keeps offsets in the journal in 32 bits. */
#define MAX_SIZE_LIMIT (4 * GIB)
#define DEFAULT_SIZE_LIMIT (256 * MIB)
/* A log in a tmpfs counts against the target's memory. */
#define DEFAULT_TMPFS_SIZE_LIMIT (64 * MIB)

enum action {
	ACTION_ATTACH,
	ACTION_ONCE,
	ACTION_STOP,
	ACTION_STATUS
};
enum route {
	ROUTE_PTRACE,
	ROUTE_INSPECTOR
};
enum listing_place {
	LIST_WHERE_SAFE,
	LIST_IN_CHILD,
	LIST_IN_PLACE
};

struct request {
	enum action action;
	enum route route;
	enum listing_place listing;
	uint64_t timeout;
	uint64_t lease;	     /* 0: until it is stopped */
	uint64_t size_limit; /* 0: the default */
	const char *holder;
	const char *preload;
	bool fresh;
	bool no_deopt;
	bool trust_seccomp;
	bool quiet;
	struct pids pids;
};

/* Does the request's action to one process. */
bool serve_process(const struct request *request, pid_t pid, struct error *err);

/* Does it to the preload folder. */
bool serve_preload(const struct request *request, struct error *err);

#endif
