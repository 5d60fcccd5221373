/* What the runtimes' notes are about. Each window may have its own note on the same topic. */
#ifndef PERFMAP_SUMMARY_TOPICS_H
#define PERFMAP_SUMMARY_TOPICS_H

#include "lib/profile/profile.h"

struct topic {
	const struct profile_note *worst;
	size_t count; /* of its notes */
	bool is_function;
	bool is_alarming; /* the worst note outranks all that are not */
	double harm;
	uint32_t id;
};

/* All zeroes is an empty one. */
struct topics {
	VEC(struct topic) all; /* functions come first, the most often noted leading */
	size_t functions;
};

/* Takes the notes that have a text. False when memory runs out. */
bool topics_find(struct topics *topics, const struct profile *profile);
void topics_deinit(struct topics *topics);

#endif
