/* What one pass over a stream leaves, for the output formats to work from. */
#ifndef PERFMAP_MEMPROF_PROFILE_H
#define PERFMAP_MEMPROF_PROFILE_H

#include "perfmap-gen/memprof/heap/heap.h"
#include "perfmap-gen/memprof/symbols/c_functions.h"
#include "perfmap-gen/memprof/symbols/extents.h"
#include "perfmap-gen/memprof/sysprof/stacks.h"

/* The most that any format needs is kept only if it is asked for. */
enum profile_goal {
	GOAL_EXTENTS, /* where each function is */
	GOAL_WEIGHTS, /* memprof's `heap`, or sysprof's `stacks` */
};

struct profile {
	enum profile_goal goal;
	bool lua_only; /* leave the host's stacks out */
	enum body body;
	bool partial;	     /* only the records before a cut or damage count */
	struct error breach; /* which then says where that is */
	struct symtab symtab;
	struct libraries libraries; /* the caller's to fill */
	struct functions functions;
	struct extents extents;
	struct sites sites;
	struct heap heap;
	struct stacks stacks; /* of sites, with Lua and host frames merged */
	stack_draft draft;
};

/* NULL when memory runs out. */
struct profile *profile_new(enum profile_goal goal, bool lua_only);
/* Takes the variable, for CLEANUP(), and leaves NULL in it. */
void profile_free(struct profile **pointer);

bool profile_read(struct profile *profile, struct input *in, struct error *err);

/* Settles all that needs the whole stream, and the libraries. */
bool profile_finish(struct profile *profile, struct error *err);

#endif
