#include "lib/symbolize/clock.h"

#include "lib/base/clock.h"
#include "lib/perfdata/features.h"
#include "lib/proc/process.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/utsname.h>

/* Only an event can read perf's default clock. Mapping this one's buffer makes it write a record.
 */
static bool read_perf_clock(uint64_t *now)
{
	struct perf_event_attr attr = {
		.type = PERF_TYPE_SOFTWARE,
		.size = PERF_ATTR_SIZE_VER5,
		.config = PERF_COUNT_SW_DUMMY,
		.sample_type = PERF_SAMPLE_TIME,
		.exclude_kernel = 1,
		.exclude_hv = 1,
		.mmap_data = 1,
		.sample_id_all = 1,
	};
	AUTO_CLOSE int fd =
		(int)syscall(SYS_perf_event_open, &attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	size_t page = (size_t)sysconf(_SC_PAGESIZE);
	struct perf_event_mmap_page *buffer =
		mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
	uint64_t written;

	if (buffer == MAP_FAILED)
		return false;
	written = __atomic_load_n(&buffer->data_head, __ATOMIC_ACQUIRE);
	if (written >= sizeof(*now) && written <= page)
		memcpy(now, (const char *)buffer + page + written - sizeof(*now), sizeof(*now));
	munmap(buffer, 2 * page);
	return written >= sizeof(*now) && written <= page;
}

static bool read_clock(const struct perf_event_attr *attr, uint64_t *now)
{
	struct timespec time;

	if (!attr->use_clockid)
		return read_perf_clock(now);
	if (clock_gettime(attr->clockid, &time) != 0)
		return false;
	*now = (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
	return true;
}

/* A recording that lost its features is given the benefit of the doubt. */
static bool is_from_this_kernel(const struct perf_meta *meta)
{
	const char *release = perf_feature_string(meta, PERF_FEATURE_OS_RELEASE);
	const char *host = perf_feature_string(meta, PERF_FEATURE_HOSTNAME);
	struct utsname ours;

	return uname(&ours) == 0 && (!release || strcmp(release, ours.release) == 0) &&
	       (!host || strcmp(host, ours.nodename) == 0);
}

/* perf's clocks know no time namespace, but the one that we read does. */
static int64_t our_clock_offset(void)
{
	CLEANUP(process_close) struct process self = { 0 };
	struct error ignored;

	return process_open(&self, getpid(), &ignored) ? process_clock_offset(&self) : 0;
}

static struct recording_clock compare_clocks(const struct perf_meta *meta, uint64_t last_time)
{
	const struct perf_event_attr *attr = &meta->events.items[0]->attr;
	uint64_t now, monotonic;

	if (!(attr->sample_type & PERF_SAMPLE_TIME))
		return (struct recording_clock){ .fit = CLOCK_FIT_UNKNOWN };
	if (attr->use_clockid && attr->clockid == CLOCK_MONOTONIC)
		return (struct recording_clock){ .fit = CLOCK_FIT_EXACT };
	if (!is_from_this_kernel(meta) || !read_clock(attr, &now) || now < last_time)
		return (struct recording_clock){ .fit = CLOCK_FIT_UNKNOWN };
	monotonic = monotonic_ns() - (uint64_t)our_clock_offset();
	return (struct recording_clock){ .fit = CLOCK_FIT_MEASURED,
					 .ahead = (int64_t)(now - monotonic) };
}

struct recording_clock clock_of_recording(const struct perf_meta *meta, uint64_t last_time)
{
	struct recording_clock clock = compare_clocks(meta, last_time);
	uint64_t wall, time;

	/* The last bit keeps a recording on the wall clock itself from reading as unknown. */
	if (perf_feature_clock_pair(meta, &wall, &time))
		clock.wall_ahead = (wall - time) | 1;
	return clock;
}

bool clock_wall_time(const struct perf_meta *meta, uint64_t time, time_t *out)
{
	uint64_t wall, clock;

	if (!time || !perf_feature_clock_pair(meta, &wall, &clock))
		return false;
	*out = (time_t)((wall + time - clock) / NS_PER_SECOND);
	return true;
}
