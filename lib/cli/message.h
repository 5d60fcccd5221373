/*
 * What a program says on stderr. Names and paths come from strangers, so control bytes other than
 * the newline are shown as \xHH and never reach the terminal.
 */
#ifndef PERFMAP_CLI_MESSAGE_H
#define PERFMAP_CLI_MESSAGE_H

#include "lib/base/error.h"

enum exit_status {
	STATUS_DONE = 0,
	STATUS_FAILED = 1,
	STATUS_USAGE = 2,
	STATUS_PARTIAL = 3, /* done with part of the input, and a message says which */
};

/* "PROGRAM: TEXT" and a newline. */
void cli_say(const char *format, ...) PRINTF_LIKE(1, 2);
/* "PROGRAM: warning: TEXT" and a newline. */
void cli_warn(const char *format, ...) PRINTF_LIKE(1, 2);

/* The error, with its hint on a line below. */
void cli_report(const struct error *err);
/* The same, as a warning. */
void cli_report_warning(const struct error *err);
/* Reports, and returns STATUS_FAILED. */
int cli_fail(const struct error *err);

/* A line that redraws itself, shown only on a terminal. A message may interrupt it at any time. */
struct progress {
	uint64_t due; /* when to draw next */
	bool enabled;
	bool drawn;
};

/* Nothing is drawn during the first second. */
void progress_init(struct progress *progress);
/* Erases the line. */
void progress_deinit(struct progress *progress);
/* At most five times a second. Reads the clock, so call it per block rather than per record. */
void progress_show(struct progress *progress, const char *format, ...) PRINTF_LIKE(2, 3);
/* "WHAT: 120 MiB of 480 MiB". `total` is 0 when it is not known. */
void progress_bytes(struct progress *progress, const char *what, uint64_t done, uint64_t total);

#endif
