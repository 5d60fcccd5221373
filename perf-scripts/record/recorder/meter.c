#include "perf-scripts/record/recorder/meter.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/perfdata/format.h"

#include <fcntl.h>
#include <inttypes.h>

/* The target needs its disk more than we do. */
#define COURTESY_FLOOR (256 * MIB)
#define SYMBOL_FILES_ROOM (2 * MIB)

uint64_t meter_floor(const struct settings *settings, uint64_t free)
{
	return settings->min_free ? MIN(settings->min_free, INT64_MAX)
				  : MIN(free / 4, COURTESY_FLOOR);
}

bool meter_init(struct meter *meter, const struct settings *settings, const struct files *files,
		const struct sampling *sampling, struct error *err)
{
	uint64_t free = files_free_space(files->parent);
	/* perf empties its rings after it is told to stop. */
	uint64_t rings = sampling->ring_size * (uint64_t)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1);

	*meter = (struct meter){
		.files = files,
		.raw = -1,
		.has_z = settings->perf.compression || sampling->compresses,
		.has_pieces = settings->perf.several_files,
		.floor = meter_floor(settings, free) + rings + SYMBOL_FILES_ROOM,
		.shrink = sampling->stack_dump >= 8 * KIB ? 8 : 1,
		.free_at_start = free,
		.free_before = free,
	};
	if (free > meter->floor)
		return true;
	error_set(err,
		  "%s: the disk is nearly full: %" PRIu64 " MiB are free, and %" PRIu64
		  " must stay so",
		  files->names.resolved, free / MIB, meter->floor / MIB);
	return error_hint(err, "record elsewhere with -o");
}

void meter_start(struct meter *meter)
{
	struct stat raw;

	if (!meter->has_pieces)
		meter->raw = openat(meter->files->scratch, FILES_RAW_NAME,
				    O_RDONLY | O_NOFOLLOW | O_CLOEXEC);
	if (fstat(meter->raw, &raw) != 0 || !S_ISREG(raw.st_mode))
		close_pointee(&meter->raw);
	meter->began = monotonic_ns();
	progress_init(&meter->progress);
}

void meter_stop(struct meter *meter)
{
	progress_deinit(&meter->progress);
}

void meter_deinit(struct meter *meter)
{
	close_pointee(&meter->raw);
}

/* Judged by the disk rather than by one file: there may be several, and other writers. */
bool meter_has_room(struct meter *meter, struct error *err)
{
	uint64_t free = files_free_space(meter->files->parent);
	uint64_t written = meter->free_at_start - MIN(free, meter->free_at_start);
	uint64_t last_step = meter->free_before - MIN(free, meter->free_before);
	struct stat raw;

	meter->free_before = free;
	if (fstat(meter->raw, &raw) == 0)
		written = (uint64_t)raw.st_size;
	if (free > meter->floor + written / meter->shrink + 2 * last_step)
		return true;
	error_set(err,
		  "%s: stopped early, after %.1f s: the disk is nearly full (%" PRIu64 " MiB free)",
		  meter->files->names.resolved, (double)(monotonic_ns() - meter->began) / 1e9,
		  free / MIB);
	return error_hint(err, "record elsewhere with -o, or less with a lower -F%s",
			  meter->has_z ? "" : " or with -z");
}

static void count_samples(struct meter *meter, int fd, uint64_t size)
{
	struct perf_file_header header;
	struct perf_event_header record;

	if (!meter->counted_to && pread(fd, &header, sizeof(header), 0) == sizeof(header))
		meter->counted_to = header.data.offset;
	while (meter->counted_to && meter->counted_to + sizeof(record) <= size &&
	       pread(fd, &record, sizeof(record), (off_t)meter->counted_to) == sizeof(record) &&
	       record.size) {
		meter->samples += record.type == PERF_RECORD_SAMPLE;
		meter->compressed |=
			record.type == PERF_TOOL_COMPRESSED || record.type == PERF_TOOL_COMPRESSED2;
		meter->counted_to += record.size;
	}
}

bool meter_found_no_sample(struct meter *meter)
{
	struct perf_file_header header;

	if (pread(meter->raw, &header, sizeof(header), 0) != sizeof(header))
		return false;
	count_samples(meter, meter->raw, header.data.offset + header.data.size);
	return !meter->samples && !meter->compressed;
}

void meter_show(struct meter *meter)
{
	uint64_t now = monotonic_ns();
	char samples[40] = "";
	struct stat raw;

	if (!meter->progress.enabled || now < meter->progress.due)
		return;
	if (fstat(meter->raw, &raw) != 0) {
		progress_show(&meter->progress, "%" PRIu64 " s",
			      (now - meter->began) / NS_PER_SECOND);
		return;
	}
	count_samples(meter, meter->raw, (uint64_t)raw.st_size);
	if (!meter->compressed)
		snprintf(samples, sizeof(samples), "%" PRIu64 " samples, ", meter->samples);
	progress_show(&meter->progress, "%" PRIu64 " s, %s%.1f MiB",
		      (now - meter->began) / NS_PER_SECOND, samples,
		      (double)raw.st_size / (double)MIB);
}
