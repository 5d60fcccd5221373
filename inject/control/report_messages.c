#include "inject/control/report_messages.h"

#include "lib/cli/message.h"

#include <inttypes.h>

static bool describe_untested(const struct target *target, const struct report *report,
			      struct error *err)
{
	if (report->fault == FAULT_LAYOUT) {
		error_set(err, "its V8 (%s) is newer than we know, and failed a trial listing",
			  report->detail);
		return error_hint(err,
				  "upgrade perfmap, or restart it with node --perf-basic-prof");
	}
	error_set(err, "its V8 (%s) is newer than we know, and a trial listing needs a fork",
		  report->detail);
	return error_hint(err, "if it has the memory for a copy: perfmap-inject --list child %d",
			  target->pid);
}

static bool describe_cause(const struct target *target, const struct control *control,
			   struct error *err)
{
	const struct report *report = &control->report;

	errno = (int)report->error_number;
	switch (report->fault) {
	case FAULT_LIMIT:
		error_set(err, "the logs are full: their size limit is %" PRIu64 " bytes",
			  control->orders.size_limit);
		return error_hint(
			err, "raise it: perfmap-inject --max-size %" PRIu64 "M %d",
			MIN(control->orders.size_limit / MIB * 4 + 16, MAX_SIZE_LIMIT / MIB),
			target->pid);
	case FAULT_WRITE:
		return error_errno(err, "the agent cannot write its logs");
	case FAULT_OPEN:
		return error_errno(err, "the agent cannot open its files");
	case FAULT_CLOSED:
		return error_set(err, "the application has closed a file of the agent's");
	case FAULT_OVERRUN:
		return error_set(err, "code came faster than the logs could be written");
	case FAULT_MEMORY:
		return error_set(err, "the agent is out of memory");
	case FAULT_HEADROOM:
		error_set(err,
			  "logging has stopped, to leave the process the memory that it has left");
		return error_hint(err, "raise its memory limit; logs in a tmpfs count against it");
	case FAULT_SIGNALS:
		if (errno)
			return error_errno(err, "the agent cannot signal the process's threads");
		return error_set(err, "the application uses every signal that the agent could use");
	case FAULT_SYMBOL:
		error_set(err, "its V8 does not export %s", report->detail);
		return error_hint(err,
				  "Node 16 to 26 do; restart this one with node --perf-basic-prof");
	case FAULT_LAYOUT:
	case FAULT_UNTRIED:
		return describe_untested(target, report, err);
	default:
		return error_set(err, "the agent has halted");
	}
}

bool describe_fault(const struct target *target, const struct control *control, struct error *err)
{
	return describe_cause(target, control, err) || error_prefix(err, "%d", target->pid);
}

/* The agent knows a thread by its number inside the target's PID namespace. */
static pid_t outer_id(const struct target *target, const struct pids *threads, pid_t inner)
{
	CLEANUP(text_deinit) struct text status = { 0 };
	struct error ignored;
	char path[48], last[16];

	snprintf(last, sizeof(last), "\t%d", inner);
	vec_for_each(tid, threads) {
		snprintf(path, sizeof(path), "task/%d/status", *tid);
		if (process_read_file(&target->process, path, &status, &ignored) &&
		    span_ends(process_status_field(text_span(&status), "NSpid"), last))
			return *tid;
	}
	return inner;
}

static void add_threads(struct text *out, const struct target *target, const int32_t *ids,
			uint32_t count)
{
	AUTO_FREE struct pids threads = { 0 };
	struct error ignored;

	process_threads(&target->process, &threads, &ignored);
	for (size_t i = 0; i < MIN(count, MAX_NAMED_THREADS); i++) {
		pid_t tid = outer_id(target, &threads, ids[i]);

		text_printf(out, "%sthread %d%s", i ? ", " : "", tid,
			    tid == target->pid ? " (the main thread)" : "");
	}
	if (count > MAX_NAMED_THREADS)
		text_printf(out, " and more");
}

bool describe_unserved(const struct target *target, const struct report *report, struct error *err)
{
	CLEANUP(text_deinit) struct text names = { 0 };

	add_threads(&names, target, report->unserved_ids, report->unserved);
	error_code(err, ETIMEDOUT,
		   "%d: timed out waiting for %s: in a long native call or a loop of them, "
		   "or still listing",
		   target->pid, text_string(&names));
	return error_hint(err, "nothing was left logging; try again, or raise --timeout");
}

static const char *threads_word(uint32_t count)
{
	return count == 1 ? "thread" : "threads";
}

/* While logging goes on, such a thread is served when it wakes. */
static void tell_unasked(const struct target *target, const struct report *report)
{
	CLEANUP(text_deinit) struct text names = { 0 };

	if (!report->unasked || target->request->action != ACTION_ONCE)
		return;
	add_threads(&names, target, report->unasked_ids, report->unasked);
	cli_warn(
		"%d: skipped %s, asleep in a call that a signal would upset; "
		"if that is a Worker, its code is not listed\n"
		"  to serve it when it wakes: perfmap-inject --lease 60 %d",
		target->pid, text_string(&names), target->pid);
}

static void tell_omissions(const struct target *target, const struct report *report)
{
	static const char advice[] =
		"to name it by only reading the process: perfmap-record --via read -p";

	if (report->unlisted)
		cli_warn("%d: existing code is not listed in %" PRIu32
			 " %s: too little memory or V8 heap is left\n  %s %d",
			 target->pid, report->unlisted, threads_word(report->unlisted), advice,
			 target->pid);
	if (report->unlisted_after_crash)
		cli_warn(
			"%d: existing code is not all listed in %" PRIu32
			" %s: a forked copy died of that, so it was not tried in the process\n  %s %d",
			target->pid, report->unlisted_after_crash,
			threads_word(report->unlisted_after_crash), advice, target->pid);
	if (report->unhooked)
		cli_warn("%d: new and moved code is not logged in %" PRIu32
			 " %s: the V8 heap is too near its limit\n  %s %d",
			 target->pid, report->unhooked, threads_word(report->unhooked), advice,
			 target->pid);
}

void tell_later_effects(const struct target *target, const struct report *report)
{
	tell_omissions(target, report);
	if (report->deoptimised_later)
		cli_say("%d: deoptimised %" PRIu32
			" %s since the attach, to name code from before it (--no-deopt forbids this)",
			target->pid, report->deoptimised_later,
			threads_word(report->deoptimised_later));
}

void tell_side_effects(const struct target *target, const struct report *report)
{
	if (report->listed_in_place && !target->reason_not_to_fork)
		cli_warn("%d: no child could list, so it was listed in place, with a longer pause",
			 target->pid);
	if (report->deoptimised)
		cli_say("%d: deoptimised %" PRIu32
			" %s to name a loop that was already running (--no-deopt forbids this)",
			target->pid, report->deoptimised, threads_word(report->deoptimised));
	if (report->left_unnamed)
		cli_warn("%d: a loop in %" PRIu32
			 " %s stays unnamed: naming it takes a deoptimisation",
			 target->pid, report->left_unnamed, threads_word(report->left_unnamed));
	tell_unasked(target, report);
	tell_later_effects(target, report);
}
