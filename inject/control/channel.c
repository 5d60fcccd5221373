#include "inject/control/channel.h"

#include "lib/base/file.h"

#include <sys/file.h>

#define READ_ATTEMPTS 8
#define ANSWER_TIME (100 * NS_PER_MS)

struct search {
	struct channel *channel;
	const struct target *target;
};

/* The agent writes its part at any time, so a read counts once a second one agrees. */
static bool read_control(struct channel *channel)
{
	struct control *control = &channel->control;
	struct report again;

	errno = EIO;
	for (int attempt = 0; attempt < READ_ATTEMPTS; attempt++) {
		if (pread(channel->fd, control, sizeof(*control), 0) != (ssize_t)sizeof(*control) ||
		    pread(channel->fd, &again, sizeof(again), 0) != (ssize_t)sizeof(again))
			return false;
		if (memcmp(&control->report, &again, sizeof(again)) == 0)
			break;
	}
	control->report.detail[sizeof(again.detail) - 1] = '\0';
	return true;
}

static void try_memfd(struct channel *channel, const struct target *target, int number)
{
	const struct report *report = &channel->control.report;

	channel->number = number;
	channel->fd = target_open_memfd(target, number, sizeof(struct control));
	if (channel->fd >= 0 && (!read_control(channel) || report->state == AGENT_OFF ||
				 report->pid != target->process.inner_pid))
		close_pointee(&channel->fd);
}

static bool consider(void *context, int number, struct span link)
{
	const struct search *search = context;
	struct channel *channel = search->channel;
	struct stat journal;

	if (span_is(link, "/memfd:" CONTROL_NAME " (deleted)")) {
		try_memfd(channel, search->target, number);
	} else if (span_ends(link, "/" CONTROL_NAME)) {
		link.size -= strlen("/" CONTROL_NAME);
		text_truncate(&channel->preload, 0);
		text_add(&channel->preload, link);
	} else if (span_ends(link, ".journal") &&
		   target_stat_descriptor(search->target, number, &journal)) {
		channel->preload_bytes = (uint64_t)journal.st_size;
	}
	return channel->fd < 0;
}

bool channel_find(struct channel *channel, const struct target *target, struct error *err)
{
	struct search search = { channel, target };

	channel_close(channel);
	return target_each_descriptor(target, consider, &search, err);
}

void channel_close(struct channel *channel)
{
	close_pointee(&channel->fd);
	text_deinit(&channel->preload);
	*channel = CHANNEL_CLOSED;
}

void channel_refresh(struct channel *channel, const struct target *target)
{
	struct stat ours, theirs;
	bool attached = fstat(channel->fd, &ours) == 0 &&
			target_stat_descriptor(target, channel->number, &theirs) &&
			file_is_same(&ours, &theirs);

	if (!read_control(channel) || !attached)
		channel->control.report.state = AGENT_OFF;
	channel->attached = attached;
}

bool channel_try_begin(struct channel *channel)
{
	if (flock(channel->fd, LOCK_EX | LOCK_NB) != 0)
		return false;
	if (read_control(channel))
		return true;
	channel_abandon(channel);
	return false;
}

bool channel_commit(struct channel *channel)
{
	const size_t start = offsetof(struct control, orders),
		     size = sizeof(struct control) - start;
	bool written;

	channel->control.orders.serial++;
	errno = EIO;
	written = pwrite(channel->fd, (char *)&channel->control + start, size, (off_t)start) ==
		  (ssize_t)size;
	channel_abandon(channel);
	return written;
}

void channel_abandon(struct channel *channel)
{
	int saved = errno;

	flock(channel->fd, LOCK_UN);
	errno = saved;
}

bool channel_begin(struct channel *channel, const struct target *target, struct error *err)
{
	while (!channel_try_begin(channel)) {
		if (errno != EWOULDBLOCK)
			return error_errno(err, "%d: the agent's control file", target->pid);
		if (!target_pause(target, "another perfmap-inject to finish with it", err))
			return false;
	}
	return true;
}

bool channel_send(struct channel *channel, const struct target *target, struct error *err)
{
	return channel_commit(channel) ||
	       error_errno(err, "%d: the agent's control file", target->pid);
}

bool channel_await_answer(struct channel *channel, const struct target *target, struct error *err)
{
	const struct report *report = &channel->control.report;
	uint64_t serial = channel->control.orders.serial, overdue = monotonic_ns() + ANSWER_TIME;

	for (;;) {
		channel_refresh(channel, target);
		if (report->state == AGENT_OFF ? !channel->attached : report->serial >= serial)
			return true;
		if (monotonic_ns() > overdue) {
			if (!target_check_running(target, err) && err->code == EBUSY)
				return false;
			overdue += ANSWER_TIME;
		}
		if (!target_pause(target, "the agent to answer", err))
			return false;
	}
}
