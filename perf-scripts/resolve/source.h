/* One journal, jitdump or plain map, read into a timeline on the recording's clock. */
#ifndef PERFMAP_RESOLVE_SOURCE_H
#define PERFMAP_RESOLVE_SOURCE_H

#include "lib/map/jitdump.h"
#include "lib/map/journal.h"
#include "perf-scripts/resolve/catalog.h"

struct resolver;

enum source_kind {
	SOURCE_JOURNAL,
	SOURCE_JITDUMP,
	SOURCE_MAP,
};

struct source {
	enum source_kind kind;
	char *name;
	struct timeline *timeline;
	bool timeless; /* its times say nothing about the recording's */
	bool has_lua;
	struct known_function *known; /* by code id; NULL until a frame is named */
	struct jitdump dump;

	/* Of a journal: */
	struct journal_owner owner;
	uint64_t size;
	uint64_t process_start; /* too late by the time that the machine had been suspended */
	uint64_t last_start;
	uint64_t last_stop;
	char stop_reason[16];
	uint64_t deoptimised; /* the first time among the recording's samples, or 0 */
	void *lua;	      /* lua.c's own */
};

/*
 * Reads whichever of the three the input is; the resolver owns the result. `process_ahead` is how
 * far the process's time namespace is ahead. Damage that costs only a part is reported and goes to
 * `*damaged`. NULL on failure.
 */
struct source *source_read(struct resolver *resolver, struct input *in, int64_t process_ahead,
			   bool *damaged, struct error *err);
void source_free(struct source *source);

/* The time at which to ask the timeline about a sample. */
uint64_t source_time(const struct source *source, uint64_t time);

/* The address in a symbol file for `address`, which lies in the code that `place` describes. */
bool source_name(struct source *source, struct catalog *catalog, struct source_home home,
		 const struct residence *place, uint64_t address, uint64_t *named,
		 struct error *err);

#endif
