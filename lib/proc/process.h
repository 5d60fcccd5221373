/*
 * A process, held so that a later owner of its PID is never mistaken for it. Errors start with the
 * PID, and have the code ESRCH if the process is gone.
 */
#ifndef PERFMAP_PROC_PROCESS_H
#define PERFMAP_PROC_PROCESS_H

#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/base/vec.h"

#define BOOT_ID_SIZE 40

/* Fields of /proc/PID/stat, as proc(5) numbers them. */
#define STAT_FLAGS 9
#define STAT_USER_TIME 14
#define STAT_SYSTEM_TIME 15
#define STAT_START_TIME 22
#define STAT_START_STACK 28

/* Bits of STAT_FLAGS, from the kernel's sched.h. */
#define PF_EXITING 0x4
#define PF_FORKNOEXEC 0x40 /* forked, and no exec since */
#define PF_KTHREAD 0x200000

struct process {
	pid_t pid;	 /* as we see it; 0 if this holds nothing */
	pid_t inner_pid; /* as it sees itself */
	pid_t parent;
	uid_t uid; /* effective, as we see them */
	gid_t gid;
	uint64_t start_ticks; /* since boot */
	char name[32];	      /* for messages only: anyone can take any name */
	int pidfd;	      /* readable once it has exited */
	int dir;	      /* its folder in /proc */
};

struct pids {
	pid_t *items;
	size_t count;
	size_t capacity;
};

/* Refuses a thread's id, and a process that has exited. */
bool process_open(struct process *process, pid_t pid, struct error *err);
/* Safe on all zeroes, and after a failed open. */
void process_close(struct process *process);

bool process_is_alive(const struct process *process);
/* Sets errno. */
bool process_signal(const struct process *process, int signal);

/* Replaces `out` with a file of its /proc folder, such as "status" or "task/12/syscall". */
bool process_read_file(const struct process *process, const char *name, struct text *out,
		       struct error *err);
/*
 * These two are for what all threads share: "maps", "mem", "root", "exe" and the like. The main
 * thread's folder no longer shows those once that thread has exited, so another's is used then.
 */
bool process_read_shared(const struct process *process, const char *name, struct text *out,
			 struct error *err);
/* Sets errno. */
int process_open_shared(const struct process *process, const char *name, int flags);

/* What follows "KEY:" in the text of a status file; empty if there is no such line. */
struct span process_status_field(struct span status, const char *key);
/* Whether one of its sets of signals, such as "SigCgt", holds this one. */
bool process_status_has_signal(struct span status, const char *set, int signal);
/* A field of a stat file's text, numbered as in proc(5), from 3. */
struct span process_stat_field(struct span stat, unsigned int number);

/* Its main thread's STAT_FLAGS. One that is gone has PF_EXITING. */
uint64_t process_flags(const struct process *process);

/* These two add to `out`, a vector. */
bool process_threads(const struct process *process, struct pids *out, struct error *err);
bool process_children(const struct process *process, struct pids *out, struct error *err);

/* `kind` is "mnt", "pid", "net"... A namespace that we may not look at counts as ours. */
bool process_shares_namespace(const struct process *process, const char *kind);

/* Whether a file was last written before the process began, and so is of an earlier one. */
bool process_is_newer_than(const struct process *process, int fd);

/* How far its time namespace sets CLOCK_MONOTONIC ahead of the machine's, in nanoseconds. */
int64_t process_clock_offset(const struct process *process);

/* Opens a path as the process sees it: no link or ".." leads out of its root. Sets errno. */
int process_open_path(const struct process *process, const char *path, int flags);
/* The same, below a root folder that the caller holds. */
int open_in_root(int root, const char *path, int flags);

/* Reads its memory without stopping it. Returns how much could be read, with errno set if short. */
size_t process_read_memory(const struct process *process, uint64_t address, void *out, size_t size);

bool read_boot_id(char id[BOOT_ID_SIZE], struct error *err);

#endif
