#include "inject/agent/sys/proc_self.h"

#include "inject/cpu.h"
#include "inject/limits/kernel_file.h"

#include <sys/stat.h>

static bool each_task_line(pid_t task, const char *file, bool (*take)(void *, struct span),
			   void *context)
{
	char path[64];

	snprintf(path, sizeof(path), "/proc/self/task/%d/%s", task, file);
	return kernel_file_lines(AT_FDCWD, path, take, context);
}

static bool take_status(void *context, struct span line)
{
	struct task_status *status = context;
	uint64_t id;

	if (span_skip(&line, "NSpid:"))
		while (span_to_u64(span_word(&line), &id))
			status->tid = (pid_t)id;
	else if (span_skip(&line, "State:"))
		status->running = span_is(span_word(&line), "R");
	else if (span_skip(&line, "SigPnd:"))
		span_to_hex(span_word(&line), &status->pending_signals);
	else if (span_skip(&line, "SigBlk:"))
		return !span_to_hex(span_word(&line), &status->blocked_signals);
	return true;
}

bool self_task_status(pid_t task, struct task_status *out)
{
	*out = (struct task_status){ .tid = task };
	return each_task_line(task, "status", take_status, out);
}

/*
 * The file starts "ID (NAME) STATE", where NAME may hold anything. A signal handler calls this,
 * perhaps on a small alternate stack, which has no room for kernel_file_lines().
 */
bool self_task_is_running(pid_t task)
{
	char text[64];
	const char *name_end;
	long size;
	int fd;

	snprintf(text, sizeof(text), "/proc/self/task/%d/stat", task);
	fd = sys_open(text, O_RDONLY);
	size = syscall(SYS_read, fd, text, sizeof(text));
	sys_close(fd);
	name_end = memrchr(text, ')', (size_t)MAX(size, 0));
	return name_end && span_starts(span_between(name_end, text + size), ") R");
}

/*
 * SA_RESTART restarts a read, but not from a socket that has a timeout, nor always from a file:
 * FUSE and CIFS can fail it with EINTR, which libuv hands to the application.
 */
static bool is_restartable_read(uint64_t number, uint64_t fd)
{
	struct stat file;

	return number == SYS_read && syscall(SYS_fstat, fd, &file) == 0 &&
	       !S_ISSOCK(file.st_mode) && !S_ISREG(file.st_mode);
}

/* "running", or "-1 ..." outside any call, or "NUMBER ARGUMENT... SP PC". */
static bool take_syscall(void *context, struct span line)
{
	enum task_wait *wait = context;
	uint64_t number, arguments[3] = { 0 };

	*wait = TASK_BUSY;
	if (!span_to_u64(span_word(&line), &number))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(arguments); i++)
		span_to_hex(span_word(&line), &arguments[i]);
	if (is_libuv_poll(number, arguments[2]))
		*wait = TASK_POLLING;
	else if (number != SYS_futex && !is_restartable_read(number, arguments[0]))
		*wait = TASK_SENSITIVE;
	return false;
}

/* The kernel function in which it sleeps, or "0". */
static bool take_wchan(void *context, struct span line)
{
	enum task_wait *wait = context;

	if (span_is(line, "ep_poll") || span_starts(line, "do_epoll_"))
		*wait = TASK_POLLING;
	else if (span_is(line, "0") || memmem(line.data, line.size, "futex", strlen("futex")))
		*wait = TASK_BUSY;
	else
		*wait = TASK_SENSITIVE;
	return false;
}

/* The kernel functions in which a read of a pipe, or the opening of a FIFO, sleeps. */
static bool take_pipe_wchan(void *context, struct span line)
{
	enum task_wait *wait = context;

	if (span_ends(line, "pipe_read") || span_is(line, "wait_for_partner") ||
	    span_is(line, "fifo_open"))
		*wait = TASK_BUSY;
	return false;
}

enum task_wait self_task_wait(pid_t task)
{
	enum task_wait wait = TASK_BUSY;

	/* A process that has changed its user may not read the first of these. */
	if (!each_task_line(task, "syscall", take_syscall, &wait))
		each_task_line(task, "wchan", take_wchan, &wait);
	if (wait == TASK_SENSITIVE)
		each_task_line(task, "wchan", take_pipe_wchan, &wait);
	return wait;
}

struct room self_room(void)
{
	int self = sys_open("/proc/self", O_PATH | O_DIRECTORY);
	struct room room = room_measure(self);

	if (self >= 0)
		sys_close(self);
	return room;
}

static bool take_offset(void *shift, struct span line)
{
	int64_t seconds, ns;

	if (span_is(span_word(&line), "monotonic") && span_to_i64(span_word(&line), &seconds) &&
	    span_to_i64(span_word(&line), &ns))
		*(int64_t *)shift = seconds * (int64_t)NS_PER_SECOND + ns;
	return true;
}

int64_t self_clock_shift(void)
{
	int64_t shift = 0;

	kernel_file_lines(AT_FDCWD, "/proc/self/timens_offsets", take_offset, &shift);
	return shift;
}
