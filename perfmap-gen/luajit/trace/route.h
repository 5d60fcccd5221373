/*
 * The bytecode that a trace ran through from one snapshot to the next: the rest of the functions
 * that return, a part of their caller, the start of those that are entered, and the whole of any
 * that are called on the way.
 */
#ifndef PERFMAP_LUAJIT_TRACE_ROUTE_H
#define PERFMAP_LUAJIT_TRACE_ROUTE_H

#include "perfmap-gen/luajit/trace/ir.h"
#include "perfmap-gen/luajit/trace/marks.h"
#include "perfmap-gen/luajit/trace/traces.h"

#define ROUTE_MAX_BODIES 64U
/* How many instructions are searched for one trace, at most. */
#define ROUTE_MAX_EFFORT 1000000U
#define ROUTE_NONE UINT32_MAX

enum step_kind {
	STEP_CALLER, /* it ran earlier, and is here as the caller of others */
	STEP_PLAIN,
	STEP_BRANCH, /* the comparison for which the first snapshot was taken */
	STEP_ENTRY,  /* a call, followed by the steps of its function */
	STEP_BUILTIN,
	STEP_INTRINSIC, /* a built-in that takes a few instructions, and no call to C */
	STEP_UNKNOWN,	/* it stands for any amount of code */
};

struct step {
	struct trace_frame frame;
	const struct proto *proto;
	uint32_t caller; /* its step, or ROUTE_NONE */
	enum step_kind kind;
	uint64_t callee; /* the function's object, if it is known */
	bool after_tail_call;
};

/* What the trace has from one snapshot to the next. */
struct stretch {
	const struct trace_place *from;
	const struct trace_place *to;
	const struct mark *marks;
	size_t mark_count;
	bool in_loop;
	bool ends_iteration;
};

bool stretch_mentions(const struct stretch *stretch, uint64_t object);

struct route {
	const struct trace *trace;
	const struct ir *ir;
	struct functions *functions;
	VEC(struct step) steps;
	/* The rest lasts from one stretch of a trace to the next. */
	uint32_t branch; /* the comparison at which the last one ended, or ROUTE_NONE */
	uint64_t effort;
	size_t body_count;
	struct proto bodies[ROUTE_MAX_BODIES];
};

void route_deinit(struct route *route);

/* Replaces the steps. The stretches of a trace are given in order. */
bool route_find(struct route *route, const struct stretch *stretch);

/* One instruction after another in one function. */
typedef VEC(uint32_t) path_vec;

struct path_query {
	const struct ir *ir;
	const struct stretch *stretch;
	const struct proto *proto;
	uint32_t start;
	uint32_t goal;	 /* ROUTE_NONE for any return or tail call */
	bool is_branch;	 /* the goal is the way that a comparison did not go */
	bool goes_round; /* so the path is not at its goal when it starts there */
};

/* The likeliest, with its last instruction. Empty if there is none. The caller frees the items. */
path_vec path_find(const struct path_query *query);

#endif
