/* Seeds: v8/v8-stacks */
#include "lib/base/hash.h"
#include "lib/v8stack/v8stack.h"
#include "tests/fuzz/fuzz.h"

static void read_stack(struct cursor in, uint64_t sp)
{
	uint64_t awaiters[V8STACK_MAX_AWAITERS];
	AUTO_FREE uint64_t *words = NULL;
	struct v8stack stack;
	struct error err;

	if (v8stack_read(&in, &stack, awaiters, &err) &&
	    (words = malloc(stack.words * sizeof(*words) + 1)))
		v8stack_read_words(&in, &stack, sp, words, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(stackfile_deinit) struct stackfile file = { 0 };
	CLEANUP(u64map_deinit) struct u64map pids = { 0 };
	struct stackfile_head head;
	struct cursor in;
	struct error err;

	read_stack(cursor_over(data, size, 0), 0);
	if (!stackfile_init(&file, (struct span){ (const char *)data, size }, &v8stack_format,
			    &pids, &err))
		return 0;
	/* A stack's head may start at any byte. */
	for (size_t at = 0; at + sizeof(head) <= MIN(size, 2048); at++) {
		memcpy(&head, data + at, sizeof(head));
		if (stackfile_find(&file,
				   &(struct stackfile_query){ head.begin, head.ip, head.sp,
							      head.tid, false },
				   &head, &in))
			read_stack(in, head.sp);
	}
	return 0;
}
