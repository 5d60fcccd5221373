#include "perfmap-gen/v8/read/builtins.h"

#include <ctype.h>

#define CHUNK (64 * KIB)
#define MAX_STATICS (16 * MIB)
#define MIN_CODE_SIZE (256 * KIB)
#define MAX_CODE_SIZE (64 * MIB)
#define MIN_BUILTINS 1000U
#define MAX_BUILTINS 8192U
#define MAX_NAME 128U
#define MAX_ANCHORS 8U
#define COMPARED_BYTES 128U

/* EmbeddedData: three hashes, then a LayoutDescription for each, which starts with these. */
#define LAYOUT_TABLE 24U
#define MAX_LAYOUT_STRIDE 48U
#define CODE_PADDING 64U

/* builtin_metadata in builtins.cc: a name, a kind, and one or two more fields. */
#define ANCHOR "InterpreterEntryTrampoline"
#define MAX_KIND 16U

struct search {
	const struct v8_heap *heap;
	const struct mappings *mappings;
	const struct mapping *binary;
};

void builtins_deinit(struct builtins *builtins)
{
	vec_deinit(&builtins->list);
}

static bool is_same_file(const struct mapping *a, const struct mapping *b)
{
	return a && b && a->inode && a->inode == b->inode && a->device == b->device;
}

static bool is_in_binary(const struct search *search, uint64_t address, bool executable)
{
	const struct mapping *mapping = mappings_find(search->mappings, address);

	return is_same_file(mapping, search->binary) && (!executable || mapping->executable);
}

static bool take_blob(struct builtins *builtins, const struct search *search, uint64_t code,
		      uint32_t code_size, uint64_t data, uint32_t data_size)
{
	if (code_size < MIN_CODE_SIZE || code_size > MAX_CODE_SIZE || data_size >= code_size ||
	    data_size < MIN_BUILTINS * 8 || code % 32 || !is_in_binary(search, code, true) ||
	    !is_in_binary(search, code + code_size - 1, true) || !is_in_binary(search, data, false))
		return false;
	builtins->code = code;
	builtins->code_size = code_size;
	builtins->data = data;
	return true;
}

/*
 * isolate.cc has four statics, current_embedded_blob_{code,code_size,data,data_size}_, which GCC
 * lays out backwards.
 */
static bool search_statics(struct builtins *builtins, const struct search *search,
			   const struct mapping *mapping)
{
	const size_t size = MIN(mapping->end - mapping->start, MAX_STATICS);
	AUTO_FREE uint64_t *words = calloc(1, size);

	for (size_t at = 0; words && at < size; at += 4 * KIB)
		v8_read(search->heap, mapping->start + at, words + at / V8_WORD, 4 * KIB);
	for (const uint64_t *w = words; words && w + 4 <= words + size / V8_WORD; w++) {
		if (take_blob(builtins, search, w[0], (uint32_t)w[1], w[2], (uint32_t)w[3]) ||
		    take_blob(builtins, search, w[3], (uint32_t)w[2], w[1], (uint32_t)w[0]) ||
		    take_blob(builtins, search, w[3], (uint32_t)w[2], w[1], (uint32_t)(w[0] >> 32)))
			return true;
	}
	return false;
}

bool builtins_locate(struct builtins *builtins, const struct v8_heap *heap,
		     const struct mappings *mappings, const struct mapping *binary)
{
	const struct search search = { heap, mappings, binary };

	/* The part of .bss that the file does not back is the next mapping. */
	for (size_t i = 0; !builtins->code && i + 1 < mappings->count; i++) {
		const struct mapping *mapping = &mappings->items[i];

		if (is_same_file(mapping, binary) && mapping->writable &&
		    !search_statics(builtins, &search, mapping) && !mapping[1].inode &&
		    mapping[1].start == mapping->end)
			search_statics(builtins, &search, &mapping[1]);
	}
	return builtins->code;
}

/* Adds the addresses at which the file's constant parts hold these bytes. */
static size_t find_bytes(const struct search *search, const void *bytes, size_t size,
			 uint64_t found[MAX_ANCHORS])
{
	AUTO_FREE char *chunk = malloc(CHUNK + size);
	size_t count = 0;

	vec_for_each(mapping, search->mappings) {
		if (!chunk || !is_same_file(mapping, search->binary) || !mapping->readable)
			continue;
		for (uint64_t at = mapping->start; at < mapping->end; at += CHUNK) {
			const size_t length = MIN(CHUNK + size - 1, mapping->end - at);
			const char *hit = chunk;

			if (!v8_read(search->heap, at, chunk, length))
				continue;
			while (count < MAX_ANCHORS &&
			       (hit = memmem(hit, length - (size_t)(hit - chunk), bytes, size)))
				found[count++] = at + (uint64_t)(hit++ - chunk);
		}
	}
	return count;
}

static bool read_name(const struct v8_heap *heap, uint64_t address, char name[MAX_NAME])
{
	size_t length = 0;

	if (!v8_read(heap, address, name, MAX_NAME))
		return false;
	while (length < MAX_NAME - 1 && (isalnum((uint8_t)name[length]) || name[length] == '_'))
		length++;
	return length && !name[length];
}

struct metadata {
	uint64_t name;
	uint32_t kind;
};

static bool read_metadata(const struct search *search, uint64_t address, struct metadata *out)
{
	char name[MAX_NAME];

	return v8_read(search->heap, address, out, sizeof(*out)) && out->kind < MAX_KIND &&
	       is_in_binary(search, out->name, false) && read_name(search->heap, out->name, name);
}

/* Takes the names from the table that has an entry at this address, if there is such a table. */
static bool take_names(struct builtins *builtins, const struct search *search, uint64_t address,
		       uint32_t stride)
{
	struct metadata entry;

	builtins->list.count = 0;
	for (size_t i = 0; i < MAX_BUILTINS && read_metadata(search, address - stride, &entry); i++)
		address -= stride;
	while (builtins->list.count < MAX_BUILTINS && read_metadata(search, address, &entry) &&
	       vec_push(&builtins->list,
			(struct builtin){ .name = entry.name, .size = entry.kind }))
		address += stride;
	if (builtins->list.count < MIN_BUILTINS)
		return false;
	/* The bytecode handlers come last. */
	vec_for_each(builtin, &builtins->list)
		builtin->is_handler =
			builtin->size == builtins->list.items[builtins->list.count - 1].size;
	return true;
}

/* With the right stride and the right count, the builtins fill the blob. */
static bool take_places(struct builtins *builtins, const struct v8_heap *heap, uint32_t stride)
{
	uint64_t address = builtins->data + LAYOUT_TABLE, used = 0;

	vec_for_each(builtin, &builtins->list) {
		uint32_t place[2];

		if (!v8_read(heap, address, place, sizeof(place)) || place[0] % 32 || !place[1] ||
		    (uint64_t)place[0] + place[1] > builtins->code_size)
			return false;
		builtin->offset = place[0];
		builtin->size = place[1];
		used += place[1];
		address += stride;
	}
	return used <= builtins->code_size &&
	       used + builtins->list.count * CODE_PADDING >= builtins->code_size;
}

static bool take_tables(struct builtins *builtins, const struct search *search, uint64_t entry)
{
	if (!take_names(builtins, search, entry, 3 * V8_WORD) &&
	    !take_names(builtins, search, entry, 2 * V8_WORD))
		return false;
	for (uint32_t stride = 8; stride <= MAX_LAYOUT_STRIDE; stride += 4)
		if (take_places(builtins, search->heap, stride))
			return true;
	return false;
}

static int compare_offsets(const void *a, const void *b)
{
	return COMPARE(((const struct builtin *)a)->offset, ((const struct builtin *)b)->offset);
}

void builtins_list(struct builtins *builtins, const struct v8_heap *heap,
		   const struct mappings *mappings)
{
	const struct search search = { heap, mappings, mappings_find(mappings, builtins->code) };
	uint64_t names[MAX_ANCHORS], entries[MAX_ANCHORS];

	if (builtins->was_listed || !search.binary)
		return;
	builtins->was_listed = true;
	for (size_t i = find_bytes(&search, ANCHOR, sizeof(ANCHOR), names); i--;) {
		for (size_t j = find_bytes(&search, &names[i], V8_WORD, entries); j--;) {
			if (take_tables(builtins, &search, entries[j])) {
				vec_sort(&builtins->list, compare_offsets);
				return;
			}
		}
	}
	builtins->list.count = 0;
}

uint64_t builtins_copy_in(const struct builtins *builtins, const struct v8_heap *heap,
			  const struct mappings *mappings, const struct mapping *mapping)
{
	const struct mapping *binary = mappings_find(mappings, builtins->code);
	uint8_t original[COMPARED_BYTES], copy[COMPARED_BYTES];
	uint64_t offset;

	if (!binary || mapping->end - mapping->start < builtins->code_size)
		return 0;
	offset = builtins->code - binary->start + binary->offset - mapping->offset;
	if (is_same_file(mapping, binary))
		return offset < mapping->end - mapping->start ? mapping->start + offset : 0;
	if (!v8_read(heap, builtins->code, original, sizeof(original)) ||
	    !v8_read(heap, mapping->start, copy, sizeof(copy)))
		return 0;
	return memcmp(original, copy, sizeof(copy)) == 0 ? mapping->start : 0;
}

static int compare_place(const void *key, const void *item)
{
	const uint64_t offset = *(const uint64_t *)key;
	const struct builtin *builtin = item;

	return offset < builtin->offset ? -1 : offset - builtin->offset >= builtin->size;
}

const struct builtin *builtins_find(const struct builtins *builtins, uint64_t offset)
{
	if (!builtins->list.count)
		return NULL;
	return bsearch(&offset, builtins->list.items, builtins->list.count, sizeof(struct builtin),
		       compare_place);
}

bool builtin_add_name(const struct builtin *builtin, const struct v8_heap *heap, struct text *out)
{
	static const char *const endings[][2] = {
		{ "ExtraWideHandler", ".ExtraWide" },
		{ "WideHandler", ".Wide" },
		{ "Handler", "" },
	};
	char name[MAX_NAME];

	if (!read_name(heap, builtin->name, name))
		return false;
	/* ExtraWide is also a bytecode itself. */
	for (size_t i = strcmp(name, endings[0][0]) ? 0 : 2;
	     builtin->is_handler && i < ARRAY_SIZE(endings); i++) {
		const int stem = (int)strlen(name) - (int)strlen(endings[i][0]);

		if (stem > 0 && strcmp(name + stem, endings[i][0]) == 0) {
			text_printf(out, "BytecodeHandler:%.*s%s", stem, name, endings[i][1]);
			return true;
		}
	}
	text_printf(out, "Builtin:%s", name);
	return true;
}
