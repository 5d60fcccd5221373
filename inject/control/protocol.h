/*
 * How injectors talk to an agent: through one small file, which outlives any of them. It is a memfd
 * that the agent keeps open, or a file in the folder of --preload that many agents read. Each side
 * writes only its own part, with pwrite(), and injectors take turns under flock().
 *
 * An agent stays loaded after an upgrade of perfmap. So changed code needs a new number in
 * AGENT_VERSION and AGENT_NAME, and a changed layout needs one in CONTROL_NAME. While the layout
 * holds, an injector can stop the agents of earlier releases.
 */
#ifndef PERFMAP_INJECT_CONTROL_PROTOCOL_H
#define PERFMAP_INJECT_CONTROL_PROTOCOL_H

#include <stdint.h>

#define AGENT_VERSION 2
#define CONTROL_NAME "perfmap-control-1"
#define AGENT_NAME "perfmap-agent-2"
/* A pointer to the function that starts the agent's thread; NULL until the library is loaded. */
#define AGENT_ENTRY "perfmap_agent_entry"

#define LEASE_FOREVER UINT64_MAX
#define MAX_HOLDERS 256
#define MAX_NAMED_THREADS 8

/* A log that the agent opens by itself, when it cannot be handed a descriptor. */
struct log_path {
	char path[64]; /* "" for none */
	uint64_t device;
	uint64_t inode;
};

enum order_flag {
	ORDER_MAY_FORK = 1,
	ORDER_MAY_DEOPT = 2,
	ORDER_BY_PATH = 4,
	ORDER_RELEASED = 8, /* `until` was cut short by a stop */
	ORDER_LOW_MEMORY =
		16, /* too low to list in place, under a limit that the agent may not see */
	ORDER_NO_HEAP_READS = 32, /* a seccomp filter forbids process_vm_readv() */
};

struct orders {
	uint64_t serial; /* 0 until an injector has given the logs; counts changes from then on */
	uint64_t until;	 /* the last lease's end, by the machine's own CLOCK_MONOTONIC */
	uint64_t size_limit;
	uint64_t flags;
	struct log_path journal;
	struct log_path map;
};

enum agent_state {
	AGENT_OFF,
	AGENT_WAITING, /* for its first orders */
	AGENT_LOGGING,
	AGENT_HALTED, /* by a fault; it stays, to tell of it, while a lease lasts */
};

enum agent_fault {
	FAULT_NONE,
	FAULT_LIMIT,
	FAULT_WRITE,   /* see error_number */
	FAULT_OPEN,    /* see error_number */
	FAULT_CLOSED,  /* the application closed a descriptor of ours */
	FAULT_OVERRUN, /* code came faster than it could be written */
	FAULT_MEMORY,
	FAULT_SIGNALS,	/* none is free, or see error_number */
	FAULT_SYMBOL,	/* V8 lacks a function; see detail */
	FAULT_LAYOUT,	/* an untested V8 failed its trial; detail is its version */
	FAULT_UNTRIED,	/* an untested V8 cannot be tried without a fork; the same */
	FAULT_HEADROOM, /* logs and tables would take too much of the memory that the target has
			   left */
};

/* Written inside the target, so injectors treat it as untrusted input. */
struct report {
	uint64_t serial; /* of the orders that it has acted on */
	uint32_t state;
	uint32_t fault;
	uint32_t error_number;
	int32_t pid;	   /* its own idea of it: a forked child has the descriptor too */
	int32_t handover;  /* the socket that takes the logs' descriptors, while it waits */
	uint32_t unlinked; /* a log has been deleted */
	uint64_t bytes;
	uint32_t unserved; /* threads from before the attach whose code is not listed yet */
	int32_t unserved_ids[MAX_NAMED_THREADS];
	uint32_t listed_in_place; /* each of these counts threads from before the attach */
	uint32_t deoptimised;
	uint32_t left_unnamed;
	uint32_t unasked; /* asleep in a call that a signal would upset, so of unknown kind */
	int32_t unasked_ids[MAX_NAMED_THREADS];
	uint32_t deoptimised_later; /* any threads, when no injector was waiting for them */
	char detail[52];
	uint32_t unlisted;	       /* isolates whose existing code there was no room to list */
	uint32_t unlisted_after_crash; /* or whose listing killed a child */
	uint32_t unhooked; /* isolates whose heap is too full for V8 to report new code */
};

/* Agents never read these: `until` sums them up. */
struct holder {
	uint64_t token; /* a hash */
	uint64_t until;
};

struct control {
	struct report report;
	struct orders orders;
	struct holder holders[MAX_HOLDERS];
};

#endif
