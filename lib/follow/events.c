#include "lib/follow/events.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/follow/bpf/protocol.h"

#include <bpf/bpf.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/un.h>

#define PERF_EVENT_LINK "anon_inode:[perf_event]"
#define BPF_MAP_LINK "anon_inode:bpf-map"
#define PERF_START_NS (5 * NS_PER_SECOND)
/* Followers that start together may find the events taken, and the winner not yet listening. */
#define JOIN_TRIES 10U
#define RETRY_NS (10 * NS_PER_MS)
#define KEEP_SAMPLE 1

static const struct {
	enum bpf_prog_type type;
	const char *array;
	const char *program;
} kinds[EVENT_KINDS] = {
	[EVENT_COUNTER] = { BPF_PROG_TYPE_PERF_EVENT, "on_counters", "on_counter" },
	[EVENT_TRACEPOINT] = { BPF_PROG_TYPE_TRACEPOINT, "on_tracepoints", "on_tracepoint" },
	[EVENT_PROBE] = { BPF_PROG_TYPE_KPROBE, "on_probes", "on_probe" },
};

const char *event_array_name(enum event_kind kind)
{
	return kinds[kind].array;
}

const char *event_program_name(enum event_kind kind)
{
	return kinds[kind].program;
}

bool explain_bpf_failure(struct error *err)
{
	if (errno == EPERM) {
		error_code(err, EPERM, "not allowed to load a BPF program");
		return error_hint(err,
				  "run as root (perfmap-record --sudo), or with CAP_BPF and "
				  "CAP_PERFMON");
	}
	error_errno(err, "the kernel cannot run the BPF stack walker");
	return error_hint(err, "it needs Linux 6.1 or later, with /sys/kernel/btf/vmlinux");
}

static void close_descriptors(struct events *events)
{
	vec_for_each(fd, &events->descriptors)
		close(*fd);
	vec_deinit(&events->descriptors);
}

/* Copies each of a process's descriptors that leads to `link`. Sets errno. */
static bool copy_descriptors(const struct process *process, const char *link, struct events *out)
{
	AUTO_CLOSEDIR DIR *folder = file_list_folder(process->dir, "fd");
	const struct dirent *entry;

	while (folder && (entry = readdir(folder))) {
		char found[32];
		const ssize_t size = readlinkat(dirfd(folder), entry->d_name, found, sizeof(found));
		uint64_t number;
		int copy;

		if (size <= 0 || !span_is((struct span){ found, (size_t)size }, link) ||
		    !span_to_u64(span_of(entry->d_name), &number))
			continue;
		if (!vec_reserve(&out->descriptors, out->descriptors.count + 1))
			return false;
		copy = (int)syscall(SYS_pidfd_getfd, process->pidfd, (int)number, 0);
		if (copy < 0)
			return false;
		out->descriptors.items[out->descriptors.count++] = copy;
	}
	return folder;
}

/* perf maps its buffers once all of its events are open. A script may not have waited for that. */
static bool copy_events(struct events *events, const struct process *perf, struct error *err)
{
	CLEANUP(text_deinit) struct text maps = { 0 };
	const uint64_t deadline = monotonic_ns() + PERF_START_NS;

	while (process_read_file(perf, "maps", &maps, err) && maps.size &&
	       !strstr(text_string(&maps), PERF_EVENT_LINK) && monotonic_ns() < deadline)
		sleep_ns(RETRY_NS);
	if (!copy_descriptors(perf, PERF_EVENT_LINK, events))
		return error_errno(err, "%d: cannot attach to that perf's events", perf->pid);
	if (events->descriptors.count)
		return true;
	error_set(err, "%d (%s): it has no perf events open", perf->pid, perf->name);
	return error_hint(err, "give the PID of a running perf record, or use perfmap-record");
}

/* for (slot = 0; slot < WALKER_SLOTS; slot++) bpf_tail_call(context, walkers, slot); return 1; */
static int load_dispatcher(enum event_kind kind, int walkers)
{
	const uint8_t move = BPF_ALU64 | BPF_MOV;
	struct bpf_insn code[WALKER_SLOTS * 5 + 3], *next = code;

	*next++ = (struct bpf_insn){ move | BPF_X, BPF_REG_6, BPF_REG_1, 0, 0 };
	for (uint32_t slot = 0; slot < WALKER_SLOTS; slot++) {
		*next++ = (struct bpf_insn){ move | BPF_X, BPF_REG_1, BPF_REG_6, 0, 0 };
		*next++ = (struct bpf_insn){ BPF_LD | BPF_DW, BPF_REG_2, BPF_PSEUDO_MAP_FD, 0,
					     walkers };
		*next++ = (struct bpf_insn){ 0 };
		*next++ = (struct bpf_insn){ move, BPF_REG_3, 0, 0, (int32_t)slot };
		*next++ = (struct bpf_insn){ BPF_JMP | BPF_CALL, 0, 0, 0, BPF_FUNC_tail_call };
	}
	*next++ = (struct bpf_insn){ move, BPF_REG_0, 0, 0, KEEP_SAMPLE };
	*next = (struct bpf_insn){ .code = BPF_JMP | BPF_EXIT };
	return bpf_prog_load(kinds[kind].type, "perfmap", "Dual MIT/GPL", code, ARRAY_SIZE(code),
			     NULL);
}

static bool has_walkers(const struct events *events)
{
	for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++) {
		if (events->walkers[kind] >= 0)
			return true;
	}
	return false;
}

/*
 * An event does not say what kind it is, but takes only a program of its kind. A tracepoint has one
 * list of programs for all of its events, so those after the first report that ours is there.
 */
static bool attach_dispatcher(struct events *events, enum event_kind kind, struct error *err)
{
	AUTO_CLOSE int walkers =
		bpf_map_create(BPF_MAP_TYPE_PROG_ARRAY, kinds[kind].array, sizeof(uint32_t),
			       sizeof(uint32_t), WALKER_SLOTS, NULL);
	AUTO_CLOSE int dispatcher = walkers < 0 ? -1 : load_dispatcher(kind, walkers);

	if (dispatcher < 0)
		return explain_bpf_failure(err);
	vec_for_each(event, &events->descriptors) {
		if (ioctl(*event, PERF_EVENT_IOC_SET_BPF, dispatcher) == 0) {
			if (walkers >= 0)
				events->walkers[kind] = take_fd(&walkers);
		} else if (errno == EEXIST && event == events->descriptors.items &&
			   !has_walkers(events)) {
			return error_code(err, EEXIST,
					  "that perf's events have a BPF program already");
		} else if (errno != EEXIST && errno != EINVAL) {
			return error_errno(err, "cannot attach to that perf's events");
		}
	}
	return true;
}

static bool attach_dispatchers(struct events *events, struct error *err)
{
	for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++) {
		if (!attach_dispatcher(events, kind, err) && !has_walkers(events))
			return false;
	}
	return has_walkers(events) || error_set(err, "that perf's events take no BPF program");
}

static struct sockaddr_un slot_address(const struct process *perf, uint32_t slot)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };

	snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1,
		 "perfmap-walker-%d-%" PRIu64 "-%" PRIu32, perf->pid, perf->start_ticks, slot);
	return address;
}

static bool take_slot(struct events *events, const struct process *perf, struct error *err)
{
	events->socket = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (events->socket < 0)
		return error_errno(err, "socket");
	for (; events->slot < WALKER_SLOTS; events->slot++) {
		const struct sockaddr_un address = slot_address(perf, events->slot);

		if (bind(events->socket, (const struct sockaddr *)&address, sizeof(address)) == 0)
			return true;
	}
	return error_errno(err, "%d: that perf has %u stack walkers already", perf->pid,
			   WALKER_SLOTS);
}

/* Anyone can take the name of an abstract socket, so only our own user is believed. */
static pid_t holder_of(const struct process *perf, uint32_t slot)
{
	AUTO_CLOSE int peer = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
	const struct sockaddr_un address = slot_address(perf, slot);
	struct ucred holder;
	socklen_t size = sizeof(holder);

	if (peer < 0 || connect(peer, (const struct sockaddr *)&address, sizeof(address)) != 0 ||
	    getsockopt(peer, SOL_SOCKET, SO_PEERCRED, &holder, &size) != 0)
		return 0;
	return holder.uid == geteuid() ? holder.pid : 0;
}

static void borrow_walkers(struct events *events, pid_t holder)
{
	CLEANUP(process_close) struct process follower = { 0 };
	CLEANUP(close_descriptors) struct events maps = { 0 };
	struct error ignored;

	if (!holder || !process_open(&follower, holder, &ignored))
		return;
	copy_descriptors(&follower, BPF_MAP_LINK, &maps);
	vec_for_each(map, &maps.descriptors) {
		struct bpf_map_info info = { 0 };
		uint32_t size = sizeof(info);

		bpf_obj_get_info_by_fd(*map, &info, &size);
		for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++) {
			if (events->walkers[kind] < 0 && strcmp(info.name, kinds[kind].array) == 0)
				events->walkers[kind] = fcntl(*map, F_DUPFD_CLOEXEC, 0);
		}
	}
}

static bool find_walkers(struct events *events, const struct process *perf, struct error *err)
{
	for (uint32_t slot = 0; slot < WALKER_SLOTS && !has_walkers(events); slot++)
		borrow_walkers(events, holder_of(perf, slot));
	return has_walkers(events) || attach_dispatchers(events, err);
}

/* Opens an event of our own on that event's tracepoint. Only one that has a program tells which. */
static void open_twins(int event, struct events *out)
{
	CLEANUP(globfree) glob_t found = { 0 };
	char name[NAME_MAX], pattern[PATH_MAX];
	__u32 size = sizeof(name), program, type;
	__u64 offset, address;

	if (bpf_task_fd_query(getpid(), event, 0, name, &size, &program, &type, &offset,
			      &address) ||
	    type != BPF_FD_TYPE_TRACEPOINT)
		return;
	snprintf(pattern, sizeof(pattern), "/sys/kernel/{,debug/}tracing/events/*/%s/id", name);
	glob(pattern, GLOB_BRACE, NULL, &found);
	for (size_t i = 0; i < found.gl_pathc; i++) {
		struct perf_event_attr attr = { .type = PERF_TYPE_TRACEPOINT,
						.size = sizeof(attr),
						.disabled = true };
		CLEANUP(text_deinit) struct text id = { 0 };
		AUTO_CLOSE int twin = -1;

		if (file_read_at(AT_FDCWD, found.gl_pathv[i], &id)) {
			attr.config = strtoull(text_string(&id), NULL, 10);
			twin = (int)syscall(SYS_perf_event_open, &attr, 0, -1, -1,
					    PERF_FLAG_FD_CLOEXEC);
		}
		if (twin >= 0 && vec_push(&out->descriptors, twin))
			take_fd(&twin);
	}
}

/*
 * From Linux 6.10 on, a new thread or child inherits an event's program, and takes it off the
 * tracepoint when it exits. So our walker moves to events that nothing inherits.
 */
static void move_to_twins(struct events *events)
{
	CLEANUP(close_descriptors) struct events twins = { .walkers = { -1, -1, -1 } };
	struct error ignored;

	vec_for_each(event, &events->descriptors)
		open_twins(*event, &twins);
	if (!twins.descriptors.count ||
	    !vec_reserve(&events->descriptors,
			 events->descriptors.count + twins.descriptors.count) ||
	    !attach_dispatcher(&twins, EVENT_TRACEPOINT, &ignored) || !has_walkers(&twins))
		return;
	close_pointee(&events->walkers[EVENT_TRACEPOINT]);
	events->walkers[EVENT_TRACEPOINT] = twins.walkers[EVENT_TRACEPOINT];
	while (twins.descriptors.count)
		events->descriptors.items[events->descriptors.count++] =
			twins.descriptors.items[--twins.descriptors.count];
}

bool events_join(struct events *events, const struct process *perf, struct error *err)
{
	*events = (struct events){ .walkers = { -1, -1, -1 }, .socket = -1 };
	if (!copy_events(events, perf, err) || !take_slot(events, perf, err))
		return false;
	for (uint32_t tries = 1; !find_walkers(events, perf, err); tries++) {
		if (err->code != EEXIST || tries == JOIN_TRIES)
			return err->code != EPERM && error_prefix(err, "%d", perf->pid);
		sleep_ns(RETRY_NS);
	}
	if (events->walkers[EVENT_TRACEPOINT] >= 0)
		move_to_twins(events);
	return listen(events->socket, SOMAXCONN) == 0 || error_errno(err, "listen");
}

void events_leave(struct events *events)
{
	for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++) {
		if (events->walkers[kind] >= 0)
			bpf_map_delete_elem(events->walkers[kind], &events->slot);
		close_pointee(&events->walkers[kind]);
	}
	close_pointee(&events->socket);
	close_descriptors(events);
}

/* The kernel compares the types first, and only then says that it cannot modify such an event. */
static bool is_software(int event)
{
	struct perf_event_attr attr = { .type = PERF_TYPE_SOFTWARE, .size = PERF_ATTR_SIZE_VER0 };

	return ioctl(event, PERF_EVENT_IOC_MODIFY_ATTRIBUTES, &attr) != 0 && errno == EOPNOTSUPP;
}

void events_enable(const struct events *events, bool enable)
{
	vec_for_each(event, &events->descriptors) {
		if (!is_software(*event))
			ioctl(*event, enable ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
	}
}
