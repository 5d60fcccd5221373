#include "lib/luastack/luastack.h"

void luastack_add_function(struct text *out, const struct luastack_function *function)
{
	const uint32_t fields[] = { function->number, function->first_line,
				    (uint32_t)function->name.size, (uint32_t)function->chunk.size };

	stackfile_add_record(out, LUASTACK_FUNCTION,
			     sizeof(fields) + function->name.size + function->chunk.size);
	stackfile_add_bytes(out, fields, sizeof(fields));
	text_add(out, function->name);
	text_add(out, function->chunk);
}

void luastack_add_stack(struct text *out, const struct luastack *stack,
			const struct luastack_frame *frames)
{
	const size_t size = stack->count * sizeof(*frames);
	const size_t tail = stack->bytes ? sizeof(stack->bytes) : 0;

	stackfile_add_record(out, STACKFILE_STACK, LUASTACK_FIXED_BYTES + size + tail);
	stackfile_add_bytes(out, stack, LUASTACK_FIXED_BYTES);
	stackfile_add_bytes(out, frames, size);
	stackfile_add_bytes(out, &stack->bytes, tail);
}

void luastack_add_record(struct text *out, enum luastack_record_type type, const void *record,
			 size_t size)
{
	stackfile_add_record(out, type, size);
	stackfile_add_bytes(out, record, size);
}
