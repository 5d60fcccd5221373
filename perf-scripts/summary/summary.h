/* The answers that are worked out from a profile, each list with its heaviest row first. */
#ifndef PERFMAP_SUMMARY_SUMMARY_H
#define PERFMAP_SUMMARY_SUMMARY_H

#include "lib/profile/stalls.h"
#include "perf-scripts/summary/topics.h"

struct row {
	uint32_t id; /* of a state, a thread, a function or a frame */
	uint64_t self;
	uint64_t total; /* with what it called; for functions only */
};

struct rows {
	VEC(struct row) all;
};

/* A process or a thread. */
struct task {
	const struct profile_thread *thread; /* for a process, its first */
	uint64_t weight;
	struct rows states;
};

struct tasks {
	VEC(struct task) all;
};

/* All zeroes is an empty one. */
struct summary {
	struct profile profile;
	struct strset state_names;
	struct rows states; /* of a wait, the system call */
	struct tasks processes, threads;
	struct rows functions;
	struct rows lines; /* frames of scripts */
	struct stalls stalls;
	struct topics topics;
};

/* Fills in the rest once the profile is read. False when memory runs out. */
bool summary_make(struct summary *summary, enum view view);
void summary_deinit(struct summary *summary);

static inline double summary_share(const struct summary *summary, uint64_t weight)
{
	return summary->profile.total ? (double)weight / (double)summary->profile.total : 0;
}

/* `rows` bounds each list. The short form has only the states, a few functions and any warning. */
void summary_add_text(struct text *out, const struct summary *summary, size_t rows, bool is_short);
bool summary_write_json(FILE *out, const struct summary *summary, size_t rows, struct error *err);

#endif
