/* Journals, jitdumps and plain maps, each read into a timeline on the recording's clock. */
#ifndef PERFMAP_SYMBOLIZE_SOURCES_SOURCE_H
#define PERFMAP_SYMBOLIZE_SOURCES_SOURCE_H

#include "lib/map/jitdump.h"
#include "lib/map/journal.h"
#include "lib/symbolize/runtime.h"
#include "lib/symbolize/survey.h"

enum source_kind {
	SOURCE_JOURNAL,
	SOURCE_JITDUMP,
	SOURCE_MAP,
};

/* What whoever names a piece of code keeps for its next address. All zeroes at first. */
struct known_code {
	const struct function *function;
	uint64_t own; /* the runtime's */
};

struct source {
	enum source_kind kind;
	char *name;
	struct timeline *timeline;
	bool timeless;		       /* its times say nothing about the recording's */
	const struct runtime *runtime; /* whose code it describes; NULL if none says so */
	struct known_code *known;      /* by code id */
	struct jitdump dump;

	/* Of a journal: */
	struct journal_owner owner;
	uint64_t size;
	uint64_t process_start; /* too late by the time that the machine had been suspended */
	uint64_t last_start;
	uint64_t last_stop;
	char stop_reason[16];
	void *tables; /* its runtime's own */
};

/* A journal in the recording's folder, which is read only if its process has samples. */
struct saved_journal {
	uint32_t pid;
	char *name;
	struct source *source;
	bool tried;
};

/* All zeroes, with the first two members, is an empty set. */
struct sources {
	struct survey *survey;
	const struct open_runtimes *runtimes;
	VEC(struct source *) all;

	VEC(struct source *) given; /* one for each of options->given */
	VEC(struct saved_journal) saved;
	struct u64map saved_by_pid; /* to the first of those */

	/* When naming as recorded: */
	struct u64map perf_maps; /* from a PID to its index in `all` plus 1, or to 0 for none */
	bool lacks_perf_map;	 /* for a frame that needed one */

	uint64_t last_layout; /* of any target */
};

void sources_deinit(struct sources *sources);

/*
 * Reads whichever of the three the input is. `process_ahead` is how far the process's time
 * namespace is ahead. Damage that costs only a part is reported and goes to `*damaged`. NULL on
 * failure.
 */
struct source *sources_read(struct sources *sources, struct input *in, int64_t process_ahead,
			    bool *damaged, struct error *err);

/* Takes from a map all that it holds, however damaged it is. NULL when memory runs out. */
struct source *sources_read_leniently(struct sources *sources, struct input *in);

/* The time at which to ask the timeline about a sample. */
uint64_t source_time(const struct source *source, uint64_t time);

#endif
