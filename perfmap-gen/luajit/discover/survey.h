/*
 * One thorough look at a process: search its heaps, read the functions that were found, and name
 * them. It goes in steps of a millisecond or so, between which the caller does other work.
 */
#ifndef PERFMAP_LUAJIT_DISCOVER_SURVEY_H
#define PERFMAP_LUAJIT_DISCOVER_SURVEY_H

#include "lib/follow/follower.h"
#include "perfmap-gen/luajit/discover/sightings.h"
#include "perfmap-gen/luajit/vm/model.h"
#include "perfmap-gen/luajit/vm/naming.h"

struct survey_limits {
	uint64_t bytes;
	uint64_t cpu_ns;
};

enum survey_phase {
	SURVEY_IDLE,
	SURVEY_SEARCHING,
	SURVEY_READING,
	SURVEY_NAMING,
};

struct survey {
	enum survey_phase phase;
	struct survey_limits limits;
	struct scan scan;
	struct sightings found;
	size_t next_proto;
	struct naming naming;
	uint64_t began;
	uint64_t last_search; /* when the last one that searched began */
	uint64_t cost;	      /* our CPU time, so far */
	uint64_t bytes;	      /* that the search read */
	bool searches;
	bool is_capped; /* the search stopped at a limit */
};

/* Without `search` it only names, and finds the functions that it meets on its way. */
bool survey_begin(struct survey *survey, struct model *model, const struct process *process,
		  bool search, struct error *err);
/* Ends it where it is. Safe on all zeroes. */
void survey_deinit(struct survey *survey);

/* Says whether there is more to do. */
bool survey_step(struct survey *survey, struct model *model, struct remote *remote,
		 struct memory *memory);

#endif
