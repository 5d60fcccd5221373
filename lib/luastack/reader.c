#include "lib/luastack/reader.h"

#include <inttypes.h>

static bool index_function(struct luastack_reader *reader, struct cursor *in, struct error *err)
{
	struct luastack_function function;
	uint32_t name_size, chunk_size;

	if (!cursor_u32(in, &function.number, err) || !cursor_u32(in, &function.first_line, err) ||
	    !cursor_u32(in, &name_size, err) || !cursor_u32(in, &chunk_size, err) ||
	    !cursor_span(in, name_size, &function.name, err) ||
	    !cursor_span(in, chunk_size, &function.chunk, err))
		return false;
	if (!function.number || function.number > reader->functions.count + 1)
		return error_set(err, "function %" PRIu32 " is out of order", function.number);
	if (function.number > reader->functions.count)
		return vec_push(&reader->functions, function) || error_nomem(err);
	reader->functions.items[function.number - 1] = function;
	return true;
}

static bool check_function(const struct luastack_reader *reader, uint32_t number, struct error *err)
{
	return number <= reader->functions.count ||
	       error_set(err, "function %" PRIu32 " is unknown", number);
}

/* What lies between the head and the frames. */
static bool read_counts(struct cursor *in, struct luastack *stack, struct error *err)
{
	return cursor_u16(in, &stack->flags, err) && cursor_u16(in, &stack->trace, err) &&
	       cursor_u16(in, &stack->compiled, err) && cursor_u16(in, &stack->count, err);
}

static bool check_stack(const struct luastack_reader *reader, struct cursor *in, struct error *err)
{
	struct luastack_frame frame;
	struct luastack stack;

	if (!read_counts(in, &stack, err))
		return false;
	if (stack.count > LUASTACK_MAX_FRAMES)
		return error_set(err, "a stack has %u frames", stack.count);
	while (stack.count--) {
		if (!cursor_copy(in, &frame, sizeof(frame), err) ||
		    !check_function(reader, frame.function, err))
			return false;
	}
	return true;
}

#define READ_INTO(vec, in, err)                                                      \
	((vec_reserve(vec, (vec)->count + 1) || error_nomem(err)) &&                 \
	 cursor_copy(in, (vec)->items + (vec)->count, sizeof(*(vec)->items), err) && \
	 ++(vec)->count)

static bool visit(void *context, uint32_t type, struct cursor *body, struct error *err)
{
	struct luastack_reader *reader = context;

	switch (type) {
	case LUASTACK_FUNCTION:
		return index_function(reader, body, err);
	case STACKFILE_STACK:
		return check_stack(reader, body, err);
	case LUASTACK_BURST:
		return READ_INTO(&reader->bursts, body, err);
	case LUASTACK_JIT:
		return READ_INTO(&reader->jits, body, err);
	case LUASTACK_BLACKLISTED:
		return READ_INTO(&reader->blacklisted, body, err);
	default:
		return true;
	}
}

static const struct stackfile_format format = { LUASTACK_MAGIC, LUASTACK_VERSION, "Lua", visit };

bool luastack_reader_init(struct luastack_reader *reader, struct span file, struct error *err)
{
	*reader = (struct luastack_reader){ 0 };
	return stackfile_init(&reader->file, file, &format, reader, err);
}

bool luastack_reader_open(struct luastack_reader *reader, int fd, struct error *err)
{
	*reader = (struct luastack_reader){ 0 };
	return stackfile_open(&reader->file, fd, &format, reader, err);
}

void luastack_reader_deinit(struct luastack_reader *reader)
{
	stackfile_deinit(&reader->file);
	vec_deinit(&reader->functions);
	vec_deinit(&reader->bursts);
	vec_deinit(&reader->jits);
	vec_deinit(&reader->blacklisted);
}

bool luastack_find(struct luastack_reader *reader, const struct stackfile_query *query,
		   struct luastack *stack, struct luastack_frame frames[LUASTACK_MAX_FRAMES])
{
	struct error ignored;
	struct cursor in;

	stack->bytes = 0;
	return stackfile_find(&reader->file, query, &stack->head, &in) &&
	       read_counts(&in, stack, &ignored) &&
	       cursor_copy(&in, frames, stack->count * sizeof(*frames), &ignored) &&
	       (cursor_left(&in) < sizeof(stack->bytes) ||
		cursor_u64(&in, &stack->bytes, &ignored));
}

uint64_t luastack_allocated(const struct luastack_reader *reader, const struct luastack *stack)
{
	const struct luastack_burst *bursts = reader->bursts.items;
	size_t low = 0, high = reader->bursts.count;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (bursts[middle].end < stack->head.begin)
			low = middle + 1;
		else
			high = middle;
	}
	for (; high < reader->bursts.count && bursts[high].end == bursts[low].end; high++) {
		if (bursts[high].tid == stack->head.tid)
			return stack->bytes * bursts[high].percent / 100;
	}
	return 0;
}
