#include "perf-scripts/record/perf/defaults.h"

#include "perf-scripts/record/programs/rights.h"
#include "perf-scripts/record/runtimes/routes.h"

#include <inttypes.h>
#include <linux/capability.h>
#include <linux/perf_event.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/xattr.h>

/* Just off round numbers, so that sampling does not beat with a program's timers. */
#define ATTACH_HZ 99
#define LAUNCH_HZ 999
/* A stall of 300 ms still gets five samples, one more than it takes to find it. */
#define WINDOWS_HZ 17

#define PERF_STACK_DUMP (8 * KIB)

#define PERF_RING_SIZE (512 * KIB)
#define LARGEST_RING (32 * MIB)
#define ALL_RINGS (256 * MIB)

static unsigned int default_rate(const struct settings *settings)
{
	if (settings->windows.length)
		return WINDOWS_HZ;
	return settings_launch(settings) && !settings->perf.whole_machine ? LAUNCH_HZ : ATTACH_HZ;
}

/* "sched:sched_switch", as against "cycles:ppu", where modifiers follow the colon. */
static bool is_tracepoint(struct span event)
{
	span_cut(&event, ':');
	for (size_t i = 0; i < event.size; i++)
		if (!strchr("ukhIGHpPSDWeb}", event.data[i]))
			return true;
	return false;
}

/* Events of which every one is recorded. A rate would make perf keep only some. */
static bool records_every_event(const struct settings *settings)
{
	vec_for_each(list, &settings->perf.events)
		for (struct span rest = span_of(*list); rest.size;)
			if (is_tracepoint(span_cut(&rest, ',')))
				return true;
	return settings->off_cpu || settings->alloc;
}

uint32_t sampling_stack_dump(const char *call_graph)
{
	struct span mode = span_of(call_graph);
	uint64_t size;

	if (!span_is(span_cut(&mode, ','), "dwarf"))
		return 0;
	return span_to_u64(mode, &size) && size <= UINT16_MAX ? (uint32_t)size : PERF_STACK_DUMP;
}

static uint64_t lockable_memory(void)
{
	struct rlimit limit;

	if (has_capability(CAP_IPC_LOCK))
		return UINT64_MAX;
	return getrlimit(RLIMIT_MEMLOCK, &limit) == 0 ? limit.rlim_cur : 0;
}

/* perf's own ring holds 16 of our samples. Aim at half a second's: perf may wait for a CPU. */
static uint64_t choose_ring(const struct settings *settings, uint32_t stack_dump,
			    uint64_t free_space)
{
	uint64_t cpus = (uint64_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1), ring = PERF_RING_SIZE;
	uint64_t lockable = lockable_memory(), rate = default_rate(settings);
	uint64_t most = MIN(MIN(lockable, ALL_RINGS), free_space / 8) / cpus;

	if (settings->perf.frequency && !span_to_u64(span_of(settings->perf.frequency), &rate))
		rate = UINT16_MAX;
	if (settings->perf.period || records_every_event(settings))
		rate = UINT16_MAX;
	while (ring * 2 <= MIN(most, LARGEST_RING) && ring < MIN(rate, UINT16_MAX) * stack_dump / 2)
		ring *= 2;
	return ring;
}

bool sampling_is_allowed(pid_t pid, bool kernel)
{
	struct perf_event_attr event = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(event),
		.config = PERF_COUNT_SW_CPU_CLOCK,
		.disabled = 1,
		.exclude_kernel = !kernel,
	};
	AUTO_CLOSE int fd =
		(int)syscall(SYS_perf_event_open, &event, pid, -1, -1, PERF_FLAG_FD_CLOEXEC);

	return fd >= 0;
}

/* perf's own manual advises giving its file CAP_PERFMON. A dry run has not been raised. */
static bool perf_may_sample_kernel(const struct settings *settings)
{
	return sampling_is_allowed(0, true) || (settings->sudo && settings->dry_run) ||
	       getxattr(settings->perf_program, "security.capability", NULL, 0) > 0;
}

struct sampling sampling_choose(const struct settings *settings, const struct targets *targets,
				uint64_t free_space)
{
	struct sampling sampling = {
		.stack_dump = settings->perf.call_graph
				      ? sampling_stack_dump(settings->perf.call_graph)
				      : routes_stack_dump(settings, targets),
		.compresses = settings->windows.length && !settings->perf.compression,
		.kernel = perf_may_sample_kernel(settings),
		.tracepoints =
			access("/sys/kernel/tracing/events/sched/sched_switch/id", R_OK) == 0 ||
			access("/sys/kernel/debug/tracing/events/sched/sched_switch/id", R_OK) == 0,
	};

	sampling.ring_size = choose_ring(settings, sampling.stack_dump, free_space);
	return sampling;
}

bool sampling_shrink_ring(struct sampling *sampling)
{
	if (sampling->ring_size <= PERF_RING_SIZE)
		return false;
	sampling->ring_size = MAX(sampling->ring_size / 4, PERF_RING_SIZE);
	return true;
}

/* Beside a tracepoint, -F would thin that too, so each clock is given its rate by itself. */
static void add_events_with_rates(struct words *out, const char *list, unsigned int rate)
{
	CLEANUP(text_deinit) struct text events = { 0 };

	for (struct span rest = span_of(list); rest.size;) {
		struct span event = span_cut(&rest, ','), modifiers = event;
		struct span name = span_cut(&modifiers, ':');

		if (span_is(name, "cpu-clock") || span_is(name, "task-clock") ||
		    span_is(name, "cycles"))
			text_printf(&events, "%.*s/freq=%u,name=%.*s/%.*s", SPAN_ARGS(name), rate,
				    SPAN_ARGS(name), SPAN_ARGS(modifiers));
		else
			text_add(&events, event);
		text_add(&events, span_of(rest.size ? "," : ""));
	}
	words_add(out, text_string(&events));
	out->failed |= events.failed;
}

static void add_event(struct words *out, const char *event)
{
	words_add(out, "-e");
	words_add(out, event);
}

static void add_events(struct words *out, const struct settings *settings,
		       const struct sampling *sampling)
{
	const struct perf_choices *chosen = &settings->perf;
	bool has_rate = chosen->frequency || chosen->period, every = records_every_event(settings);

	if (!has_rate && !every) {
		words_add(out, "-F");
		words_addf(out, "%u", default_rate(settings));
	}
	/* A timer needs no hardware counter, and has no skid between address and registers. */
	if (sampling->events)
		words_add_all(out, sampling->events);
	else if (!chosen->events.count && !settings->off_cpu)
		add_event(out, "cpu-clock");
	for (size_t i = 0; i < chosen->words.count; i++) {
		if (i && every && !has_rate && strcmp(chosen->words.items[i - 1], "-e") == 0)
			add_events_with_rates(out, chosen->words.items[i], default_rate(settings));
		else
			words_add(out, chosen->words.items[i]);
	}
	if (!settings->off_cpu)
		return;
	words_add(out, "--switch-events");
	if (sampling->tracepoints && !has_rate)
		add_event(out, "sched:sched_switch");
	else
		add_event(out, "context-switches/period=1,name=context-switches/");
}

/* With a stack dump perf samples all registers. Without one, only those that it is told. */
static void add_registers(struct words *out)
{
	CLEANUP(text_deinit) struct text list = { 0 };

	for (size_t i = 0; runtimes[i]; i++)
		if (runtimes[i]->registers)
			text_printf(&list, "%s%s", list.size ? "," : "", runtimes[i]->registers);
	words_addf(out, "--user-regs=%s", text_string(&list));
}

void sampling_add_options(struct words *out, const struct settings *settings,
			  const struct sampling *sampling)
{
	const struct perf_choices *chosen = &settings->perf;

	words_add(out, settings->perf_program);
	words_add(out, "record");
	if (!chosen->clock) {
		words_add(out, "-k");
		words_add(out, "mono");
	}
	/* With one ring a thread, perf thinks that samples can do without a time. */
	if (chosen->per_thread)
		words_add(out, "--timestamp");
	if (!chosen->call_graph) {
		words_add(out, "--call-graph");
		words_addf(out, "dwarf,%" PRIu32, sampling->stack_dump);
	}
	/* perf falls back to user code by itself, but newer kernels also refuse kernel chains. */
	if (!sampling->kernel)
		words_add(out, "--user-callchains");
	if (!sampling->stack_dump && !chosen->registers)
		add_registers(out);
	if (sampling->compresses)
		words_add(out, "-z");
	if (!chosen->ring && sampling->ring_size > PERF_RING_SIZE) {
		words_add(out, "-m");
		words_addf(out, "%" PRIu64 "M", sampling->ring_size / MIB);
	}
	/* Its thread for BPF events delays perf's exit by up to a second. */
	words_add(out, "--no-bpf-event");
	add_events(out, settings, sampling);
}
