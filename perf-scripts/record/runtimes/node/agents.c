#include "perf-scripts/record/runtimes/node/agents.h"

#include "lib/base/clock.h"
#include "lib/cli/message.h"
#include "perf-scripts/record/runtimes/node/agent_journal.h"
#include "perf-scripts/record/runtimes/node/injector.h"
#include "perf-scripts/record/runtimes/node/preload.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>

/* Two renewals in a row may be late or fail. */
#define RENEWALS_PER_LEASE 3
/* Node reaches the loader in this much CPU time, however long it waits for a CPU or the disk. */
#define LOADER_CPU_MS 250
/* An attach that takes longer goes on in the background, and holds up no sample and no other. */
#define SLOW_ATTACH (3 * NS_PER_SECOND)
/* Once the recording is over, an attach that is this old and shows no progress is given up. */
#define HOPELESS_ATTACH (6 * NS_PER_SECOND)
#define WATCH_INTERVAL (250 * NS_PER_MS)

enum node_state {
	NODE_GONE,	 /* it has exited, or become another program */
	NODE_PRELOADING, /* it was launched, and should load the agent by itself */
	NODE_PRELOADED,
	NODE_WAITING, /* for its turn */
	NODE_ATTACHING,
	NODE_LOGGING,
	NODE_FAILED,
};

struct node {
	struct process process; /* a copy of the target's, without its descriptors */
	uint64_t program;
	enum node_state state;
	pid_t injector;
	uint64_t attach_began;
	bool was_injected;
	struct agent_journal journal;
	/* Under --every this is held, since it cannot be found once the process is gone. */
	struct place map;
};

struct agents {
	const struct settings *settings;
	struct targets *targets;
	const char *preload_folder;
	VEC(struct node) nodes;
	struct pid_aliases aliases;
	pid_t renewing, renewing_preload;
	uint64_t renewed, watched;
};

struct agents *agents_start(const struct settings *settings, struct targets *targets,
			    const char *preload_folder)
{
	struct agents *agents = malloc(sizeof(*agents));

	if (agents)
		*agents = (struct agents){ .settings = settings,
					   .targets = targets,
					   .preload_folder = preload_folder,
					   .renewed = monotonic_ns() };
	return agents;
}

static bool is_same_process(const struct process *a, const struct process *b)
{
	return a->pid == b->pid && a->start_ticks == b->start_ticks;
}

static struct target *target_of(const struct agents *agents, const struct node *node)
{
	struct target *target = targets_find(agents->targets, node->process.pid);

	return target && is_same_process(&target->process, &node->process) ? target : NULL;
}

/* A process that becomes another Node keeps its journal, and so its entry. */
void agents_add(struct agents *agents, const struct target *target)
{
	struct node *node = NULL;

	vec_for_each(known, &agents->nodes)
		if (is_same_process(&known->process, &target->process))
			node = known;
	if (!node) {
		if (!vec_push(&agents->nodes, (struct node){ .journal.fd = -1, .map.folder = -1 }))
			return;
		node = &agents->nodes.items[agents->nodes.count - 1];
		preload_note_alias(&agents->aliases, &target->process);
	}
	node->process = target->process;
	node->process.pidfd = node->process.dir = -1;
	node->program = target->program;
	node->state = preload_is_offered(agents->preload_folder, &target->process) ? NODE_PRELOADING
										   : NODE_WAITING;
}

static pid_t start(const struct words *words, struct child_setup setup)
{
	struct error err;
	pid_t pid = child_start(words, setup, &err);

	if (pid < 0)
		cli_report(&err);
	return MAX(pid, 0);
}

static void note_outcome(struct agents *agents, struct node *node, int status)
{
	struct target *target = target_of(agents, node);
	bool logs = status == STATUS_DONE || status == STATUS_PARTIAL;

	agent_journal_reopen(&node->journal, &node->process, agents->targets->archive);
	if (!target || node->state != NODE_ATTACHING)
		return;
	node->state = logs ? NODE_LOGGING : NODE_FAILED;
	target->has_journal |= logs;
	/* A large heap takes a while to free, and until then its process counts as alive. */
	if (status == STATUS_DONE || (process_flags(&target->process) & PF_EXITING))
		return;
	agent_journal_watch(&node->journal, &node->process);
	if (!logs)
		cli_warn("%d: recording it all the same, without JS names", node->process.pid);
	agents->targets->missed_one |= target->named;
}

static void attach(struct agents *agents, struct node *node)
{
	CLEANUP(words_deinit) struct words words = { 0 };
	struct error ignored;

	if (!node->was_injected) {
		close_pointee(&node->journal.fd);
		agent_journal_init(&node->journal, &node->process);
		if (agents->settings->windows.length)
			place_of_map(&node->map, &target_of(agents, node)->process, &ignored);
	}
	injector_words(&words, agents->settings, LEASE_TAKE);
	if (agents->settings->windows.length && agent_journal_is_bloated(&node->journal))
		words_add(&words, "--fresh");
	words_addf(&words, "%d", node->process.pid);
	node->state = NODE_ATTACHING;
	node->was_injected = true;
	node->attach_began = monotonic_ns();
	node->injector = start(&words, (struct child_setup){ .out = STDERR_FILENO });
	if (!node->injector)
		note_outcome(agents, node, STATUS_FAILED);
}

/* A target may exit at any moment, and that is no news, so what is said of it is dropped. */
static pid_t start_silently(const struct words *words)
{
	AUTO_CLOSE int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

	return start(words, (struct child_setup){ .out = nowhere, .errors = nowhere });
}

static pid_t start_for(const struct agents *agents, enum node_state state, enum lease_action action)
{
	CLEANUP(words_deinit) struct words words = { 0 };
	size_t options;

	injector_words(&words, agents->settings, action);
	options = words.count;
	vec_for_each(node, &agents->nodes) {
		const struct target *target = target_of(agents, node);

		if (node->state == state && target && process_is_alive(&target->process))
			words_addf(&words, "%d", node->process.pid);
	}
	return words.count > options ? start_silently(&words) : 0;
}

static pid_t start_for_preloaded(const struct agents *agents, enum lease_action action)
{
	CLEANUP(words_deinit) struct words words = { 0 };

	if (!*agents->preload_folder)
		return 0;
	injector_preload_words(&words, agents->settings, agents->preload_folder, action);
	return start_silently(&words);
}

static void renew(struct agents *agents, uint64_t now)
{
	int status;

	child_poll(&agents->renewing, &status);
	child_poll(&agents->renewing_preload, &status);
	if (now - agents->renewed < agents->settings->lease / RENEWALS_PER_LEASE)
		return;
	agents->renewed = now;
	if (!agents->renewing)
		agents->renewing = start_for(agents, NODE_LOGGING, LEASE_TAKE);
	if (!agents->renewing_preload)
		agents->renewing_preload = start_for_preloaded(agents, LEASE_TAKE);
}

/* --no-addons or a read-only sandbox defeats the loader; packaged programs may ignore it. */
static void check_preloading(const struct agents *agents, struct node *node,
			     const struct target *target)
{
	if (target->cpu - target->cpu_at_exec <=
	    (uint64_t)sysconf(_SC_CLK_TCK) * LOADER_CPU_MS / 1000)
		return;
	close_pointee(&node->journal.fd);
	node->journal.fd = preload_open_journal(agents->preload_folder, &node->process);
	node->state = node->journal.fd >= 0 ? NODE_PRELOADED : NODE_WAITING;
}

static void release_node(const struct agents *agents, struct node *node)
{
	const struct target *target = target_of(agents, node);

	if (node->was_injected) {
		agent_journal_reopen(&node->journal, &node->process, agents->targets->archive);
		agent_journal_save(&node->journal, &node->process, agents->targets->archive);
		/* Over weeks, the logs of workers that come and go would fill /tmp. */
		if (agents->settings->windows.length &&
		    (!target || !process_is_alive(&target->process)))
			agent_logs_remove(&node->process, &node->map);
	}
	close_pointee(&node->journal.fd);
	place_deinit(&node->map);
}

static void update_nodes(struct agents *agents, bool watches)
{
	size_t kept = 0;
	int status;

	vec_for_each(node, &agents->nodes) {
		const struct target *target = target_of(agents, node);

		if (!target || target->program != node->program)
			node->state = NODE_GONE;
		else if (node->state == NODE_PRELOADING && !node->was_injected)
			check_preloading(agents, node, target);
		if (child_poll(&node->injector, &status))
			note_outcome(agents, node, status);
		if (watches && (node->state == NODE_LOGGING || node->state == NODE_PRELOADED))
			agent_journal_watch(&node->journal, &node->process);
		if (target || node->injector)
			agents->nodes.items[kept++] = *node;
		else
			release_node(agents, node);
	}
	agents->nodes.count = kept;
}

/* One attach at a time, since each may fork its target. */
size_t agents_work(struct agents *agents)
{
	uint64_t now = monotonic_ns();
	bool watches = now - agents->watched >= WATCH_INTERVAL;
	size_t under_way = 0, waiting = 0;

	if (watches)
		agents->watched = now;
	update_nodes(agents, watches);
	renew(agents, now);
	vec_for_each(node, &agents->nodes)
		under_way += node->injector && now - node->attach_began < SLOW_ATTACH;
	vec_for_each(node, &agents->nodes) {
		if (node->state != NODE_WAITING || node->injector)
			continue;
		if (!under_way && !waiting)
			attach(agents, node);
		waiting++;
	}
	return under_way + waiting;
}

/* V8's listing runs in a fork of the target, and names the samples that were taken since then. */
static bool is_listing(const struct target *target)
{
	AUTO_FREE struct pids children = { 0 };
	struct error ignored;

	process_children(&target->process, &children, &ignored);
	vec_for_each(pid, &children) {
		CLEANUP(process_close) struct process child = { 0 };

		if (process_open(&child, *pid, &ignored) && (process_flags(&child) & PF_FORKNOEXEC))
			return true;
	}
	return false;
}

static void explain_silence(const struct target *target)
{
	cli_say("%d: one of its threads has not answered the agent, as in a long native call\n"
		"  wait longer with --timeout%s",
		target->process.pid,
		target->unreadable & RUNTIME_NODE ? ""
						  : "; or, as root, --via read needs no answer");
}

static void finish_attach(struct agents *agents, struct node *node)
{
	const struct target *target = target_of(agents, node);
	int status;

	while (!child_poll(&node->injector, &status)) {
		if (target && !agents->settings->has_timeout && !is_listing(target) &&
		    monotonic_ns() - node->attach_began > HOPELESS_ATTACH) {
			explain_silence(target);
			kill(node->injector, SIGTERM);
			child_wait(node->injector);
			status = STATUS_FAILED;
			break;
		}
		sleep_ns(10 * NS_PER_MS);
	}
	note_outcome(agents, node, status);
}

static int wait_for(pid_t pid)
{
	return pid ? child_wait(pid) : STATUS_DONE;
}

static void stop_logging(const struct agents *agents)
{
	bool released = false;

	wait_for(agents->renewing);
	wait_for(agents->renewing_preload);
	/* Twice, in case the trouble was only that one of them had just exited. */
	for (int tries = 0; tries < 2 && !released; tries++)
		released = wait_for(start_for(agents, NODE_LOGGING, LEASE_RELEASE)) == STATUS_DONE;
	if (!released)
		cli_warn("a Node could not be told to stop logging; it will within %" PRIu64
			 " seconds",
			 agents->settings->lease / NS_PER_SECOND);
	/* An attach that ran out of time may have got through since. */
	wait_for(start_for(agents, NODE_FAILED, LEASE_RELEASE));
	wait_for(start_for_preloaded(agents, LEASE_RELEASE));
}

void agents_finish(struct agents *agents)
{
	update_nodes(agents, true);
	vec_for_each(node, &agents->nodes)
		if (node->injector)
			finish_attach(agents, node);
	stop_logging(agents);
	vec_for_each(node, &agents->nodes)
		release_node(agents, node);
	if (*agents->preload_folder) {
		preload_save_journals(agents->preload_folder, &agents->aliases,
				      agents->targets->archive);
		preload_withdraw(agents->preload_folder, &agents->targets->root);
	}
	vec_deinit(&agents->nodes);
	vec_deinit(&agents->aliases);
	free(agents);
}

void agents_describe(struct words *out, const struct settings *settings,
		     const struct targets *targets, bool starts)
{
	enum lease_action action = starts ? LEASE_TAKE : LEASE_RELEASE;

	if (preload_suits(settings)) {
		injector_preload_words(out, settings, "TEMPORARY_FOLDER", action);
	} else if (targets_runtimes(targets) & RUNTIME_NODE) {
		injector_words(out, settings, action);
		vec_for_each(target, &targets->all)
			if (target->runtimes & RUNTIME_NODE)
				words_addf(out, "%d", target->process.pid);
	}
}
