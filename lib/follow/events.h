/*
 * Joins a running perf's events. An event takes one BPF program, for good, and yet a recording may
 * need the walkers of several runtimes. So the first follower gives each event a dispatcher, which
 * only makes a tail call into an array of programs, and every follower puts its walker into a slot
 * of that array. A walker that comes later therefore reaches children that were forked earlier, and
 * none stays in the kernel after the last follower has gone.
 *
 * A follower holds its slot by listening on an abstract socket that is named after perf and the
 * slot. Nothing is sent there: it tells the next follower whose descriptors hold the arrays.
 */
#ifndef PERFMAP_FOLLOW_EVENTS_H
#define PERFMAP_FOLLOW_EVENTS_H

#include "lib/proc/process.h"

/* Each takes programs of another type. Breakpoints count as counters. */
enum event_kind {
	EVENT_COUNTER,
	EVENT_TRACEPOINT,
	EVENT_PROBE,
	EVENT_KINDS,
};

struct events {
	VEC(int) descriptors;	  /* our copies of perf's */
	int walkers[EVENT_KINDS]; /* the array, or -1 if perf has no such event */
	int socket;
	uint32_t slot;
};

/* The name of that array, and of the program for it, in a walker's object. */
const char *event_array_name(enum event_kind kind);
const char *event_program_name(enum event_kind kind);

bool events_join(struct events *events, const struct process *perf, struct error *err);
/* After events_join(), whether that failed or not. */
void events_leave(struct events *events);

/* Turns the events on or off, but for software ones, such as that by which perf tracks mappings. */
void events_enable(const struct events *events, bool enable);

/* For a bpf() call that failed with errno. Returns false. */
bool explain_bpf_failure(struct error *err);

#endif
