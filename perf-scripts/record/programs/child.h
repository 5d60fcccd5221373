/* The other programs that do the work: their command lines, and running them. */
#ifndef PERFMAP_RECORD_CHILD_H
#define PERFMAP_RECORD_CHILD_H

#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/base/vec.h"

/* A command line that owns its words. All zeroes is an empty one. */
struct words {
	char **items; /* followed by NULL */
	size_t count;
	size_t capacity;
	bool failed; /* memory ran out; child_start() reports it */
};

void words_deinit(struct words *words);
void words_add(struct words *words, const char *word);
void words_addf(struct words *words, const char *format, ...) PRINTF_LIKE(2, 3);
void words_add_all(struct words *words, const struct words *more);
/* Adds the path of one of our own programs: the one beside this program, so that versions match. */
void words_add_tool(struct words *words, const char *name);

/* The absolute path at which execvp() would find the program, to be freed; NULL with errno set. */
char *find_program(const char *name);

/* Descriptors for the child. 0 means /dev/null for `in`, and our own for the others. */
struct child_setup {
	int in, out, errors;
	bool keeps_terminal; /* stays in our process group, where Ctrl-C reaches it */
	bool finishes;	     /* SIGINT, SIGTERM and SIGHUP are blocked, so it runs to its end */
	int parent_death_signal;
};

/* Makes a forked process a new program. Returns only with errno set. */
void child_exec(const struct words *words, struct child_setup setup);

/* Returns the child's PID, or -1. */
pid_t child_start(const struct words *words, struct child_setup setup, struct error *err);

/* Runs it to its end, adds its output to `out`, and returns its exit status. */
int child_capture(const struct words *words, struct text *out);

/* A wait status as a shell would give it. */
int exit_status_of(int wait_status);

/* Waits, and returns the exit status. */
int child_wait(pid_t pid);
/* True once it has ended; `*pid` is then 0. */
bool child_poll(pid_t *pid, int *status);

/* Starts it and waits. A program that cannot be started is reported, and counts as failed. */
int child_run(const struct words *words, struct child_setup setup);

#endif
