/* What ends a recording on the user's side: a signal, or the end of the command. */
#ifndef PERFMAP_RECORD_CONTROL_H
#define PERFMAP_RECORD_CONTROL_H

#include "perf-scripts/record/session/command.h"

struct control {
	const struct settings *settings;
	struct command command;
	int signals;
	bool wants_end;
	bool cut_short; /* the command was only a timer, and was ended for that */
};

/* Takes over the signals, and checks that the command exists. */
bool control_init(struct control *control, const struct settings *settings, struct error *err);

/*
 * Waits for a signal, for a child's or the command's end, for `fd` (or -1), or until `timeout_ms`
 * (or -1) have passed. Says whether `fd` is readable.
 */
bool control_wait(struct control *control, int fd, int timeout_ms);

/* Ends the command, if it is only a timer. */
void control_end_timer(struct control *control);

/* Waits for a launched command, or cancels one that never ran. */
void control_wait_for_command(struct control *control);

/* Returns the status to exit with: the command's if it failed, and else `status`. */
int control_finish(struct control *control, int status);

#endif
