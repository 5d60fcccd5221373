/*
 * The input is the whole memory of a V8 with a made-up layout. It starts with the place and size of
 * some code, and then has its function.
 * Seeds: v8/heap.bin
 */
#include "lib/v8/describe.h"
#include "lib/v8/regexp.h"
#include "tests/fuzz/fuzz.h"

/* Reads past the input give maps: the one at MAPS + 16 * N has the instance type N. */
#define MAPS 0x1000

static bool read_memory(const void *context, uint64_t address, void *out, size_t size)
{
	const struct span *memory = context;
	const uint64_t map[2] = { MAPS + V8_TAG, (address - MAPS) / 16 << 32 };

	if (address - MAPS < 16 * V8_INTERNAL_TYPES && size <= sizeof(map))
		memcpy(out, map, size);
	else if (address < memory->size && size <= memory->size - address)
		memcpy(out, memory->data + address, size);
	else
		return false;
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct v8_described described;
	struct span memory = { (const char *)data, size };
	struct v8_heap heap = {
		.memory = { .read = read_memory, .context = &memory },
		.layout = { .major = V8_OF_NODE_16 + size % 6,
			    .shared_name = 16,
			    .shared_script = 24,
			    .shared_literal_id = 32,
			    .scope_locals = size % 2 ? 32 : 48,
			    .script_source_url = 104,
			    .bytecode_header = 40,
			    .bytecode_positions = 24,
			    .code_header = 32,
			    .code_size = 24,
			    .code_flags = 28,
			    .code_deopt_data = 8,
			    .code_positions = 16,
			    .regexp_kind = 3,
			    .deopt_shared = 1,
			    .deopt_inlinings = 2 },
	};
	CLEANUP(v8_regexps_deinit) struct v8_regexps regexps = { 0 };
	CLEANUP(text_deinit) struct text out = { 0 };
	struct v8_event event = { .script = V8_TAG + V8_WORD, .name = span_of("JS:* :1:1") };
	uint32_t words[2];

	if (!v8_read(&heap, 0, words, sizeof(words)))
		return 0;
	for (size_t type = 0; type < 64; type++)
		heap.layout.kinds[type] = type < 32 ? V8_STRING : (uint8_t)(type - 32);
	memset(heap.layout.bytecode_sizes, 1, sizeof(heap.layout.bytecode_sizes));
	event.start = (uint16_t)words[0];
	event.is_bytecode = words[0] >> 31;
	event.size = words[1];
	v8_describe_event(&(struct v8_describer){ &heap, &described, hash_bytes(memory) }, &event,
			  &out);
	v8_regexps_scan(&regexps, &heap, 0, size);
	v8_regexps_add_name(&regexps, &heap, event.start, &out);
	return 0;
}
