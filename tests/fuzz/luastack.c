/* Seeds: lua/lua-stacks */
#include "lib/luastack/reader.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(luastack_reader_deinit) struct luastack_reader reader = { 0 };
	static struct luastack_frame frames[LUASTACK_MAX_FRAMES];
	struct luastack stack;
	struct error err;

	if (!luastack_reader_init(&reader, (struct span){ (const char *)data, size }, &err))
		return 0;
	/* Any eight bytes may be a stack's time, with its thread where the format has it. */
	for (size_t at = 0; at + sizeof(stack) <= MIN(size, 2048); at++) {
		memcpy(&stack, data + at, sizeof(stack));
		if (!luastack_find(&reader,
				   &(struct stackfile_query){ stack.head.begin + at % 3 * 100000,
							      stack.head.ip, stack.head.sp,
							      stack.head.tid, at % 2 },
				   &stack, frames))
			continue;
		for (size_t i = 0; i < stack.count; i++) {
			if (frames[i].function > reader.functions.count)
				abort();
		}
	}
	return 0;
}
