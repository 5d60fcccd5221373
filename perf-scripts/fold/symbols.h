/*
 * Names a recording's addresses as perf would, from the same files, maps and kernel symbols. Doing
 * without perf is several times quicker, mostly because only the names that occur are demangled.
 */
#ifndef PERFMAP_FOLD_SYMBOLS_H
#define PERFMAP_FOLD_SYMBOLS_H

#include "lib/perfdata/processes.h"
#include "perf-scripts/fold/profile.h"

struct symbols;

/* Both must outlive it. NULL when memory runs out. */
struct symbols *symbols_new(struct profile *profile, const struct perf_reader *reader);
void symbols_free(struct symbols *symbols);

/* Takes every record that is not a sample, in time order. */
bool symbols_take(struct symbols *symbols, const struct perf_record *record, struct error *err);

/* Makes the namer for a sample. False when memory runs out. */
bool symbols_enter(struct symbols *symbols, uint32_t pid, uint64_t time, struct namer *namer);

/* Warns of files that were not found, and of JIT code without names. */
void symbols_warn(const struct symbols *symbols);

#endif
