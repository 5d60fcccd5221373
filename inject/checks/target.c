#include "inject/checks/target.h"

#include "inject/limits/cgroup.h"
#include "inject/limits/room.h"
#include "lib/base/file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <sys/mman.h>

#define POLL_INTERVAL NS_PER_MS
/* Twice what the agent maps at the least: its code, tables, stack and smallest queue. */
#define AGENT_FOOTPRINT (8 * MIB)
/*
 * libuv starts these on first use, and aborts if it cannot. With fewer PIDs left than this, our
 * thread makes no difference to that.
 */
#define LIBUV_POOL_THREADS 4
/* Yama's setting that not even root can get past. */
#define YAMA_NO_ATTACH 3

bool target_open(struct target *target, const struct request *request, pid_t pid, struct error *err)
{
	*target = (struct target){ .request = request,
				   .pid = pid,
				   .deadline = monotonic_ns() + request->timeout };
	return process_open(&target->process, pid, err);
}

void target_close(struct target *target)
{
	mappings_deinit(&target->mappings);
	recogniser_deinit(&target->recogniser);
	process_close(&target->process);
}

static bool report_exit(const struct target *target, struct error *err)
{
	return error_code(err, ESRCH, "%d: the process has exited", target->pid);
}

void target_blame_ending(struct target *target, struct error *err)
{
	struct error change;

	if (process_flags(&target->process) & PF_EXITING)
		report_exit(target, err);
	else if (target->mappings.count && !target_recognise(target, &change) &&
		 change.code == ESRCH)
		*err = change;
}

bool target_recognise(struct target *target, struct error *err)
{
	bool was_node = target->mappings.count > 0;
	unsigned int runtimes;
	bool known =
		mappings_read(&target->mappings, &target->process, err) &&
		recognise(&target->recogniser, &target->process, &target->mappings, &runtimes, err);

	if (known && (runtimes & RUNTIME_NODE))
		return true;
	if (!process_is_alive(&target->process) || (was_node && !target->mappings.count))
		return report_exit(target, err);
	if (!known)
		return false;
	if (was_node)
		return error_code(err, ESRCH, "%d: it has exited or become another program",
				  target->pid);
	error_set(err, "%d: not a Node.js process (%s maps no Node.js code)", target->pid,
		  target->process.name);
	if (runtimes & RUNTIME_LUAJIT)
		error_hint(err, "it runs LuaJIT: perfmap-luajit %d", target->pid);
	else if (runtimes)
		error_hint(err, "it runs %s, which the agent does not serve",
			   runtime_name(runtimes));
	return false;
}

uint64_t target_status_number(const struct target *target, pid_t tid, const char *key)
{
	CLEANUP(text_deinit) struct text status = { 0 };
	struct span value;
	uint64_t number;
	char path[48];

	snprintf(path, sizeof(path), "task/%d/status", tid);
	if (!file_read_at(target->process.dir, path, &status))
		return 0;
	value = process_status_field(text_span(&status), key);
	return span_to_u64(span_word(&value), &number) ? number : 0;
}

bool target_check_running(const struct target *target, struct error *err)
{
	CLEANUP(text_deinit) struct text status = { 0 };
	pid_t pid = target->pid;
	struct span tracer;

	if (!process_read_file(&target->process, "status", &status, err))
		return false;
	tracer = process_status_field(text_span(&status), "TracerPid");
	if (tracer.size && !span_is(tracer, "0")) {
		error_set(err, "%d: it is being traced by process %.*s", pid, SPAN_ARGS(tracer));
		return error_hint(err, "detach that debugger or tracer first");
	}
	if (span_starts(process_status_field(text_span(&status), "State"), "T")) {
		error_code(err, EBUSY, "%d: the process is stopped", pid);
		return error_hint(err, "if it may run again: kill -CONT %d", pid);
	}
	if (cgroup_is_frozen(target->process.dir)) {
		error_code(err, EBUSY, "%d: its cgroup is frozen", pid);
		return error_hint(err, "thaw it first, as with docker unpause or systemctl thaw");
	}
	return true;
}

bool target_check_room(const struct target *target, struct error *err)
{
	const struct room room = room_measure(target->process.dir);

	if (room_to_grow(&room) < AGENT_FOOTPRINT)
		error_set(err,
			  "%d: it has only %" PRIu64
			  " KiB of %s left, too little to load the agent",
			  target->pid, room_to_grow(&room) / KIB,
			  room.address_space < room_memory(&room) ? "address space" : "memory");
	else if (room.pids == LIBUV_POOL_THREADS)
		error_set(err,
			  "%d: its cgroup has only the PIDs left that Node's thread pool needs",
			  target->pid);
	else
		return true;
	return error_hint(
		err, "raise that limit, or only read the process: perfmap-record --via read -p %d",
		target->pid);
}

bool target_pause(const struct target *target, const char *what, struct error *err)
{
	if (!process_is_alive(&target->process))
		return report_exit(target, err);
	if (monotonic_ns() > target->deadline)
		return error_code(err, ETIMEDOUT, "%d: timed out waiting for %s", target->pid,
				  what);
	sleep_ns(POLL_INTERVAL);
	return true;
}

static bool cannot_list(const struct target *target, struct error *err)
{
	if (errno != EACCES && errno != EPERM)
		return process_is_alive(&target->process)
			       ? error_errno(err, "/proc/%d/fd", target->pid)
			       : report_exit(target, err);
	error_code(err, EACCES, "%d: not allowed to look into this process", target->pid);
	return error_hint(err, "run as root, or as its user (%u) if it never changed users",
			  target->process.uid);
}

bool target_each_descriptor(const struct target *target,
			    bool (*visit)(void *context, int fd, struct span link), void *context,
			    struct error *err)
{
	AUTO_CLOSE int fd = openat(target->process.dir, "fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO_CLOSEDIR DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	char link[PATH_MAX];

	if (!folder)
		return cannot_list(target, err);
	take_fd(&fd);
	for (const struct dirent *entry; (entry = readdir(folder));) {
		uint64_t number;
		ssize_t size;

		if (!span_to_u64(span_of(entry->d_name), &number))
			continue;
		size = readlinkat(dirfd(folder), entry->d_name, link, sizeof(link));
		if (size < 0 && errno == EACCES)
			return cannot_list(target, err);
		if (size > 0 && !visit(context, (int)number, (struct span){ link, (size_t)size }))
			break;
	}
	return true;
}

static int open_descriptor(const struct target *target, int number, struct stat *out)
{
	AUTO_CLOSE int fd = -1;
	char path[32];

	snprintf(path, sizeof(path), "fd/%d", number);
	fd = openat(target->process.dir, path, O_PATH | O_CLOEXEC);
	return fd >= 0 && fstat(fd, out) == 0 ? take_fd(&fd) : -1;
}

bool target_stat_descriptor(const struct target *target, int number, struct stat *out)
{
	AUTO_CLOSE int fd = open_descriptor(target, number, out);

	return fd >= 0;
}

/* The target can put any file behind a number, such as one that only we may write to. */
int target_open_memfd(const struct target *target, int number, size_t size)
{
	struct stat file;
	AUTO_CLOSE int found = open_descriptor(target, number, &file);
	AUTO_CLOSE int own = memfd_create("sample", MFD_CLOEXEC);
	struct stat sample;

	if (found < 0 || own < 0 || fstat(own, &sample) != 0)
		return -1;
	errno = EBADF;
	if (file.st_dev != sample.st_dev || file.st_nlink || (size_t)file.st_size != size)
		return -1;
	return file_reopen(found, O_RDWR);
}

bool target_explain_denial(const struct target *target, struct error *err)
{
	CLEANUP(text_deinit) struct text yama = { 0 };
	pid_t pid = target->pid;
	int cause = errno, scope = 0;

	if (!process_is_alive(&target->process))
		return report_exit(target, err);
	if (file_read_at(AT_FDCWD, "/proc/sys/kernel/yama/ptrace_scope", &yama) && yama.size)
		scope = yama.data[0] - '0';
	if (scope == YAMA_NO_ATTACH || (scope > 0 && geteuid() != 0))
		error_set(err, "%d: not allowed to attach (kernel.yama.ptrace_scope is %d)", pid,
			  scope);
	else
		error_set(err, "%d: not allowed to attach (ptrace: %s)", pid, strerror(cause));
	return error_hint(err, "%sgo through Node's inspector: perfmap-inject --via inspector %d",
			  scope == YAMA_NO_ATTACH ? ""
			  : geteuid() != 0	  ? "run as root, or "
						  : "run with CAP_SYS_PTRACE, or ",
			  pid);
}
