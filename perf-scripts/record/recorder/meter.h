/* Watches the recording grow: for the person who waits, and for the disk. */
#ifndef PERFMAP_RECORD_METER_H
#define PERFMAP_RECORD_METER_H

#include "lib/cli/message.h"
#include "perf-scripts/record/output/files.h"
#include "perf-scripts/record/perf/defaults.h"

struct meter {
	const struct files *files;
	int raw;	/* perf's output, wherever it is moved; -1 if it is a folder or in pieces */
	uint64_t floor; /* free space to leave, besides what resolving will take */
	unsigned int shrink; /* resolving makes the recording at least this many times smaller */
	uint64_t began;
	uint64_t free_at_start, free_before;
	uint64_t counted_to; /* the offset of the next record; 0 until the header is there */
	uint64_t samples;
	bool compressed; /* samples cannot be counted */
	struct progress progress;
	bool has_pieces, has_z;
};

/* The space to leave on a disk that has this much free. */
uint64_t meter_floor(const struct settings *settings, uint64_t free);

/* Fails if there is no room to begin. */
bool meter_init(struct meter *meter, const struct settings *settings, const struct files *files,
		const struct sampling *sampling, struct error *err);

/* Call it once perf has made its file, and before that is moved. */
void meter_start(struct meter *meter);
/* Ends the progress line. */
void meter_stop(struct meter *meter);
/* Only after meter_start(). */
void meter_deinit(struct meter *meter);

/* Once perf has ended. False too if it cannot be told. */
bool meter_found_no_sample(struct meter *meter);

/* False, with the reason, when it is time to stop. */
bool meter_has_room(struct meter *meter, struct error *err);

void meter_show(struct meter *meter);

#endif
