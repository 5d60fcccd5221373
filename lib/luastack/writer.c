#include "lib/luastack/luastack.h"

static void add_bytes(struct text *out, const void *data, size_t size)
{
	text_add(out, (struct span){ data, size });
}

static void add_pair(struct text *out, uint32_t first, uint32_t second)
{
	const uint32_t pair[] = { first, second };

	add_bytes(out, pair, sizeof(pair));
}

void luastack_add_header(struct text *out)
{
	text_add(out, span_of(LUASTACK_MAGIC));
	add_pair(out, LUASTACK_VERSION, 0);
}

void luastack_add_function(struct text *out, const struct luastack_function *function)
{
	const size_t size = 4 * sizeof(uint32_t) + function->name.size + function->chunk.size;

	add_pair(out, LUASTACK_FUNCTION, (uint32_t)size);
	add_pair(out, function->number, function->first_line);
	add_pair(out, (uint32_t)function->name.size, (uint32_t)function->chunk.size);
	text_add(out, function->name);
	text_add(out, function->chunk);
}

void luastack_add_stack(struct text *out, const struct luastack *stack,
			const struct luastack_frame *frames)
{
	const size_t size = stack->count * sizeof(*frames);

	add_pair(out, LUASTACK_STACK, (uint32_t)(sizeof(*stack) + size));
	add_bytes(out, stack, sizeof(*stack));
	add_bytes(out, frames, size);
}

void luastack_add_end(struct text *out, uint64_t dropped)
{
	add_pair(out, LUASTACK_END, sizeof(dropped));
	add_bytes(out, &dropped, sizeof(dropped));
}
