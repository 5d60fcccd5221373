#include "inject/control/handover.h"

#include "inject/limits/room.h"

#include <stdalign.h>
#include <sys/socket.h>
#include <sys/syscall.h>

/* With less memory left than this, even a small heap is not listed in place. */
#define LOW_MEMORY (16 * MIB)

/* Copies the agent's socket. Returns -1 before Linux 5.6, and without the right to attach. */
static int take_socket(const struct target *target, int number)
{
	AUTO_CLOSE int fd = (int)syscall(SYS_pidfd_getfd, target->process.pidfd, number, 0);
	struct ucred peer;
	socklen_t size = sizeof(peer);

	/* A socket pair's peer is its maker. The logs must go to no other process. */
	if (fd < 0 || getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &size) != 0 ||
	    peer.pid != target->pid)
		return -1;
	return take_fd(&fd);
}

static bool send_logs(int socket, const struct logfiles *logs)
{
	const int fds[] = { logs->journal.fd, logs->map.fd };
	size_t size = logs->map.fd >= 0 ? sizeof(fds) : sizeof(fds[0]);
	alignas(struct cmsghdr) char space[CMSG_SPACE(sizeof(fds))] = { 0 };
	const struct msghdr message = { .msg_control = space, .msg_controllen = CMSG_SPACE(size) };
	struct cmsghdr *rights = CMSG_FIRSTHDR(&message);

	rights->cmsg_level = SOL_SOCKET;
	rights->cmsg_type = SCM_RIGHTS;
	rights->cmsg_len = CMSG_LEN(size);
	memcpy(CMSG_DATA(rights), fds, size);
	return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) == 0;
}

static struct log_path path_of(const struct logfile *log)
{
	struct log_path out = { 0 };
	struct stat file;

	if (log->fd < 0 || fstat(log->fd, &file) != 0)
		return out;
	snprintf(out.path, sizeof(out.path), "/tmp/%s", log->place.name);
	out.device = file.st_dev;
	out.inode = file.st_ino;
	return out;
}

static uint64_t choose_flags(struct target *target)
{
	const struct request *request = target->request;
	const struct room room = room_measure(target->process.dir);

	if (request->listing == LIST_IN_PLACE)
		target->reason_not_to_fork = "as asked";
	if (request->listing == LIST_WHERE_SAFE && !target->reason_not_to_fork)
		target->reason_not_to_fork = room_reason_not_to_fork(&room);
	return (target->reason_not_to_fork ? 0 : ORDER_MAY_FORK) |
	       (request->no_deopt ? 0 : ORDER_MAY_DEOPT) |
	       (room_memory(&room) < LOW_MEMORY ? ORDER_LOW_MEMORY : 0) |
	       (target->forbids_heap_reads ? ORDER_NO_HEAP_READS : 0);
}

bool handover(struct control *control, struct target *target, struct logfiles *logs,
	      struct error *err)
{
	AUTO_CLOSE int socket = take_socket(target, control->report.handover);
	struct orders *orders = &control->orders;

	logfiles_close(logs);
	if (!logfiles_open(logs, target, socket < 0, err))
		return false;
	if (socket >= 0 && !send_logs(socket, logs))
		return error_errno(err, "%d: cannot hand the logs to the agent", target->pid);
	orders->size_limit = logs->size_limit;
	orders->flags = choose_flags(target) | (socket < 0 ? ORDER_BY_PATH : 0);
	orders->journal = path_of(&logs->journal);
	orders->map = path_of(&logs->map);
	return true;
}
