#include "perfmap-gen/luajit/discover/sightings.h"

#include "perfmap-gen/luajit/vm/functions.h"

#define OBJECT_STEP 8U
#define MAX_THREADS 65536U

void sightings_deinit(struct sightings *found)
{
	vec_deinit(&found->threads);
	vec_deinit(&found->protos);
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

void sightings_add(void *sightings, const uint8_t *bytes, size_t size, uint64_t address)
{
	struct sightings *found = sightings;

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
