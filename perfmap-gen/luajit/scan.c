#include "perfmap-gen/luajit/scan.h"

#include "perfmap-gen/luajit/functions.h"

/* Small enough to stay in the CPU's cache, and to hold the target's mmap lock only briefly. */
#define BUFFER_PAGES 32U
#define OBJECT_STEP 8U
#define MAX_THREADS 65536U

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

/* Small ranges go first, since a database's arena or another runtime's heap may use up the cap. */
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
	scan->buffer = malloc((size_t)BUFFER_PAGES * MEMORY_PAGE);
	return scan->buffer || error_nomem(err);
}

void sightings_deinit(struct sightings *found)
{
	vec_deinit(&found->threads);
	vec_deinit(&found->protos);
}

void scan_deinit(struct scan *scan)
{
	vec_deinit(&scan->ranges);
	sightings_deinit(&scan->found);
	free(scan->buffer);
	*scan = (struct scan){ 0 };
}

/* A dead prototype may keep its header. If another starts inside it, it is surely dead. */
static void add_proto(struct sightings *found, struct sighting proto)
{
	if (found->protos.count && proto.size) {
		const struct sighting *last = &found->protos.items[found->protos.count - 1];

		if (proto.address - last->address < last->size)
			found->protos.count--;
	}
	if (found->protos.count < FUNCTIONS_MAX)
		(void)vec_push(&found->protos, proto);
}

/* A header that runs past the bytes at hand is kept, and checked when it is read again. */
static void consider(struct sightings *found, const uint8_t *object, size_t left, uint64_t address,
		     bool gc64)
{
	const uint8_t type = object[LJ_TYPE(gc64)];
	struct sighting sighting = { .address = address, .gc64 = gc64 };

	if (type == LJ_THREAD && object[LJ_THREAD_DUMMY_ID(gc64)] == LJ_ID_C &&
	    (object[LJ_MARKED(gc64)] & LJ_MARK_MAIN_THREAD) == LJ_MARK_MAIN_THREAD &&
	    found->threads.count < MAX_THREADS)
		(void)vec_push(&found->threads, sighting);
	if (type != LJ_PROTO)
		return;
	if (left >= LJ_PROTO_BYTES(gc64)) {
		if (!proto_is_plausible(object, address, gc64))
			return;
		sighting.size = lj_u32(object + LJ_PROTO_TOTAL_SIZE(gc64));
	}
	add_proto(found, sighting);
}

/* The two types that we want differ only in their lowest bit. */
static bool is_wanted(uint8_t type)
{
	_Static_assert((LJ_THREAD | 1) == LJ_PROTO, "the types are neighbours");
	return (type | 1) == LJ_PROTO;
}

/* With GC64 the type is in an object's second word, so the first word may precede the bytes. */
static void consider_split(struct sightings *found, const uint8_t *word, uint64_t address)
{
	OBJECT_ALIGNED uint8_t head[2 * OBJECT_STEP] = { 0 };

	memcpy(head + OBJECT_STEP, word, OBJECT_STEP);
	consider(found, head, sizeof(head), address - OBJECT_STEP, true);
}

void sightings_add(struct sightings *found, const uint8_t *bytes, size_t size, uint64_t address)
{
	if (size >= OBJECT_STEP)
		consider_split(found, bytes, address);
	for (size_t at = 0; at + OBJECT_STEP <= size; at += OBJECT_STEP) {
		if (unlikely(is_wanted(bytes[at + LJ_TYPE(true) - OBJECT_STEP])) && at)
			consider(found, bytes + at - OBJECT_STEP, size - at + OBJECT_STEP,
				 address + at - OBJECT_STEP, true);
		if (unlikely(is_wanted(bytes[at + LJ_TYPE(false)])) && address + at <= UINT32_MAX)
			consider(found, bytes + at, size - at, address + at, false);
	}
}

static void search_pages(struct scan *scan, struct remote *remote, uint64_t address, size_t pages)
{
	const size_t size = remote_read(remote, address, scan->buffer, pages * MEMORY_PAGE);

	sightings_add(&scan->found, scan->buffer, size, address);
	scan->bytes += size;
}

static void search_readable(struct scan *scan, struct remote *remote, uint64_t address,
			    const bool *readable, size_t pages)
{
	for (size_t first = 0; first < pages;) {
		size_t count = 0;

		while (count < BUFFER_PAGES && first + count < pages && readable[first + count])
			count++;
		if (count)
			search_pages(scan, remote, address + first * MEMORY_PAGE, count);
		first += MAX(count, 1);
	}
}

bool scan_step(struct scan *scan, struct remote *remote)
{
	bool readable[REMOTE_MAX_PAGES];
	struct scan_range *range;
	size_t pages;

	if (!scan->ranges.count)
		return false;
	range = &scan->ranges.items[scan->ranges.count - 1];
	pages = MIN(REMOTE_MAX_PAGES, (range->end - range->start) / MEMORY_PAGE);
	if (remote_find_readable(remote, range->start, pages, readable))
		search_readable(scan, remote, range->start, readable, pages);
	range->start += pages * MEMORY_PAGE;
	if (!pages || range->start >= range->end)
		scan->ranges.count--;
	return scan->ranges.count;
}
