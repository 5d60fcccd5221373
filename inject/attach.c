#include "inject/attach.h"

#include "inject/control/handover.h"
#include "inject/control/lease.h"
#include "inject/control/report_messages.h"
#include "inject/route.h"
#include "lib/base/hash.h"
#include "lib/cli/message.h"

/*
 * While we wait, the agent logs on a short lease that we keep renewing; the one that was asked for
 * is taken last. So an injector that fails or is killed leaves nothing logging.
 */
#define WORKING_LEASE NS_PER_SECOND
#define RENEWAL_INTERVAL (WORKING_LEASE / 10)
/* An agent that is just ending takes no notice of being woken, so it may need waking again. */
#define FIRST_WAKE_TIME (100 * NS_PER_MS)
/* The logs have not grown for this long, or this long has passed in all. */
#define CALM_TIME (300 * NS_PER_MS)
#define RECOMPILING_TIME (1500 * NS_PER_MS)

struct attach {
	struct target *target;
	struct channel *channel;
	struct logfiles logs;
	uint64_t token; /* of the working lease */
	uint64_t renewed;
	bool started;		  /* it was we who gave the first orders */
	struct control inherited; /* the leases of an agent that we have had to restart */
};

enum result {
	FAILED,
	DONE,
	AGENT_ENDED
};

static bool await_agent(struct attach *attach, uint64_t until, struct error *err)
{
	for (;;) {
		if (!channel_find(attach->channel, attach->target, err))
			return false;
		if (attach->channel->fd >= 0 || monotonic_ns() > until)
			return true;
		if (!target_pause(attach->target, "the agent to start", err))
			return err->code == ETIMEDOUT &&
			       error_hint(err,
					  "it needs five free descriptors: see /proc/%d/limits",
					  attach->target->pid);
	}
}

static bool find_or_wake(struct attach *attach, struct error *err)
{
	struct target *target = attach->target;
	bool by_ptrace = target->request->route == ROUTE_PTRACE;

	/* Node prints on each use of its inspector. */
	for (uint64_t time = by_ptrace ? FIRST_WAKE_TIME : target->request->timeout;
	     attach->channel->fd < 0; time *= 2) {
		if (!target_recognise(target, err) || !target_check_running(target, err) ||
		    !target_check_room(target, err) ||
		    !(by_ptrace ? wake_by_ptrace : wake_by_inspector)(target, err) ||
		    !await_agent(attach, monotonic_ns() + time, err))
			return false;
	}
	return true;
}

static bool give_first_orders(struct attach *attach, struct error *err)
{
	struct target *target = attach->target;
	struct control *control = &attach->channel->control;

	if (!handover(control, target, &attach->logs, err))
		return false;
	attach->started = true;
	memcpy(control->holders, attach->inherited.holders, sizeof(control->holders));
	if (target->reason_not_to_fork && target->request->listing != LIST_IN_PLACE &&
	    !(control->orders.flags & ORDER_LOW_MEMORY))
		cli_warn("%d: listing in place, so the pause will be longer: %s", target->pid,
			 target->reason_not_to_fork);
	return true;
}

/* An agent whose last lease is over may be ending at this moment, so it is left to end. */
static bool is_ending(const struct control *control)
{
	return control->report.state == AGENT_OFF ||
	       (control->orders.serial && control->orders.until <= lease_clock());
}

static enum result hold_working_lease(struct attach *attach, struct error *err)
{
	struct channel *channel = attach->channel;
	struct control *control = &channel->control;

	if (!channel_begin(channel, attach->target, err))
		return FAILED;
	if (is_ending(control)) {
		channel_abandon(channel);
		return AGENT_ENDED;
	}
	if (!control->orders.serial && !give_first_orders(attach, err)) {
		/* Orders with no lease make the agent end. */
		channel_commit(channel);
		return FAILED;
	}
	if (attach->target->request->size_limit)
		control->orders.size_limit = attach->target->request->size_limit;
	/* An agent that someone else has started may still be looking for unnamed code. */
	if (attach->target->request->no_deopt)
		control->orders.flags &= ~(uint64_t)ORDER_MAY_DEOPT;
	lease_set(control, attach->token, lease_clock() + WORKING_LEASE);
	attach->renewed = monotonic_ns();
	return channel_send(channel, attach->target, err) ? DONE : FAILED;
}

/* Renews the working lease and reads the report. Returns DONE if the agent is still at work. */
static enum result keep_in_touch(struct attach *attach, struct error *err)
{
	const struct control *control = &attach->channel->control;
	enum result result = DONE;

	if (monotonic_ns() - attach->renewed > RENEWAL_INTERVAL)
		result = hold_working_lease(attach, err);
	if (result != DONE)
		return result;
	channel_refresh(attach->channel, attach->target);
	if (control->report.state == AGENT_HALTED) {
		describe_fault(attach->target, control, err);
		return FAILED;
	}
	return control->report.state == AGENT_OFF ? AGENT_ENDED : DONE;
}

static enum result await_listing(struct attach *attach, struct error *err)
{
	const struct report *report = &attach->channel->control.report;
	enum result result;

	while ((result = keep_in_touch(attach, err)) == DONE &&
	       (report->state != AGENT_LOGGING || report->unserved)) {
		if (target_pause(attach->target, "the agent to answer", err))
			continue;
		if (err->code == ETIMEDOUT && target_check_running(attach->target, err) &&
		    report->unserved)
			describe_unserved(attach->target, report, err);
		return FAILED;
	}
	return result;
}

/* After a deoptimisation it is the code that V8 makes next which --once has to catch. */
static enum result await_recompiling(struct attach *attach, struct error *err)
{
	const struct report *report = &attach->channel->control.report;
	uint64_t now = monotonic_ns(), end = now + RECOMPILING_TIME, changed = now, bytes = 0;
	enum result result = DONE;

	for (; result == DONE && now < MIN(end, changed + CALM_TIME); now = monotonic_ns()) {
		sleep_ns(CALM_TIME / 20);
		result = keep_in_touch(attach, err);
		if (report->bytes != bytes)
			changed = monotonic_ns();
		bytes = report->bytes;
	}
	return result;
}

/* Swaps the working lease for the one that was asked for, if `wanted`. */
static enum result settle(struct attach *attach, bool wanted, struct error *err)
{
	struct channel *channel = attach->channel;
	struct target *target = attach->target;
	bool taken;

	/* The lease has to be settled even when the time is up. */
	target->deadline = MAX(target->deadline, monotonic_ns() + WORKING_LEASE);
	if (!channel_begin(channel, target, err))
		return FAILED;
	lease_set(&channel->control, attach->token, 0);
	taken = !wanted || lease_take(&channel->control, target->request, err) ||
		error_prefix(err, "%d", target->pid);
	if (!channel_send(channel, target, err) || !taken)
		return FAILED;
	/* A process that exits once it is listed has been served. */
	if (!channel_await_answer(channel, target, err))
		return err->code == ESRCH || err->code == EBUSY ? DONE : FAILED;
	if (wanted && channel->control.report.state == AGENT_OFF &&
	    lease_is_held(&channel->control, lease_token(target->request)) &&
	    process_is_alive(&target->process))
		return AGENT_ENDED;
	return DONE;
}

/* A halted agent, or one whose logs were deleted, is of no use until it has started over. */
static enum result restart(struct attach *attach, struct error *err)
{
	struct channel *channel = attach->channel;

	if (!channel_begin(channel, attach->target, err))
		return FAILED;
	attach->inherited = channel->control;
	memset(channel->control.holders, 0, sizeof(channel->control.holders));
	lease_set(&channel->control, attach->token, 0);
	if (!channel_send(channel, attach->target, err))
		return FAILED;
	return channel_await_answer(channel, attach->target, err) ? AGENT_ENDED : FAILED;
}

/* A holder's renewal never restarts it: that could set aside the journal which the holder needs. */
static bool is_renewal(const struct attach *attach)
{
	const struct request *request = attach->target->request;

	return request->holder && !request->fresh &&
	       lease_is_held(&attach->channel->control, lease_token(request));
}

static enum result renew(struct attach *attach, struct error *err)
{
	struct error fault;

	if (attach->channel->control.report.state == AGENT_HALTED) {
		describe_fault(attach->target, &attach->channel->control, &fault);
		cli_report_warning(&fault);
	}
	return settle(attach, true, err);
}

/* The agent looks at its logs before it answers, so this also learns of a deletion just now. */
static enum result greet(struct attach *attach, struct error *err)
{
	enum result result = hold_working_lease(attach, err);

	if (result != DONE || attach->started)
		return result;
	if (!channel_await_answer(attach->channel, attach->target, err))
		return FAILED;
	if (attach->channel->control.report.state == AGENT_HALTED ||
	    attach->channel->control.report.unlinked || attach->target->request->fresh)
		return restart(attach, err);
	return DONE;
}

static enum result await_names(struct attach *attach, struct error *err)
{
	const struct report *report = &attach->channel->control.report;
	enum result result = await_listing(attach, err);

	if (result != DONE || !attach->started)
		return result;
	tell_side_effects(attach->target, report);
	if (report->deoptimised && attach->target->request->action == ACTION_ONCE)
		return await_recompiling(attach, err);
	return DONE;
}

static enum result work_with_agent(struct attach *attach, struct error *err)
{
	bool wanted = attach->target->request->action != ACTION_ONCE;
	struct error ignored;
	enum result result;

	attach->started = false;
	if (is_renewal(attach))
		return renew(attach, err);
	result = target_check_running(attach->target, err) ? greet(attach, err) : FAILED;
	if (result != DONE)
		return result;
	result = await_names(attach, err);
	if (result == DONE)
		return settle(attach, wanted, err);
	/* Logs that are full stay so, for --status to see, as if they had filled a moment later. */
	if (result == FAILED)
		settle(attach, wanted && report_is_full(&attach->channel->control.report),
		       &ignored);
	return result;
}

static void tell_success(const struct attach *attach)
{
	const struct request *request = attach->target->request;
	const struct logfile *log =
		attach->logs.map.fd >= 0 ? &attach->logs.map : &attach->logs.journal;
	pid_t pid = attach->target->pid;

	/* A person at a terminal may not know that there is something to stop. */
	if (request->quiet || !isatty(STDERR_FILENO))
		return;
	if (!attach->started)
		cli_say("%d: it is logging already", pid);
	else if (request->action == ACTION_ONCE)
		cli_say("%d: listed its code in %s", pid, log->place.shown);
	else
		cli_say("%d: logging to %s; to end that: perfmap-inject --stop %d", pid,
			log->place.shown, pid);
}

bool attach(struct target *target, struct channel *channel, struct error *err)
{
	struct attach attach = { .target = target,
				 .channel = channel,
				 .logs = LOGFILES_CLOSED,
				 .token = hash_u64(monotonic_ns() ^ (uint64_t)getpid() << 40) };
	enum result result = AGENT_ENDED;

	while (result == AGENT_ENDED) {
		result = find_or_wake(&attach, err) ? work_with_agent(&attach, err) : FAILED;
		if (result == AGENT_ENDED && (!target_pause(target, "the agent to stay", err) ||
					      !channel_find(channel, target, err)))
			result = FAILED;
	}
	if (result == DONE)
		tell_success(&attach);
	else
		old_map_put_back(&attach.logs.old_map, attach.logs.map.fd,
				 channel->control.report.state == AGENT_OFF);
	logfiles_close(&attach.logs);
	return result == DONE;
}
