/* What a sample's frames are worked out from. Runtimes get it in each of their steps. */
#ifndef PERFMAP_SYMBOLIZE_UNWIND_WALK_H
#define PERFMAP_SYMBOLIZE_UNWIND_WALK_H

#include "lib/perfdata/sample.h"
#include "lib/symbolize/frame_table.h"
#include "lib/symbolize/native/binary.h"
#include "lib/symbolize/sources/target.h"
#include "lib/symbolize/unwind/raw_stack.h"

/* Of the samples so far. Each target counts its own frames. */
struct walk_totals {
	uint64_t samples;
	uint64_t ends[STACK_END_COUNT];
	uint64_t innermost[FATE_COUNT];
	uint64_t newly_named; /* frames that no earlier run had named */
	uint32_t dump_size;
	const struct language *interpreted; /* of the frames that have FATE_INTERPRETED */
};

struct walk {
	/* These last for the whole recording. */
	struct survey *survey;
	struct frame_table *table;
	struct binaries *binaries;
	struct sources *sources;
	const struct open_runtimes *runtimes;
	struct sites *sites;
	struct walk_totals totals;

	/* These are the current sample's. */
	const struct perf_sample *sample;
	struct target *target;
	struct registers regs; /* as sampled */
	struct stack_dump stack;
	struct open_runtimes active; /* those that take part in it */
	struct raw_stack *frames;
	uint64_t period; /* the sample's, which a runtime's join may replace with a better weight */
	uint64_t turn;	 /* a runtime's join may set it to a hash; see turn.h */
};

/* A journal's or a map's code, by its name and its parts. Every tier gives the same answer. */
struct name_parts walk_parts_of(const struct code *code);

/* Adds the path at which to look for the source, in the root of the sample's process. */
void walk_source_path(const struct walk *walk, const struct name_parts *parts, struct text *out);

/* The function with these parts. With --tiers it keeps `spelt`, its generator's name, if it has
 * one. */
const struct function *walk_function(const struct walk *walk, struct span spelt,
				     const struct name_parts *parts);

#endif
