/* One window of --every, from the start of its recorder until it is resolved. */
#ifndef PERFMAP_RECORD_WINDOW_H
#define PERFMAP_RECORD_WINDOW_H

#include "perf-scripts/record/session/recorder_process.h"
#include "perf-scripts/record/windows/folder.h"

enum window_state {
	WINDOW_STARTING,
	WINDOW_SAMPLING,
	WINDOW_ENDING,
	WINDOW_RECORDED,
	WINDOW_RESOLVING,
	/* In these it is finished. */
	WINDOW_KEPT,
	WINDOW_SKIPPED,
	WINDOW_NOT_STARTED,
};

struct window {
	enum window_state state;
	struct files files;
	struct recorder_process recorder;
	pid_t resolver;
	bool began;
	int status;	   /* the recorder's */
	uint64_t from, to; /* the times at which it meets its neighbours; 0 where it has none */
};

/* Starts a recorder on the targets as they are now. `command` is its PID, or 0. NULL on failure. */
struct window *window_start(const struct settings *settings, struct window_folder *folder,
			    const struct targets *targets, pid_t command, struct error *err);
void window_free(struct window *window);

/* Once its recorder has said that it is sampling. After a failure it is ending. */
bool window_begin(struct window *window, struct window_folder *folder, uint64_t from,
		  struct error *err);

/* Does nothing if it is not starting or sampling. */
void window_end(struct window *window, uint64_t to);

/* Takes it as far as it can go without waiting. */
void window_work(struct window *window, const struct settings *settings,
		 struct window_folder *folder, bool may_resolve);

#endif
