#include "perfmap-gen/v8/read/wasm_names.h"

#include "lib/base/cursor.h"

/* From the WebAssembly specification's appendix on custom sections. */
#define CUSTOM_SECTION 0
#define FUNCTION_NAMES 1
#define MAX_SECTIONS 1024U
#define MAX_NAME_SECTION (64 * MIB)
#define SECTION_HEAD 16U

static bool read_part(struct cursor *in, struct cursor *part)
{
	struct error ignored;
	uint64_t size;

	return cursor_uleb(in, &size, &ignored) && cursor_part(in, size, part, &ignored);
}

static void read_function_names(struct u64map *names, struct cursor *in)
{
	struct error ignored;
	struct cursor name;
	uint64_t count, index;

	if (!cursor_uleb(in, &count, &ignored))
		return;
	while (count-- && cursor_uleb(in, &index, &ignored) && read_part(in, &name))
		u64map_set(names, index, cursor_offset(&name) << 32 | cursor_left(&name));
}

static void read_name_section(struct u64map *names, const struct v8_heap *heap, uint64_t bytes,
			      uint64_t offset, uint64_t size)
{
	CLEANUP(text_deinit) struct text copy = { 0 };
	struct cursor in, part;
	struct error ignored;
	uint64_t id;

	if (size > MAX_NAME_SECTION || !v8_add_bytes(heap, bytes + offset, size, &copy))
		return;
	in = cursor_over(copy.data, copy.size, offset);
	if (!read_part(&in, &part))
		return;
	while (cursor_uleb(&in, &id, &ignored) && read_part(&in, &part))
		if (id == FUNCTION_NAMES)
			read_function_names(names, &part);
}

void wasm_names_read(struct u64map *names, const struct v8_heap *heap, uint64_t bytes,
		     uint64_t size)
{
	static const char title[] = "\4name";
	uint64_t offset = sizeof(uint64_t), length;

	for (unsigned int i = 0; i < MAX_SECTIONS && offset < size; i++, offset += length) {
		uint8_t head[SECTION_HEAD] = { 0 };
		struct cursor in = cursor_over(head, MIN(sizeof(head), size - offset), offset);
		const uint64_t start = offset;
		struct error ignored;

		if (!v8_read(heap, bytes + offset, head, cursor_left(&in)) ||
		    !cursor_skip(&in, 1, &ignored) || !cursor_uleb(&in, &length, &ignored))
			return;
		offset = cursor_offset(&in);
		if (length > size - offset)
			return;
		if (head[0] == CUSTOM_SECTION && cursor_left(&in) >= strlen(title) &&
		    memcmp(head + (offset - start), title, strlen(title)) == 0) {
			read_name_section(names, heap, bytes, offset, length);
			return;
		}
	}
}
