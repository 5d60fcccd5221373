#include "lib/proc/process.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/uio.h>

static bool report_gone(pid_t pid, struct error *err)
{
	return error_code(err, ESRCH, "%d: no such process", pid);
}

static bool read_file(const struct process *process, int dir, const char *name, struct text *out,
		      struct error *err)
{
	if (file_read_at(dir, name, out))
		return true;
	error_errno(err, "%d: cannot read /proc/%d/%s", process->pid, process->pid, name);
	if (process->pidfd >= 0 && !process_is_alive(process))
		return error_code(err, ESRCH, "%d: the process has exited", process->pid);
	if (err->code == EACCES || err->code == EPERM)
		error_hint(err, "run as the process's user, or as root");
	return false;
}

bool process_read_file(const struct process *process, const char *name, struct text *out,
		       struct error *err)
{
	return read_file(process, process->dir, name, out, err);
}

static bool thread_has_exited(int dir)
{
	return faccessat(dir, "root", F_OK, 0) != 0 && errno == ENOENT;
}

/* -1 if the main thread's folder will do. /proc/TID has map_files, unlike /proc/PID/task/TID. */
static int open_stand_in(const struct process *process)
{
	AUTO_FREE struct pids threads = { 0 };
	struct error ignored;
	char path[32];

	if (!thread_has_exited(process->dir) || !process_threads(process, &threads, &ignored))
		return -1;
	vec_for_each(thread, &threads) {
		AUTO_CLOSE int dir = -1;

		snprintf(path, sizeof(path), "/proc/%d", *thread);
		dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
		/* The id may have gone to another process since it was listed. */
		snprintf(path, sizeof(path), "task/%d", *thread);
		if (dir >= 0 && faccessat(process->dir, path, F_OK, 0) == 0 &&
		    !thread_has_exited(dir))
			return take_fd(&dir);
	}
	return -1;
}

bool process_read_shared(const struct process *process, const char *name, struct text *out,
			 struct error *err)
{
	AUTO_CLOSE int dir = open_stand_in(process);

	return read_file(process, dir < 0 ? process->dir : dir, name, out, err);
}

int process_open_shared(const struct process *process, const char *name, int flags)
{
	AUTO_CLOSE int dir = open_stand_in(process);

	return openat(dir < 0 ? process->dir : dir, name, flags | O_CLOEXEC);
}

struct span process_status_field(struct span status, const char *key)
{
	while (status.size) {
		struct span line = span_cut(&status, '\n');

		if (span_skip(&line, key) && span_skip(&line, ":"))
			return span_trim(line);
	}
	return span_of("");
}

bool process_status_has_signal(struct span status, const char *set, int signal)
{
	uint64_t mask;

	return span_to_hex(process_status_field(status, set), &mask) && (mask >> (signal - 1) & 1);
}

struct span process_stat_field(struct span stat, unsigned int number)
{
	/* The second field is the name, which may hold anything. */
	const char *name_end = memrchr(stat.data, ')', stat.size);
	struct span field = span_of("");

	if (!name_end)
		return field;
	stat = span_between(name_end + 1, stat.data + stat.size);
	for (unsigned int i = 3; i <= number; i++)
		field = span_word(&stat);
	return field;
}

/* The number at `position` on a line of several, or the last if there are fewer. */
static uint32_t status_number(struct span status, const char *key, unsigned int position)
{
	struct span field = process_status_field(status, key);
	uint64_t value = 0;

	for (unsigned int i = 0; i <= position && field.size; i++)
		span_to_u64(span_word(&field), &value);
	return (uint32_t)value;
}

static bool read_identity(struct process *process, struct error *err)
{
	CLEANUP(text_deinit) struct text file = { 0 };
	struct span status, name;
	pid_t leader;

	if (!process_read_file(process, "status", &file, err))
		return false;
	status = text_span(&file);
	leader = (pid_t)status_number(status, "Tgid", 0);
	if (leader != process->pid) {
		error_set(err, "%d: this is a thread, not a process", process->pid);
		return error_hint(err, "its process is %d", leader);
	}
	process->inner_pid = (pid_t)status_number(status, "NSpid", UINT8_MAX);
	process->parent = (pid_t)status_number(status, "PPid", 0);
	process->uid = status_number(status, "Uid", 1);
	process->gid = status_number(status, "Gid", 1);
	name = process_status_field(status, "Name");
	snprintf(process->name, sizeof(process->name), "%.*s", SPAN_ARGS(name));
	if (!process_read_file(process, "stat", &file, err))
		return false;
	return span_to_u64(process_stat_field(text_span(&file), STAT_START_TIME),
			   &process->start_ticks) ||
	       report_gone(process->pid, err);
}

/* The folder is read while the pidfd is held and alive, so both are of one process. */
static bool hold(struct process *process, struct error *err)
{
	char path[32];
	int pidfd_errno;

	snprintf(path, sizeof(path), "/proc/%d", process->pid);
	process->pidfd = (int)syscall(SYS_pidfd_open, process->pid, 0);
	pidfd_errno = errno;
	process->dir = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (process->dir < 0)
		return errno == ENOENT ? report_gone(process->pid, err)
				       : error_errno(err, "%s", path);
	if (!read_identity(process, err))
		return err->code == ENOENT ? report_gone(process->pid, err) : false;
	errno = pidfd_errno;
	if (process->pidfd < 0)
		return error_errno(err, "%d: pidfd_open, which needs Linux 5.3", process->pid);
	return process_is_alive(process) ||
	       error_code(err, ESRCH, "%d: the process has exited", process->pid);
}

bool process_open(struct process *process, pid_t pid, struct error *err)
{
	*process = (struct process){ .pid = pid, .pidfd = -1, .dir = -1 };
	if (hold(process, err))
		return true;
	process_close(process);
	return false;
}

void process_close(struct process *process)
{
	if (!process->pid)
		return;
	close_pointee(&process->pidfd);
	close_pointee(&process->dir);
	process->pid = 0;
}

bool process_is_alive(const struct process *process)
{
	struct pollfd exited = { .fd = process->pidfd, .events = POLLIN };

	return TEMP_FAILURE_RETRY(poll(&exited, 1, 0)) == 0;
}

uint64_t process_flags(const struct process *process)
{
	CLEANUP(text_deinit) struct text stat = { 0 };
	uint64_t flags;

	if (file_read_at(process->dir, "stat", &stat) &&
	    span_to_u64(process_stat_field(text_span(&stat), STAT_FLAGS), &flags))
		return flags;
	return process_is_alive(process) ? 0 : PF_EXITING;
}

bool process_signal(const struct process *process, int signal)
{
	return syscall(SYS_pidfd_send_signal, process->pidfd, signal, NULL, 0) == 0;
}

static bool add_pid(struct pids *pids, struct span word)
{
	uint64_t pid;

	return !span_to_u64(word, &pid) || vec_push(pids, (pid_t)pid);
}

bool process_threads(const struct process *process, struct pids *out, struct error *err)
{
	AUTO_CLOSEDIR DIR *tasks = file_list_folder(process->dir, "task");
	const struct dirent *entry;

	if (!tasks)
		return process_is_alive(process)
			       ? error_errno(err, "%d: cannot list its threads", process->pid)
			       : report_gone(process->pid, err);
	while ((entry = readdir(tasks)))
		if (!add_pid(out, span_of(entry->d_name)))
			return error_nomem(err);
	return true;
}

bool process_children(const struct process *process, struct pids *out, struct error *err)
{
	CLEANUP(text_deinit) struct text list = { 0 };
	AUTO_FREE struct pids threads = { 0 };
	char name[48];

	if (!process_threads(process, &threads, err))
		return false;
	vec_for_each(thread, &threads) {
		snprintf(name, sizeof(name), "task/%d/children", *thread);
		/* The thread may have ended since it was listed. */
		if (!file_read_at(process->dir, name, &list))
			continue;
		for (struct span rest = text_span(&list); rest.size;)
			if (!add_pid(out, span_word(&rest)))
				return error_nomem(err);
	}
	return true;
}

bool process_shares_namespace(const struct process *process, const char *kind)
{
	struct stat ours, theirs;
	char path[48];

	snprintf(path, sizeof(path), "/proc/self/ns/%s", kind);
	return stat(path, &ours) != 0 ||
	       fstatat(process->dir, path + strlen("/proc/self/"), &theirs, 0) != 0 ||
	       file_is_same(&ours, &theirs);
}

bool process_is_newer_than(const struct process *process, int fd)
{
	time_t started = (time_t)(process->start_ticks / (uint64_t)sysconf(_SC_CLK_TCK));
	struct timespec wall, up;
	struct stat file;

	clock_gettime(CLOCK_REALTIME, &wall);
	clock_gettime(CLOCK_BOOTTIME, &up);
	/* Two seconds cover the rounding of all three. */
	return fstat(fd, &file) == 0 && file.st_mtime + 2 < wall.tv_sec - up.tv_sec + started;
}

int64_t process_clock_offset(const struct process *process)
{
	CLEANUP(text_deinit) struct text file = { 0 };
	int64_t seconds, nanoseconds;
	struct span rest;

	if (!file_read_at(process->dir, "timens_offsets", &file))
		return 0;
	/* The monotonic clock's line comes first: "monotonic SECONDS NANOSECONDS". */
	rest = text_span(&file);
	rest = span_cut(&rest, '\n');
	span_word(&rest);
	if (!span_to_i64(span_word(&rest), &seconds) ||
	    !span_to_i64(span_word(&rest), &nanoseconds))
		return 0;
	return seconds * (int64_t)NS_PER_SECOND + nanoseconds;
}

/* Without openat2(), the only safe links are none. */
static int open_without_links(int root, const char *path, int flags)
{
	AUTO_FREE char *copy = strdup(path);
	AUTO_CLOSE int at = copy ? fcntl(root, F_DUPFD_CLOEXEC, 0) : -1;
	char *state = NULL, *step = copy ? strtok_r(copy, "/", &state) : NULL;

	while (at >= 0 && step) {
		char *next = strtok_r(NULL, "/", &state);
		AUTO_CLOSE int parent = take_fd(&at);

		errno = EXDEV;
		if (strcmp(step, "..") != 0)
			at = openat(parent, step,
				    (next ? O_PATH | O_DIRECTORY : flags) | O_NOFOLLOW | O_CLOEXEC);
		step = next;
	}
	return take_fd(&at);
}

int open_in_root(int root, const char *path, int flags)
{
	struct open_how how = {
		.flags = (uint64_t)(flags | O_CLOEXEC),
		.resolve = RESOLVE_IN_ROOT | RESOLVE_NO_MAGICLINKS,
	};
	int fd = (int)syscall(SYS_openat2, root, path, &how, sizeof(how));

	/* Older kernels lack the call, older container runtimes deny it, and a rename can upset it.
	 */
	if (fd < 0 && (errno == ENOSYS || errno == EPERM || errno == EAGAIN))
		return open_without_links(root, path, flags);
	return fd;
}

int process_open_path(const struct process *process, const char *path, int flags)
{
	AUTO_CLOSE int root = process_open_shared(process, "root", O_PATH | O_DIRECTORY);

	return root < 0 ? -1 : open_in_root(root, path, flags);
}

size_t process_read_memory(const struct process *process, uint64_t address, void *out, size_t size)
{
	struct iovec ours = { out, size }, theirs = { (void *)(uintptr_t)address, size };
	ssize_t got = process_vm_readv(process->pid, &ours, 1, &theirs, 1, 0);

	if (got >= 0 && (size_t)got < size)
		errno = EFAULT;
	return got < 0 ? 0 : (size_t)got;
}

bool read_boot_id(char id[BOOT_ID_SIZE], struct error *err)
{
	static const char path[] = "/proc/sys/kernel/random/boot_id";
	CLEANUP(text_deinit) struct text file = { 0 };
	struct span line;

	if (!file_read_at(AT_FDCWD, path, &file))
		return error_errno(err, "%s", path);
	line = text_span(&file);
	line = span_cut(&line, '\n');
	snprintf(id, BOOT_ID_SIZE, "%.*s", SPAN_ARGS(line));
	return true;
}
