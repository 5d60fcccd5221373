/*
 * Folded stacks in the making, for the command and the plugin alike. The two differ in how they
 * come by samples and by the names of frames.
 *
 * Functions that take no error fail only when memory runs out.
 */
#ifndef PERFMAP_FOLD_FOLDED_H
#define PERFMAP_FOLD_FOLDED_H

#include "lib/base/stacks.h"
#include "lib/profile/events.h"
#include "lib/profile/query.h"
#include "lib/profile/sink.h"

/* Which names lie at the root of each stack. */
enum roots {
	ROOTS_THREAD,
	ROOTS_PROCESS,
	ROOTS_BOTH,
	ROOTS_NONE,
};

/* All zeroes, with `events`, is an empty one with the default options. */
struct folded {
	const struct events *events;
	enum roots roots;
	bool ids;
	bool tiers;

	struct stacks stacks;
	VEC(uint32_t) draft; /* the stack that is being made, root first */
};

enum {
	OPTION_NAMES = QUERY_FIRST_FREE,
	OPTION_IDS,
	OPTION_TIERS,
	OPTION_FIRST_FREE,
};

/* clang-format off */
#define FOLD_OPTIONS \
	{ "names", required_argument, NULL, OPTION_NAMES }, \
	{ "ids", no_argument, NULL, OPTION_IDS }, \
	{ "tiers", no_argument, NULL, OPTION_TIERS }
/* clang-format on */

/* Takes one of FOLD_OPTIONS, and gives any other key to the query. */
bool folded_take(struct folded *folded, struct query *query, int key, const char *value,
		 struct error *err);

void folded_deinit(struct folded *folded);

/* A process's or a thread's name, as the options want it. */
bool folded_name_task(struct folded *folded, const char *name, uint32_t id, uint32_t *frame);

/* Starts the draft with a sample's roots, and makes room for `depth` more frames. */
bool folded_start(struct folded *folded, const struct origin *origin, size_t depth);

/* The caller checks `out` for errors. */
bool folded_write(const struct folded *folded, const struct query *query, FILE *out,
		  struct error *err);

#endif
