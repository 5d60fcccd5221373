/* What resolving writes into a recording beside its frames. */
#ifndef PERFMAP_SYMBOLIZE_STAMP_H
#define PERFMAP_SYMBOLIZE_STAMP_H

#include "lib/perfdata/meta.h"

/* It says so after perf's version, where `perf report --header` shows it. */
bool stamp_is_set(const struct perf_meta *meta);
bool stamp_set(struct perf_meta *meta, struct error *err);

/* False also for a file that is no recording. */
bool stamp_is_in_file(const char *path);

/* A sample's turn lies in bits of its header's `misc` that neither the kernel nor perf uses. */
#define STAMP_TURN_SHIFT 3

static inline uint8_t stamp_turn_of(uint16_t misc)
{
	return (uint8_t)(misc >> STAMP_TURN_SHIFT);
}

static inline uint16_t stamp_with_turn(uint16_t misc, uint8_t turn)
{
	return (uint16_t)((misc & ~(UINT8_MAX << STAMP_TURN_SHIFT)) | turn << STAMP_TURN_SHIFT);
}

#endif
