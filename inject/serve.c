#include "inject/attach.h"
#include "inject/control/lease.h"
#include "inject/control/report_messages.h"
#include "inject/logs/logfiles.h"
#include "lib/cli/message.h"

#include <inttypes.h>

static void print_status(const struct target *target, const struct channel *channel)
{
	const struct report *report = &channel->control.report;
	uint32_t state = channel->fd >= 0 ? report->state : AGENT_OFF;
	struct error fault;

	if (state == AGENT_LOGGING)
		printf("%d on %" PRIu64 "\n", target->pid, report->bytes);
	else if (state == AGENT_HALTED && report_is_full(report))
		printf("%d full %" PRIu64 "\n", target->pid, report->bytes);
	else if (channel->preload.size)
		printf("%d on %" PRIu64 "\n", target->pid, channel->preload_bytes);
	else
		printf("%d off %" PRIu64 "\n", target->pid, logfiles_size(target));

	if (state == AGENT_HALTED && report->fault != FAULT_LIMIT) {
		describe_fault(target, &channel->control, &fault);
		cli_report_warning(&fault);
	}
	if (state != AGENT_OFF)
		tell_later_effects(target, report);
}

static bool stop(const struct target *target, struct channel *channel, struct error *err)
{
	if (channel->fd < 0)
		return true;
	if (!channel_begin(channel, target, err))
		return false;
	lease_release(&channel->control, target->request);
	if (!channel_send(channel, target, err))
		return false;
	tell_later_effects(target, &channel->control.report);
	if (channel_await_answer(channel, target, err) || err->code == ESRCH)
		return true;
	if (err->code == EBUSY)
		cli_warn("%s; logging ends when it runs again", err->text);
	return err->code == EBUSY;
}

/* V8 has room for one hook, and taking it would spoil the other recording without a word. */
static bool refuse_preloaded(const struct target *target, const struct channel *channel,
			     struct error *err)
{
	CLEANUP(text_deinit) struct text folder = { 0 };

	text_add_shell_word(&folder, text_string(&channel->preload));
	error_set(err, "%d: it was started with --preload, and is logging to %s/journals",
		  target->pid, text_string(&channel->preload));
	return error_hint(err, "end that first: perfmap-inject --preload %s --stop",
			  text_string(&folder));
}

bool serve_process(const struct request *request, pid_t pid, struct error *err)
{
	CLEANUP(target_close) struct target target = { 0 };
	CLEANUP(channel_close) struct channel channel = CHANNEL_CLOSED;

	if (!target_open(&target, request, pid, err) || !channel_find(&channel, &target, err))
		return false;
	if (channel.fd < 0 && !target_recognise(&target, err))
		return false;
	if (request->action == ACTION_STATUS) {
		print_status(&target, &channel);
		return true;
	}
	if (channel.fd < 0 && channel.preload.size &&
	    !(request->action == ACTION_STOP && request->holder))
		return refuse_preloaded(&target, &channel, err);
	if (request->action == ACTION_STOP)
		return stop(&target, &channel, err);
	if (attach(&target, &channel, err))
		return true;
	target_blame_ending(&target, err);
	return false;
}
