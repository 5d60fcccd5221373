#include "lib/perfdata/order.h"

#include "lib/perfdata/sample.h"

struct held {
	uint64_t time;
	uint64_t serial; /* keeps equal times in the order of the file */
	struct perf_record record;
};

struct perf_order {
	struct perf_reader *reader;
	VEC(struct held) heap;
	size_t bytes;
	uint64_t serial;
	uint64_t latest;     /* the greatest time seen */
	uint64_t round_end;  /* what it was when the last round ended */
	uint64_t safe;	     /* and the round before: nothing earlier can still come */
	void *given;	     /* the copy that the caller has now */
	enum perf_read last; /* what ended the input, or PERF_READ_RECORD */
	struct error why;
};

struct perf_order *perf_order_new(struct perf_reader *reader)
{
	struct perf_order *order = calloc(1, sizeof(*order));

	if (order)
		order->reader = reader;
	return order;
}

void perf_order_free(struct perf_order *order)
{
	if (!order)
		return;
	vec_for_each(held, &order->heap)
		free((void *)held->record.data);
	vec_deinit(&order->heap);
	free(order->given);
	free(order);
}

static bool is_before(const struct held *a, const struct held *b)
{
	return a->time != b->time ? a->time < b->time : a->serial < b->serial;
}

static bool hold(struct perf_order *order, const struct perf_record *record, uint64_t time)
{
	struct held held = { time, order->serial++, *record };
	void *copy = malloc(record->size);
	size_t at = order->heap.count;

	if (!copy || !vec_push(&order->heap, held)) {
		free(copy);
		return false;
	}
	held.record.data = memcpy(copy, record->data, record->size);
	for (; at && is_before(&held, &order->heap.items[(at - 1) / 2]); at = (at - 1) / 2)
		order->heap.items[at] = order->heap.items[(at - 1) / 2];
	order->heap.items[at] = held;
	order->bytes += record->size + sizeof(held);
	order->latest = MAX(order->latest, time);
	return true;
}

static void release_earliest(struct perf_order *order, struct perf_record *record)
{
	struct held *heap = order->heap.items;
	size_t count = --order->heap.count, at = 0;

	*record = heap[0].record;
	order->given = (void *)record->data;
	order->bytes -= record->size + sizeof(*heap);
	for (size_t child = 1; child < count; at = child, child = 2 * child + 1) {
		if (child + 1 < count && is_before(&heap[child + 1], &heap[child]))
			child++;
		if (!is_before(&heap[child], &heap[count]))
			break;
		heap[at] = heap[child];
	}
	heap[at] = heap[count];
}

static bool has_due(const struct perf_order *order)
{
	return order->heap.count &&
	       (order->last != PERF_READ_RECORD || order->heap.items[0].time <= order->safe ||
		order->bytes > PERF_ORDER_BYTES_MAX);
}

enum perf_read perf_order_next(struct perf_order *order, struct perf_record *record,
			       struct error *err)
{
	free(order->given);
	order->given = NULL;
	while (!has_due(order)) {
		uint64_t time;

		if (order->last != PERF_READ_RECORD) {
			*err = order->why;
			return order->last;
		}
		order->last = perf_reader_next(order->reader, record, &order->why);
		if (order->last != PERF_READ_RECORD)
			continue;
		if (record->type == PERF_TOOL_FINISHED_ROUND) {
			order->safe = order->round_end;
			order->round_end = order->latest;
			continue;
		}
		time = perf_record_time(perf_reader_meta(order->reader), record);
		if (!time)
			return PERF_READ_RECORD;
		if (!hold(order, record, time)) {
			error_nomem(err);
			return PERF_READ_FAILED;
		}
	}
	release_earliest(order, record);
	return PERF_READ_RECORD;
}
