#ifndef PERFMAP_RESOLVE_OUTPUT_PRUNE_H
#define PERFMAP_RESOLVE_OUTPUT_PRUNE_H

/*
 * Removes from FILE.perfmap the symbol files that none of FILE, FILE.raw and FILE.old lists, so
 * that those of replaced recordings do not pile up. A copy elsewhere still finds its own in perf's
 * cache.
 */
void prune_symbol_files(const char *recording);

#endif
