#include "inject/route.h"

#include "inject/checks/seccomp.h"
#include "inject/control/protocol.h"
#include "inject/embedded.h"
#include "inject/ptrace/call.h"
#include "lib/base/file.h"

#include <fcntl.h>

/* The agent is loaded as /proc/self/fd/N, and finds the threads there too. */
static bool check_proc(const struct target *target, struct error *err)
{
	AUTO_CLOSE int self =
		process_open_path(&target->process, "/proc/self", O_PATH | O_NOFOLLOW);

	if (self >= 0 || errno != ENOENT)
		return true;
	error_set(err, "%d: it has no /proc, which the agent needs", target->pid);
	return error_hint(err, "mount one in its container or chroot");
}

/* Returns the agent's entry point, or 0 until its constructor has run. */
static uint64_t find_entry(const struct target *target)
{
	static const char *const names[] = { "memfd:" AGENT_NAME, AGENT_NAME "-" };
	uint64_t entry = 0;

	for (size_t i = 0; !entry && i < ARRAY_SIZE(names); i++) {
		uint64_t pointer = library_export(target, names[i], AGENT_ENTRY);

		if (!pointer || process_read_memory(&target->process, pointer, &entry,
						    sizeof(entry)) != sizeof(entry))
			entry = 0;
	}
	return entry;
}

static bool fill_memfd(const struct target *target, int number, struct error *err)
{
	AUTO_CLOSE int fd = target_open_memfd(target, number, 0);
	struct span image = embedded_agent();

	return (fd >= 0 && file_write_all(fd, image.data, image.size)) ||
	       error_errno(err, "%d: cannot write the agent into it", target->pid);
}

/*
 * The loader takes a path that it has seen before for the library that it got then. So we avoid the
 * usual spelling, which the application may use, and each version of the agent has its own.
 */
static bool load(struct caller *caller, struct target *target, struct error *err)
{
	char path[128];
	int fd;

	if (!call_memfd_create(caller, AGENT_NAME, &fd, err) || !fill_memfd(target, fd, err))
		return false;
	snprintf(path, sizeof(path), "/proc/self/fd/%.*s%d", 2 * AGENT_VERSION,
		 "./././././././././././././././././", fd);
	return call_dlopen(caller, path, fd, err) && target_recognise(target, err);
}

static bool call_entry(struct caller *caller, struct target *target, struct error *err)
{
	uint64_t entry = find_entry(target);

	if (!entry) {
		if (!load(caller, target, err))
			return false;
		entry = find_entry(target);
	}
	if (!entry)
		return error_set(err, "%d: its dlopen() refused the agent%s%s", target->pid,
				 caller->last_failure ? ": " : "",
				 caller->last_failure ? strerror(caller->last_failure) : "");
	if (!call_function(caller, entry, err))
		return false;
	errno = caller->last_failure;
	return (errno != EAGAIN && errno != ENOMEM) ||
	       error_errno(err, "%d: it cannot start a thread for the agent", target->pid);
}

bool wake_by_ptrace(struct target *target, struct error *err)
{
	CLEANUP(tracee_release) struct tracee tracee = { 0 };
	CLEANUP(caller_deinit) struct caller caller = { 0 };
	struct libc libc;

	if (!check_proc(target, err) || !tracee_seize_parked(&tracee, target, err))
		return false;
	if (seccomp_check(target, tracee.tid, err) && libc_find(&libc, target, err) &&
	    caller_init(&caller, &tracee, &libc, err) && call_entry(&caller, target, err))
		return true;
	/* Whatever went wrong may have been the thread's death. */
	return tracee_is_dead(&tracee) ? tracee_lost(&tracee, err) : false;
}
