#include "perf-scripts/record/node.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/cli/message.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/statvfs.h>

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

/* The agent is a library, so the folder must allow execution. Children may be other users. */
static bool make_folder(char *folder, struct error *err)
{
	const char *const parents[] = { getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm" };
	char path[PATH_MAX];
	struct statvfs mount;

	for (size_t i = 0; i < ARRAY_SIZE(parents); i++) {
		if (!parents[i] || parents[i][0] != '/' || statvfs(parents[i], &mount) != 0 ||
		    (mount.f_flag & ST_NOEXEC))
			continue;
		snprintf(path, sizeof(path), "%s/perfmap-record.XXXXXX", parents[i]);
		/* The real path is the one that shows in a Node's environment and mappings. */
		if (mkdtemp(path) && chmod(path, 0755) == 0 && realpath(path, folder))
			return true;
	}
	folder[0] = '\0';
	error_set(err, "no folder for Node's agent: /tmp and /var/tmp are read-only or noexec");
	return error_hint(err, "set TMPDIR to one that is neither");
}

bool preload_make(const struct settings *settings, char *folder, struct text *node_options,
		  struct error *err)
{
	CLEANUP(words_deinit) struct words words = { 0 };
	AUTO_CLOSE int answer = memfd_create("NODE_OPTIONS", MFD_CLOEXEC);

	if (!make_folder(folder, err))
		return false;
	preload_words(&words, settings, folder, LEASE_TAKE);
	if (answer >= 0 &&
	    child_run(&words, (struct child_setup){ .out = answer }) == STATUS_DONE &&
	    lseek(answer, 0, SEEK_SET) == 0 && file_read_all(answer, MIB, node_options)) {
		text_truncate(node_options, strcspn(text_string(node_options), "\n"));
		return true;
	}
	remove_tree(folder);
	folder[0] = '\0';
	return error_set(err,
			 "launched Nodes cannot load the agent, and will be attached by ptrace");
}

/* Survivors still have the loader in NODE_OPTIONS, and a Node that could not find it would fail. */
void preload_remove(const char *folder, const struct process *keeper)
{
	CLEANUP(text_deinit) struct text journals = { 0 };
	AUTO_FREE struct pids survivors = { 0 };
	struct error ignored;

	if (keeper->pid)
		process_children(keeper, &survivors, &ignored);
	text_printf(&journals, "%s/" PRELOAD_JOURNALS, folder);
	remove_tree(survivors.count ? text_string(&journals) : folder);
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
	if (status == STATUS_DONE || !process_is_alive(&target->process))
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

static pid_t start_for_attached(const struct injector *injector, const struct targets *targets,
				enum lease_action action)
{
	CLEANUP(words_deinit) struct words words = { 0 };
	size_t options;

	injector_words(&words, injector->settings, action);
	options = words.count;
	vec_for_each(target, &targets->all)
		if (target->node == ATTACHMENT_DONE && process_is_alive(&target->process))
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
		injector->renewing = start_for_attached(injector, targets, LEASE_TAKE);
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

void injector_finish(struct injector *injector, struct targets *targets)
{
	if (injector->attaching)
		note_outcome(injector, targets, child_wait(injector->attaching));
	wait_for(injector->renewing);
	wait_for(injector->renewing_preload);
	if (wait_for(start_for_attached(injector, targets, LEASE_RELEASE)) != STATUS_DONE) {
		/* Once more, in case the trouble was only that one of them had just exited. */
		if (wait_for(start_for_attached(injector, targets, LEASE_RELEASE)) != STATUS_DONE)
			cli_warn("a Node could not be told to stop logging; it will within %" PRIu64
				 " seconds",
				 injector->settings->lease / NS_PER_SECOND);
	}
	wait_for(start_for_preloaded(injector, LEASE_RELEASE));
}
