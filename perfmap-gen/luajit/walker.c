#include "perfmap-gen/luajit/walker.h"

#include "lib/base/clock.h"
#include "lib/proc/process.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>

#define PERF_EVENT_LINK "anon_inode:[perf_event]"
#define PERF_START_NS (5 * NS_PER_SECOND)
/* A busy tracepoint can fill the ring as fast as we empty it, and other work must get its turn. */
#define RECORDS_PER_DRAIN 16384U

__asm__(".pushsection .rodata\n"
	".balign 8\n"
	"walker_image: .incbin \"" WALKER_OBJECT
	"\"\n"
	"walker_image_end:\n"
	".popsection\n");
extern const char walker_image[] __attribute__((visibility("hidden")));
extern const char walker_image_end[] __attribute__((visibility("hidden")));

struct walker {
	struct bpf_object *object;
	struct ring_buffer *ring;
	walker_receiver *receive;
	void *context;
	unsigned int received; /* in this drain */
};

static int map_fd(const struct walker *walker, const char *name)
{
	return bpf_object__find_map_fd_by_name(walker->object, name);
}

static bool explain_load(struct error *err)
{
	if (errno == EPERM) {
		error_set(err, "not allowed to load a BPF program");
		return error_hint(err,
				  "run as root (perfmap-record --sudo), or with CAP_BPF and "
				  "CAP_PERFMON");
	}
	error_errno(err, "the kernel cannot run the BPF stack walker");
	return error_hint(err, "it needs Linux 5.17 or later, with /sys/kernel/btf/vmlinux");
}

static bool load(struct walker *walker, struct error *err)
{
	const size_t size = (uintptr_t)walker_image_end - (uintptr_t)walker_image;

	if (!getenv("PERFMAP_BPF_LOG"))
		libbpf_set_print(NULL);
	walker->object = bpf_object__open_mem(walker_image, size, NULL);
	return (walker->object && bpf_object__load(walker->object) == 0) || explain_load(err);
}

/* The walker numbers processes as we do, which must be as perf does. */
static bool set_namespace(const struct walker *walker, const struct process *perf,
			  struct error *err)
{
	const uint32_t zero = 0;
	struct walker_settings settings;
	struct stat status;

	if (!process_shares_namespace(perf, "pid")) {
		error_set(err, "%d: that perf is in another PID namespace", perf->pid);
		return error_hint(err, "run perfmap-luajit where perf runs");
	}
	if (stat("/proc/self/ns/pid", &status) != 0)
		return error_errno(err, "/proc/self/ns/pid");
	settings.pid_namespace = (uint32_t)status.st_ino;
	return bpf_map_update_elem(map_fd(walker, "settings"), &zero, &settings, BPF_ANY) == 0 ||
	       error_errno(err, "cannot set up the stack walker");
}

static bool is_whole(const struct walker_header *record, size_t size)
{
	const struct walker_stack *stack = (const struct walker_stack *)record;
	const size_t head = offsetof(struct walker_stack, entries);

	if (size >= sizeof(struct walker_function) && record->type == WALKER_FUNCTION)
		return true;
	return size >= head && record->type == WALKER_STACK && stack->count <= WALKER_MAX_ENTRIES &&
	       size - head >= stack->count * sizeof(*stack->entries);
}

static int on_record(void *context, void *record, size_t size)
{
	struct walker *walker = context;

	if (is_whole(record, size))
		walker->receive(walker->context, record);
	return ++walker->received < RECORDS_PER_DRAIN ? 0 : -EAGAIN;
}

/*
 * An event does not say what kind it is, but takes only the program of its kind. A tracepoint has
 * one list of programs for all of its events, so those after the first report that it is there.
 */
static bool give_program(const struct walker *walker, int event, bool *is_new)
{
	struct bpf_program *program;

	bpf_object__for_each_program(program, walker->object)
	{
		if (ioctl(event, PERF_EVENT_IOC_SET_BPF, bpf_program__fd(program)) == 0) {
			*is_new = true;
			return true;
		}
		if (errno != EINVAL)
			break;
	}
	return errno == EEXIST;
}

static bool is_perf_event(DIR *descriptors, const char *name)
{
	char link[sizeof(PERF_EVENT_LINK)];
	const ssize_t size = readlinkat(dirfd(descriptors), name, link, sizeof(link));

	return size > 0 && span_is((struct span){ link, (size_t)size }, PERF_EVENT_LINK);
}

/* perf maps its buffers once all of its events are open. A script may not have waited for that. */
static void wait_for_events(const struct process *perf)
{
	CLEANUP(text_deinit) struct text maps = { 0 };
	const uint64_t deadline = monotonic_ns() + PERF_START_NS;
	struct error ignored;

	while (process_read_file(perf, "maps", &maps, &ignored) && maps.size &&
	       !strstr(text_string(&maps), PERF_EVENT_LINK) && monotonic_ns() < deadline)
		sleep_ns(10 * NS_PER_MS);
}

static bool attach_to_events(const struct walker *walker, const struct process *perf,
			     struct error *err)
{
	const int folder = openat(perf->dir, "fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO_CLOSEDIR DIR *descriptors = folder < 0 ? NULL : fdopendir(folder);
	bool attached = false, found = false;
	const struct dirent *entry;
	uint64_t number;

	if (!descriptors)
		return error_errno(err, "%d: cannot list that perf's events", perf->pid);
	wait_for_events(perf);
	while ((entry = readdir(descriptors))) {
		AUTO_CLOSE int event = -1;

		if (!span_to_u64(span_of(entry->d_name), &number) ||
		    !is_perf_event(descriptors, entry->d_name))
			continue;
		found = true;
		event = (int)syscall(SYS_pidfd_getfd, perf->pidfd, (int)number, 0);
		if (event < 0 || !give_program(walker, event, &attached))
			return error_errno(err, "%d: cannot attach to that perf's events",
					   perf->pid);
	}
	if (found)
		return attached ||
		       error_set(err, "%d: that perf's events have a BPF program already",
				 perf->pid);
	error_set(err, "%d (%s): it has no perf events open", perf->pid, perf->name);
	return error_hint(err, "give the PID of a running perf record, or use perfmap-record");
}

static bool open_ring(struct walker *walker, struct error *err)
{
	walker->ring = ring_buffer__new(map_fd(walker, "records"), on_record, walker, NULL);
	return walker->ring || error_errno(err, "cannot map the stack walker's buffer");
}

struct walker *walker_attach(pid_t pid, walker_receiver *receive, void *context, struct error *err)
{
	CLEANUP(process_close) struct process perf = { 0 };
	struct walker *walker = calloc(1, sizeof(*walker));

	if (!walker) {
		error_nomem(err);
		return NULL;
	}
	walker->receive = receive;
	walker->context = context;
	if (process_open(&perf, pid, err) && load(walker, err) &&
	    set_namespace(walker, &perf, err) && open_ring(walker, err) &&
	    attach_to_events(walker, &perf, err))
		return walker;
	walker_free(walker);
	return NULL;
}

void walker_free(struct walker *walker)
{
	uint32_t pid;

	if (!walker)
		return;
	while (walker->ring && bpf_map_get_next_key(map_fd(walker, "layouts"), NULL, &pid) == 0)
		walker_forget_process(walker, (pid_t)pid);
	ring_buffer__free(walker->ring);
	bpf_object__close(walker->object);
	free(walker);
}

bool walker_set_process(struct walker *walker, pid_t pid, const struct model *model,
			struct error *err)
{
	const struct layout *layout = &model->layout;
	struct walker_layout copy = {
		.interpreter_start = layout->interpreter.start,
		.interpreter_end = layout->interpreter.start + layout->interpreter.size,
		.gc64 = layout->interpreter.gc64,
		.cframe_size = layout->interpreter.cframe_size,
		.cframe_locals = layout->interpreter.cframe_locals,
		.string_key = layout->string.key,
		.string_text = layout->string.text,
		.dispatch = layout->dispatch,
		.state = layout->state,
		.current_thread = layout->current_thread,
		.jit_base = layout->jit_base,
		.traces = layout->traces,
		.state_in_c = layout->state_in_c,
		.global_count = (uint32_t)MIN(model->vms.count, WALKER_MAX_GLOBALS),
	};

	for (uint32_t i = 0; i < copy.global_count; i++)
		copy.globals[i] = model->vms.items[i].at.global;
	return bpf_map_update_elem(map_fd(walker, "layouts"), &pid, &copy, BPF_ANY) == 0 ||
	       error_errno(err, "%d: no Lua stacks, since the walker takes at most %d processes",
			   pid, WALKER_MAX_PROCESSES);
}

void walker_forget_process(struct walker *walker, pid_t pid)
{
	bpf_map_delete_elem(map_fd(walker, "layouts"), &pid);
}

int walker_descriptor(const struct walker *walker)
{
	return ring_buffer__epoll_fd(walker->ring);
}

bool walker_drain(struct walker *walker)
{
	walker->received = 0;
	return ring_buffer__consume(walker->ring) == -EAGAIN;
}

uint64_t walker_drops(const struct walker *walker)
{
	const uint32_t zero = 0;
	uint64_t drops = 0;

	bpf_map_lookup_elem(map_fd(walker, "drops"), &zero, &drops);
	return drops;
}
