/* The command line: our own options, and as much of perf record's as the defaults depend on. */
#ifndef PERFMAP_RECORD_SETTINGS_H
#define PERFMAP_RECORD_SETTINGS_H

#include "lib/proc/process.h"
#include "perf-scripts/record/child.h"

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
};

struct settings {
	struct pids pids;
	pid_t cgroup_of;
	char **command; /* NULL if there is none */
	const char *output;
	bool tree, sudo, dry_run, off_cpu, no_bpf, quiet, help, version;
	uint64_t lease;		     /* nanoseconds */
	uint64_t min_free;	     /* bytes */
	struct words inject_options; /* passed on to perfmap-inject */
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

/* Whether the command is what we record, rather than what times the recording. */
static inline bool settings_launch(const struct settings *settings)
{
	return settings->command && !settings->pids.count && !settings->cgroup_of;
}

/* Whether processes that start later are attached too. */
static inline bool settings_follow(const struct settings *settings)
{
	return settings->tree || settings->cgroup_of || settings_launch(settings);
}

#endif
