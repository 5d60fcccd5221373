#include "lib/remote/registers.h"

#include "lib/base/clock.h"

#include <linux/perf_event.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#define PERIOD_NS (NS_PER_MS / 4)
#define PATIENCE_NS (200 * NS_PER_MS)

struct register_sample {
	struct perf_event_header header;
	uint64_t abi;
	uint64_t registers[];
};

/* The buffer is never emptied, so the kernel stops writing when it is full, and nothing wraps. */
static bool visit_samples(int event, registers_visitor *visit, void *context)
{
	const size_t page = (size_t)getpagesize();
	struct perf_event_mmap_page *ring =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, event, 0);
	const uint64_t deadline = monotonic_ns() + PATIENCE_NS;
	bool is_enough = false;

	if (ring == MAP_FAILED)
		return false;
	for (uint64_t at = 0; !is_enough && monotonic_ns() < deadline;) {
		const struct register_sample *sample = (const void *)((char *)ring + page + at);

		if (at >= __atomic_load_n(&ring->data_head, __ATOMIC_ACQUIRE)) {
			poll(&(struct pollfd){ event, POLLIN, 0 }, 1, 10);
			continue;
		}
		is_enough = sample->header.type == PERF_RECORD_SAMPLE && sample->abi &&
			    visit(context, sample->registers);
		at += sample->header.size;
	}
	munmap(ring, 2 * page);
	return is_enough;
}

static bool is_running(const struct process *process, pid_t tid)
{
	CLEANUP(text_deinit) struct text stat = { 0 };
	struct error ignored;
	char name[48];

	snprintf(name, sizeof(name), "task/%d/stat", tid);
	return process_read_file(process, name, &stat, &ignored) &&
	       span_is(process_stat_field(text_span(&stat), 3), "R");
}

bool sample_registers(const struct process *process, uint64_t mask, registers_visitor *visit,
		      void *context)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.config = PERF_COUNT_SW_TASK_CLOCK,
		.sample_period = PERIOD_NS,
		.sample_type = PERF_SAMPLE_REGS_USER,
		.sample_regs_user = mask,
		.exclude_kernel = true,
		.wakeup_events = 1,
	};
	AUTO_FREE struct pids threads = { 0 };
	struct error ignored;

	process_threads(process, &threads, &ignored);
	vec_for_each(tid, &threads) {
		AUTO_CLOSE int event = -1;

		if (is_running(process, *tid))
			event = (int)syscall(SYS_perf_event_open, &attr, *tid, -1, -1,
					     PERF_FLAG_FD_CLOEXEC);
		if (event >= 0 && visit_samples(event, visit, context))
			return true;
	}
	return false;
}
