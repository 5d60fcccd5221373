#include "lib/v8/heap.h"

#include "lib/base/hash.h"
#include "lib/base/vec.h"

/* A cache entry is a map's address, XORed with its type in the top bits, so that it is one word. */
#define TYPE_SHIFT 55

bool v8_map_type(struct v8_heap *heap, uint64_t map, uint16_t *type)
{
	_Atomic uint64_t *slot = &heap->maps[hash_u64(map) % ARRAY_SIZE(heap->maps)];
	uint64_t cached = atomic_load_explicit(slot, memory_order_relaxed) ^ map;
	uint64_t words[2], meta;

	if (!v8_is_object(map) || map >> TYPE_SHIFT)
		return false;
	if (cached % ((uint64_t)1 << TYPE_SHIFT) == 0) {
		*type = (uint16_t)(cached >> TYPE_SHIFT);
		return true;
	}
	/* The map of every map is its own map too, which no stray pointer imitates. */
	if (!v8_read(heap, map - V8_TAG, words, sizeof(words)) || !v8_is_object(words[0]) ||
	    !v8_read(heap, words[0] - V8_TAG, &meta, sizeof(meta)) ||
	    (meta != words[0] && v8_field(heap, meta, 0) != meta))
		return false;
	memcpy(type, (const char *)words + V8_MAP_TYPE, sizeof(*type));
	/* The maps of internal objects are read-only and never die. */
	if (*type < V8_INTERNAL_TYPES)
		atomic_store_explicit(slot, map ^ (uint64_t)*type << TYPE_SHIFT,
				      memory_order_relaxed);
	return true;
}

enum v8_kind v8_map_kind(struct v8_heap *heap, uint64_t map)
{
	uint16_t type;

	return v8_map_type(heap, map, &type) && type < V8_INTERNAL_TYPES ? heap->layout.kinds[type]
									 : V8_OTHER;
}

uint64_t v8_field(const struct v8_heap *heap, uint64_t object, uint32_t offset)
{
	uint64_t word;

	return v8_is_object(object) && v8_read(heap, object - V8_TAG + offset, &word, sizeof(word))
		       ? word
		       : 0;
}

/* An object that is being moved has its new address, untagged, in place of its map. */
static uint64_t map_from(const struct v8_heap *heap, uint64_t first_word)
{
	return heap->reads_forwarded && first_word && first_word % V8_WORD == 0
		       ? v8_field(heap, first_word + V8_TAG, 0)
		       : first_word;
}

bool v8_type_of(struct v8_heap *heap, uint64_t object, uint16_t *type)
{
	return v8_map_type(heap, map_from(heap, v8_field(heap, object, 0)), type);
}

enum v8_kind v8_kind_of(struct v8_heap *heap, uint64_t object)
{
	return v8_map_kind(heap, map_from(heap, v8_field(heap, object, 0)));
}

bool v8_load(struct v8_heap *heap, uint64_t object, enum v8_kind kind, uint64_t *words, size_t size)
{
	if (!v8_is_object(object) || !v8_read(heap, object - V8_TAG, words, size))
		return false;
	words[0] = map_from(heap, words[0]);
	return v8_map_kind(heap, words[0]) == kind;
}

bool v8_length(struct v8_heap *heap, uint64_t object, enum v8_kind kind, uint32_t *length)
{
	uint64_t words[2];

	if (!v8_load(heap, object, kind, words, sizeof(words)) || !v8_is_smi(words[1]) ||
	    v8_smi(words[1]) < 0)
		return false;
	*length = (uint32_t)v8_smi(words[1]);
	return true;
}

bool v8_add_bytes(const struct v8_heap *heap, uint64_t address, size_t size, struct text *out)
{
	size_t total = out->size + size;
	bool ok;

	if (total >= out->capacity && !vec_grow(&out->data, &out->capacity, total + 1, 1))
		return false;
	ok = v8_read(heap, address, out->data + out->size, size);
	text_truncate(out, ok ? total : out->size);
	return ok;
}
