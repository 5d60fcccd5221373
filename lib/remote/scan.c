#include "lib/remote/scan.h"

/* Small enough to stay in the CPU's cache, and to hold the target's mmap lock only briefly. */
#define BUFFER_PAGES 32U

static int larger_first(const void *a, const void *b)
{
	const struct scan_range *first = a, *second = b;

	return COMPARE(second->end - second->start, first->end - first->start);
}

static bool may_be_heap(const struct mapping *mapping)
{
	return mapping->writable && !mapping->shared && !mapping->inode &&
	       !span_starts(span_of(mapping->path), "[stack");
}

/* Small ranges go first, since a database's arena or another runtime's heap may use up a limit. */
bool scan_init(struct scan *scan, const struct process *process, struct error *err)
{
	CLEANUP(mappings_deinit) struct mappings mappings = { 0 };

	*scan = (struct scan){ 0 };
	if (!mappings_read(&mappings, process, err))
		return false;
	vec_for_each(mapping, &mappings) {
		if (may_be_heap(mapping) &&
		    !vec_push(&scan->ranges, (struct scan_range){ mapping->start, mapping->end }))
			return error_nomem(err);
	}
	vec_sort(&scan->ranges, larger_first);
	return true;
}

void scan_deinit(struct scan *scan)
{
	vec_deinit(&scan->ranges);
	*scan = (struct scan){ 0 };
}

static size_t readable_run(const bool *readable, size_t pages)
{
	size_t count = 0;

	while (count < MIN(pages, BUFFER_PAGES) && readable[count])
		count++;
	return count;
}

bool scan_step(struct scan *scan, struct remote *remote, scan_visitor *visit, void *context)
{
	OBJECT_ALIGNED uint8_t buffer[BUFFER_PAGES * MEMORY_PAGE];
	bool readable[REMOTE_MAX_PAGES] = { false };
	struct scan_range *range;
	size_t pages;

	if (!scan->ranges.count)
		return false;
	range = &scan->ranges.items[scan->ranges.count - 1];
	pages = MIN(REMOTE_MAX_PAGES, (range->end - range->start) / MEMORY_PAGE);
	remote_find_readable(remote, range->start, pages, readable);
	for (size_t first = 0; first < pages;) {
		const uint64_t address = range->start + first * MEMORY_PAGE;
		const size_t count = readable_run(readable + first, pages - first);
		const size_t size =
			count ? remote_read(remote, address, buffer, count * MEMORY_PAGE) : 0;

		if (size)
			visit(context, buffer, size, address);
		scan->bytes += size;
		first += MAX(count, 1);
	}
	range->start += pages * MEMORY_PAGE;
	if (!pages || range->start >= range->end)
		scan->ranges.count--;
	return scan->ranges.count;
}
