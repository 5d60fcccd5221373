/*
 * A reader's records in time order, as perf itself sorts them: a record is held back until the
 * round after its own has ended. Records without a time come at once.
 */
#ifndef PERFMAP_PERFDATA_ORDER_H
#define PERFMAP_PERFDATA_ORDER_H

#include "lib/perfdata/reader.h"

/* Past this many bytes held, as in a --threads folder, which has no rounds, the oldest go. */
#define PERF_ORDER_BYTES_MAX ((size_t)512 << 20)

struct perf_order;

/* The reader must outlive it. NULL when memory is short. */
struct perf_order *perf_order_new(struct perf_reader *reader);
void perf_order_free(struct perf_order *order);

/* As perf_reader_next(). */
enum perf_read perf_order_next(struct perf_order *order, struct perf_record *record,
			       struct error *err);

#endif
