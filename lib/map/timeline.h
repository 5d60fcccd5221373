/*
 * Which code owned which addresses when. Events are given in any order and sealed once; they take
 * effect by time, and in the order given within one instant. New code evicts the whole of all code
 * that it touches. A plain map is a timeline whose events all happen at time 0.
 */
#ifndef PERFMAP_MAP_TIMELINE_H
#define PERFMAP_MAP_TIMELINE_H

#include "lib/base/error.h"
#include "lib/base/span.h"

#define TIME_NEVER UINT64_MAX

struct code {
	uint64_t start;	  /* where it was first seen */
	uint64_t size;	  /* 0 covers the first byte, as in perf */
	struct span name; /* as its generator spells it */
	/* The name's parts, where the generator gave them apart: `file.data` is NULL otherwise. */
	struct span function;
	struct span file;
	uint32_t line;
	uint32_t column;
	bool bytecode;
	uint64_t tag; /* the caller's own */
};

/* What is at an address, and for how long that answer holds: from <= time < until. */
struct residence {
	const struct code *code; /* NULL if nothing is; its strings end in NUL */
	uint32_t id;		 /* the code's number, below timeline_count() */
	uint64_t start;		 /* where the code lies during this time */
	uint64_t from;
	uint64_t until;
};

enum logging {
	LOGGING_NOT_YET,
	LOGGING_ON,
	LOGGING_STOPPED,
};

struct timeline;

/* NULL when memory runs out. */
struct timeline *timeline_new(void);
void timeline_free(struct timeline *timeline);

/* Copies the code and its strings. */
bool timeline_add(struct timeline *timeline, uint64_t time, const struct code *code,
		  struct error *err);
/* The destination is evicted even if nothing known starts at `from`. */
bool timeline_move(struct timeline *timeline, uint64_t time, uint64_t from, uint64_t to,
		   uint64_t size, struct error *err);
bool timeline_remove(struct timeline *timeline, uint64_t time, uint64_t start, uint64_t size,
		     struct error *err);
/* Logging is on at first. Turning it off ends all code, and events are ignored until it is on. */
bool timeline_set_logging(struct timeline *timeline, uint64_t time, bool on, struct error *err);

/* No event may follow this, and no question may precede it. */
bool timeline_seal(struct timeline *timeline, struct error *err);

struct residence timeline_find(const struct timeline *timeline, uint64_t address, uint64_t time);
enum logging timeline_logging(const struct timeline *timeline, uint64_t time);

/* How much code was added, and each piece by its number. */
uint32_t timeline_count(const struct timeline *timeline);
const struct code *timeline_code(const struct timeline *timeline, uint32_t id);

/* `for (size_t at = 0; timeline_next_survivor(timeline, &at, &out);)`: what is left, by address. */
bool timeline_next_survivor(const struct timeline *timeline, size_t *at, struct residence *out);

#endif
