#include "inject/agent/control_file.h"

#include "inject/agent/session.h"
#include "inject/agent/sys/descriptor.h"

#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>

/* An injector that takes longer than this to give its first orders has been killed. */
#define PATIENCE (3 * NS_PER_SECOND)

enum {
	OUR_END,
	THEIR_END
};
enum {
	JOURNAL,
	MAP,
	LOGS
};

static struct descriptor control, handover[2];
static struct report written;
static bool shared;

/* The injector takes a copy of one end with pidfd_getfd(), and sends the logs through it. */
static void open_handover(void)
{
	int ends[2];

	session.report.handover = -1;
	if (syscall(SYS_socketpair, AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0, ends) != 0)
		return;
	descriptor_adopt(&handover[OUR_END], ends[OUR_END]);
	descriptor_adopt(&handover[THEIR_END], ends[THEIR_END]);
	session.report.handover = ends[THEIR_END];
}

static void close_handover(void)
{
	descriptor_close(&handover[OUR_END]);
	descriptor_close(&handover[THEIR_END]);
}

bool control_open(void)
{
	uint64_t deadline = monotonic_ns() + PATIENCE;

	shared = false;
	if (!descriptor_adopt(&control, syscall(SYS_memfd_create, CONTROL_NAME, MFD_CLOEXEC)) ||
	    syscall(SYS_ftruncate, control.fd, sizeof(struct control)) != 0)
		return false;
	open_handover();
	session.report.state = AGENT_WAITING;
	control_write_report();
	while (control_read_orders() && !session.orders.serial && monotonic_ns() < deadline)
		sys_sleep(NS_PER_MS);
	return session.orders.serial != 0;
}

bool control_adopt(int fd)
{
	shared = true;
	return descriptor_adopt(&control, fd) && control_read_orders();
}

void control_close(void)
{
	close_handover();
	descriptor_close(&control);
	written = (struct report){ 0 };
}

static void close_logs(int logs[LOGS])
{
	for (size_t i = 0; i < LOGS; i++) {
		if (logs[i] >= 0)
			sys_close(logs[i]);
		logs[i] = -1;
	}
}

/* Replaces `logs` with those of the next message. */
static bool receive(int logs[LOGS])
{
	alignas(struct cmsghdr) char space[CMSG_SPACE(LOGS * sizeof(int))] = { 0 };
	struct msghdr message = { .msg_control = space, .msg_controllen = sizeof(space) };
	const struct cmsghdr *rights = (const struct cmsghdr *)space;

	if (!descriptor_check(&handover[OUR_END]) ||
	    syscall(SYS_recvmsg, handover[OUR_END].fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) <
		    0)
		return false;
	close_logs(logs);
	if (message.msg_controllen && rights->cmsg_type == SCM_RIGHTS)
		memcpy(logs, CMSG_DATA(rights), rights->cmsg_len - CMSG_LEN(0));
	/* The table had room for only one. */
	if (message.msg_flags & MSG_CTRUNC)
		close_logs(logs);
	return true;
}

/* /tmp is open to all, so it has to be the very file that the injector has checked. */
static int open_by_path(struct log_path *log)
{
	struct descriptor file = { 0 };

	log->path[sizeof(log->path) - 1] = '\0';
	if (!descriptor_adopt(&file,
			      sys_open(log->path, O_RDWR | O_APPEND | O_NOFOLLOW | O_NONBLOCK)))
		return -1;
	if (file.seen.st_dev == log->device && file.seen.st_ino == log->inode)
		return file.fd;
	descriptor_close(&file);
	errno = ESTALE;
	return -1;
}

bool control_take_logs(int *journal, int *map)
{
	int logs[LOGS] = { -1, -1 };

	/*
	 * An injector may have been killed between sending and giving orders: the last one counts.
	 */
	while (receive(logs))
		;
	close_handover();
	errno = EMFILE;
	if (session.orders.flags & ORDER_BY_PATH) {
		close_logs(logs);
		logs[MAP] = open_by_path(&session.orders.map);
		if (logs[MAP] >= 0 || !*session.orders.map.path)
			logs[JOURNAL] = open_by_path(&session.orders.journal);
	}
	if (logs[JOURNAL] < 0) {
		session_fail_errno(FAULT_OPEN);
		close_logs(logs);
	}
	*journal = logs[JOURNAL];
	*map = logs[MAP];
	return *journal >= 0;
}

static bool read_once(struct orders *orders)
{
	return syscall(SYS_pread64, control.fd, orders, sizeof(*orders),
		       offsetof(struct control, orders)) == (long)sizeof(*orders);
}

bool control_read_orders(void)
{
	struct orders first, second;

	if (!descriptor_check(&control) || !read_once(&first))
		return false;
	/* A read can overlap a write, so new orders count once they have been read twice. */
	if (first.serial != session.orders.serial && read_once(&second) &&
	    memcmp(&first, &second, sizeof(first)) == 0)
		session.orders = first;
	return true;
}

void control_write_report(void)
{
	if (shared || memcmp(&written, &session.report, sizeof(written)) == 0 ||
	    !descriptor_check(&control))
		return;
	written = session.report;
	syscall(SYS_pwrite64, control.fd, &written, sizeof(written),
		offsetof(struct control, report));
}
