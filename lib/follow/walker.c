#include "lib/follow/walker.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <sys/stat.h>

/* A busy tracepoint can fill the ring as fast as we empty it, and other work must get its turn. */
#define RECORDS_PER_DRAIN 16384U
/* libbpf asks for the verifier's log only after a refusal. It has a line for each step taken. */
#define VERIFIER_LOG_BYTES (16 * MIB - 1)

struct walker {
	struct events events;
	struct bpf_object *object;
	struct ring_buffer *ring;
	walker_receiver *receive;
	void *context;
	unsigned int received; /* in this drain */
};

int walker_map(const struct walker *walker, const char *name)
{
	return bpf_object__find_map_fd_by_name(walker->object, name);
}

/* The reason is the last line but for the statistics. Before Linux 6.4 a long log loses its end. */
static struct span reason_in(struct span log)
{
	struct span reason = span_of("");

	while (log.size) {
		const struct span line = span_cut(&log, '\n');

		if (line.size && !span_starts(line, "processed "))
			reason = line;
	}
	return reason;
}

static bool explain_load(const char *log, struct error *err)
{
	/* bpf_loop() is the newest helper that a walker needs. */
	if (errno == EPERM || !log[0] ||
	    libbpf_probe_bpf_helper(BPF_PROG_TYPE_KPROBE, BPF_FUNC_loop, NULL) == 0)
		return explain_bpf_failure(err);
	error_set(err, "the kernel's BPF verifier refused the stack walker: %.*s",
		  SPAN_ARGS(reason_in(span_of(log))));
	return error_hint(err,
			  "this is a fault of perfmap: please report it, with uname -r and what "
			  "PERFMAP_BPF_LOG=1 prints");
}

/* The verifier takes long, so it sees only the programs for the kinds of event that perf has. */
static bool choose_programs(const struct walker *walker)
{
	for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++) {
		const int shared = walker->events.walkers[kind];
		struct bpf_map *array =
			bpf_object__find_map_by_name(walker->object, event_array_name(kind));

		bpf_program__set_autoload(
			bpf_object__find_program_by_name(walker->object, event_program_name(kind)),
			shared >= 0);
		if (shared >= 0 ? bpf_map__reuse_fd(array, shared)
				: bpf_map__set_autocreate(array, false))
			return false;
	}
	return true;
}

static bool load(struct walker *walker, struct span image, struct error *err)
{
	AUTO_FREE char *log = calloc(1, VERIFIER_LOG_BYTES + 1);
	const struct bpf_object_open_opts options = { .sz = sizeof(options),
						      .kernel_log_buf = log,
						      .kernel_log_size = VERIFIER_LOG_BYTES };
	const bool is_verbose = getenv("PERFMAP_BPF_LOG");

	if (!log)
		return error_nomem(err);
	if (!is_verbose)
		libbpf_set_print(NULL);
	walker->object = bpf_object__open_mem(image.data, image.size, &options);
	if (walker->object && choose_programs(walker) && bpf_object__load(walker->object) == 0)
		return true;
	explain_load(log, err);
	if (is_verbose)
		fputs(log, stderr);
	return false;
}

/* The walker numbers processes as we do, which must be as perf does. */
static bool check_namespace(const struct process *perf, struct error *err)
{
	if (process_shares_namespace(perf, "pid"))
		return true;
	error_set(err, "%d: that perf is in another PID namespace", perf->pid);
	return error_hint(err, "run %s where perf runs", program_invocation_short_name);
}

static int on_record(void *context, void *record, size_t size)
{
	struct walker *walker = context;

	if (size >= sizeof(struct walker_header))
		walker->receive(walker->context, record, size);
	return ++walker->received < RECORDS_PER_DRAIN ? 0 : -EAGAIN;
}

static bool start(struct walker *walker)
{
	struct walker_settings settings = { .slot = walker->events.slot };
	const uint32_t zero = 0;
	struct stat namespace;

	walker->ring = ring_buffer__new(walker_map(walker, "records"), on_record, walker, NULL);
	if (!walker->ring || stat("/proc/self/ns/pid", &namespace) != 0)
		return false;
	settings.pid_namespace = (uint32_t) namespace.st_ino;
	if (bpf_map_update_elem(walker_map(walker, "settings"), &zero, &settings, BPF_ANY) != 0)
		return false;
	for (enum event_kind kind = 0; kind < EVENT_KINDS; kind++) {
		const int shared = walker->events.walkers[kind];
		const int program = bpf_program__fd(
			bpf_object__find_program_by_name(walker->object, event_program_name(kind)));

		if (shared >= 0 && bpf_map_update_elem(shared, &settings.slot, &program, BPF_ANY))
			return false;
	}
	return true;
}

struct walker *walker_attach(pid_t pid, struct span image, walker_receiver *receive, void *context,
			     struct error *err)
{
	CLEANUP(process_close) struct process perf = { 0 };
	struct walker *walker;

	if (!process_open(&perf, pid, err) || !check_namespace(&perf, err))
		return NULL;
	walker = calloc(1, sizeof(*walker));
	if (!walker) {
		error_nomem(err);
		return NULL;
	}
	walker->receive = receive;
	walker->context = context;
	if (events_join(&walker->events, &perf, err) && load(walker, image, err) &&
	    (start(walker) || error_errno(err, "cannot start the stack walker")))
		return walker;
	walker_free(walker);
	return NULL;
}

void walker_free(struct walker *walker)
{
	if (!walker)
		return;
	events_leave(&walker->events);
	ring_buffer__free(walker->ring);
	bpf_object__close(walker->object);
	free(walker);
}

const struct events *walker_events(const struct walker *walker)
{
	return &walker->events;
}

bool walker_set_process(struct walker *walker, pid_t pid, const void *layout, struct error *err)
{
	return bpf_map_update_elem(walker_map(walker, "layouts"), &pid, layout, BPF_ANY) == 0 ||
	       error_errno(err, "%d: no stacks, since the walker takes at most %d processes", pid,
			   WALKER_MAX_PROCESSES);
}

void walker_forget_process(struct walker *walker, pid_t pid)
{
	bpf_map_delete_elem(walker_map(walker, "layouts"), &pid);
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

	bpf_map_lookup_elem(walker_map(walker, "drops"), &zero, &drops);
	return drops;
}
