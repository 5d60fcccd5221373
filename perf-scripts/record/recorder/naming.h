/* Hands each runtime of each target to its follower or its agent, as runtimes/routes.h decides. */
#ifndef PERFMAP_RECORD_NAMING_H
#define PERFMAP_RECORD_NAMING_H

#include "perf-scripts/record/recorder/follower.h"

/* One runtime's share. */
struct namer {
	const struct runtime_support *runtime;
	bool reads; /* its follower is in use */
	struct follower follower;
	struct agents *agents;
	bool has_explained; /* why the agent is used, or why there are no names */
};

struct naming {
	const struct settings *settings;
	const struct files *files;
	struct targets *targets;
	struct namer namers[MOST_RUNTIMES];
	size_t count;
	pid_t perf; /* 0 until followers can be started */
};

/* `forked` has, in the order of the table, any follower that is forked already. */
bool naming_init(struct naming *naming, const struct settings *settings, const struct files *files,
		 struct targets *targets, const struct follower forked[MOST_RUNTIMES],
		 const char *preload_folder, struct error *err);

/* Whether a target is yet to be handed to an agent; or to a follower. */
bool naming_needs_agent(const struct naming *naming);
bool naming_needs_follower(const struct naming *naming);

/* Attaches the followers to this perf, and waits a while until they have found the targets. */
void naming_start_followers(struct naming *naming, pid_t perf);

/* Whether some follower is still walking stacks. */
bool naming_has_walker(const struct naming *naming);

/* Ends them, so that they can be started again on another perf. */
void naming_stop_followers(struct naming *naming);

/* Hands over what is new, and never waits. Returns how many attaches are worth waiting for. */
size_t naming_work(struct naming *naming);

/* Returns once all their files are complete, and nothing logs for us any more. */
void naming_finish(struct naming *naming);

#endif
