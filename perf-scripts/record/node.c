#include "perf-scripts/record/node.h"

#include "lib/base/clock.h"
#include "lib/cli/message.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>

/* Two renewals in a row may be late or fail. */
#define RENEWALS_PER_LEASE 3

static void add_action(struct words *out, const struct settings *settings, enum lease_action action)
{
	words_add_tool(out, "perfmap-inject");
	words_add(out, "-q");
	if (action == LEASE_RELEASE)
		words_add(out, "--stop");
	else
		words_addf(out, "--lease=%g", (double)settings->lease / (double)NS_PER_SECOND);
}

void injector_words(struct words *out, const struct settings *settings, enum lease_action action)
{
	add_action(out, settings, action);
	words_addf(out, "--holder=record-%d", getpid());
	words_add_all(out, &settings->inject_options);
}

void preload_words(struct words *out, const struct settings *settings, const char *folder,
		   enum lease_action action)
{
	add_action(out, settings, action);
	words_addf(out, "--preload=%s", folder);
}

static pid_t start(const struct words *words, struct child_setup setup)
{
	struct error err;
	pid_t pid = child_start(words, setup, &err);

	if (pid < 0)
		cli_report(&err);
	return MAX(pid, 0);
}

static void note_outcome(struct injector *injector, struct targets *targets, int status)
{
	struct target *target = targets_find(targets, injector->attached_to);

	/* It may have exited, or begun another program that needs its own turn. */
	if (!target || target->node != ATTACHMENT_BUSY)
		return;
	target->node = status == STATUS_DONE || status == STATUS_PARTIAL ? ATTACHMENT_DONE
									 : ATTACHMENT_FAILED;
	/* A large heap takes a while to free, and until then its process counts as alive. */
	if (status == STATUS_DONE || (process_flags(&target->process) & PF_EXITING))
		return;
	if (target->node == ATTACHMENT_FAILED)
		cli_warn("%d: recording it all the same, without JS names", target->process.pid);
	injector->missed_one |= target->named;
}

static void attach(struct injector *injector, struct targets *targets, struct target *target)
{
	CLEANUP(words_deinit) struct words words = { 0 };

	injector_words(&words, injector->settings, LEASE_TAKE);
	words_addf(&words, "%d", target->process.pid);
	target->node = ATTACHMENT_BUSY;
	target->leased = true;
	injector->attached_to = target->process.pid;
	injector->attaching = start(&words, (struct child_setup){ .out = STDERR_FILENO });
	if (!injector->attaching)
		note_outcome(injector, targets, STATUS_FAILED);
}

/* A target may exit at any moment, and that is no news, so what is said of it is dropped. */
static pid_t start_silently(const struct words *words)
{
	AUTO_CLOSE int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);

	return start(words, (struct child_setup){ .out = nowhere, .errors = nowhere });
}

static pid_t start_for(const struct injector *injector, const struct targets *targets,
		       enum attachment state, enum lease_action action)
{
	CLEANUP(words_deinit) struct words words = { 0 };
	size_t options;

	injector_words(&words, injector->settings, action);
	options = words.count;
	vec_for_each(target, &targets->all)
		if (target->node == state && process_is_alive(&target->process))
			words_addf(&words, "%d", target->process.pid);
	return words.count > options ? start_silently(&words) : 0;
}

static pid_t start_for_preloaded(const struct injector *injector, enum lease_action action)
{
	CLEANUP(words_deinit) struct words words = { 0 };

	if (!injector->preload_folder)
		return 0;
	preload_words(&words, injector->settings, injector->preload_folder, action);
	return start_silently(&words);
}

static void renew(struct injector *injector, const struct targets *targets)
{
	uint64_t now = monotonic_ns();
	int status;

	child_poll(&injector->renewing, &status);
	child_poll(&injector->renewing_preload, &status);
	if (now - injector->renewed < injector->settings->lease / RENEWALS_PER_LEASE)
		return;
	injector->renewed = now;
	if (!injector->renewing)
		injector->renewing = start_for(injector, targets, ATTACHMENT_DONE, LEASE_TAKE);
	if (!injector->renewing_preload)
		injector->renewing_preload = start_for_preloaded(injector, LEASE_TAKE);
}

bool injector_work(struct injector *injector, struct targets *targets)
{
	int status;

	renew(injector, targets);
	if (child_poll(&injector->attaching, &status))
		note_outcome(injector, targets, status);
	vec_for_each(target, &targets->all)
		if (!injector->attaching && target->node == ATTACHMENT_WANTED && !target->refused)
			attach(injector, targets, target);
	return injector->attaching != 0;
}

static int wait_for(pid_t pid)
{
	return pid ? child_wait(pid) : STATUS_DONE;
}

static bool release(const struct injector *injector, const struct targets *targets,
		    enum attachment state)
{
	return wait_for(start_for(injector, targets, state, LEASE_RELEASE)) == STATUS_DONE;
}

void injector_finish(struct injector *injector, struct targets *targets)
{
	bool released = false;

	if (injector->attaching)
		note_outcome(injector, targets, child_wait(injector->attaching));
	wait_for(injector->renewing);
	wait_for(injector->renewing_preload);
	/* Twice, in case the trouble was only that one of them had just exited. */
	for (int tries = 0; tries < 2 && !released; tries++)
		released = release(injector, targets, ATTACHMENT_DONE);
	if (!released)
		cli_warn("a Node could not be told to stop logging; it will within %" PRIu64
			 " seconds",
			 injector->settings->lease / NS_PER_SECOND);
	/* An attach that ran out of time may have got through since. */
	release(injector, targets, ATTACHMENT_FAILED);
	wait_for(start_for_preloaded(injector, LEASE_RELEASE));
}
