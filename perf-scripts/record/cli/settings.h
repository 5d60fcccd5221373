/* The command line: our own options, and as much of perf record's as the defaults depend on. */
#ifndef PERFMAP_RECORD_SETTINGS_H
#define PERFMAP_RECORD_SETTINGS_H

#include "lib/proc/process.h"
#include "perf-scripts/record/programs/child.h"

/* What the user told perf. Each of these wins over our default. */
struct perf_choices {
	struct words words;  /* passed on as they are */
	struct words events; /* the values of -e */
	const char *call_graph;
	const char *clock;
	const char *registers;
	const char *frequency;
	bool period, ring, delay, control, per_thread;
	bool own_targets; /* -a, -u or -t: perf is not given our list of processes */
	bool whole_machine;
	bool several_files;
	bool compression;
	const char *timing; /* the name of an option that decides when perf samples, or NULL */
};

/* --via: how a runtime that has both a follower and an agent gets its names. */
enum route {
	ROUTE_READ,
	ROUTE_PTRACE,
	ROUTE_INSPECTOR,
	ROUTE_BEST, /* no --via: read where that is allowed, and else ptrace */
};

/* --every and its companions. */
struct window_choices {
	uint64_t length;	  /* nanoseconds; 0 for a single recording */
	uint64_t keep, keep_size; /* 0 is no limit */
	const char *exec;
};

struct settings {
	struct pids pids;
	pid_t cgroup_of;
	const char *in_cgroup, *unit;
	char **command; /* NULL if there is none */
	const char *output;
	bool tree, sudo, dry_run, off_cpu, alloc, no_bpf, quiet, help, version;
	uint64_t lease;	   /* nanoseconds */
	uint64_t min_free; /* bytes */
	enum route route;
	bool has_timeout;
	struct window_choices windows;
	struct words agent_options;    /* passed on to the program that loads an agent */
	struct words follower_options; /* each is passed on to the followers that take it */
	struct words resolve_options;
	struct perf_choices perf;
	const char *perf_program; /* as given by --perf or $PERF */
	const char *raised;	  /* how --sudo tells its privileged half what the other knows */
};

/* Failing is wrong usage. */
bool settings_parse(struct settings *settings, char **argv, struct error *err);
void settings_deinit(struct settings *settings);

static inline bool settings_to_stdout(const struct settings *settings)
{
	return strcmp(settings->output, "-") == 0;
}

static inline bool settings_name_a_cgroup(const struct settings *settings)
{
	return settings->cgroup_of || settings->in_cgroup || settings->unit;
}

/* Whether the command is what we record, rather than what times the recording. */
static inline bool settings_launch(const struct settings *settings)
{
	return settings->command && !settings->pids.count && !settings_name_a_cgroup(settings);
}

/* Whether processes that start later are attached too. */
static inline bool settings_follow(const struct settings *settings)
{
	return settings->tree || settings_name_a_cgroup(settings) || settings_launch(settings);
}

#endif
