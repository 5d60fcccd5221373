#include "lib/v8stack/v8stack.h"

#include "lib/base/hash.h"

#include <inttypes.h>

#define WORD sizeof(uint64_t)

_Static_assert(sizeof(struct v8stack) == 20, "it is stored as it is");

static size_t put_uleb(uint8_t *out, uint64_t value)
{
	size_t size = 0;

	for (; value >= 0x80; value >>= 7)
		out[size++] = (uint8_t)(value | 0x80);
	out[size++] = (uint8_t)value;
	return size;
}

/* Half of the words point a little way up the stack, and take two bytes instead of eight. */
void v8stack_keep(struct v8stack_words *words, uint32_t index, uint64_t value)
{
	const uint64_t distance = value - (words->sp + index * WORD);
	const bool is_near = distance < V8STACK_MAX_WORDS * WORD;
	uint8_t bytes[24];
	size_t size = put_uleb(bytes, (uint64_t)(index - words->next) << 1 | is_near);

	size += put_uleb(bytes + size, is_near ? distance : value);
	stackfile_add_bytes(&words->bytes, bytes, size);
	words->next = index + 1;
}

void v8stack_add_process(struct text *out, uint32_t pid)
{
	stackfile_add_record(out, V8STACK_PROCESS, sizeof(pid));
	stackfile_add_bytes(out, &pid, sizeof(pid));
}

void v8stack_add(struct text *out, const struct stackfile_head *head, const struct v8stack *stack,
		 const uint64_t *awaiters, const struct v8stack_words *words)
{
	const size_t awaiter_bytes = stack->awaiter_count * sizeof(*awaiters);

	stackfile_add_record(out, STACKFILE_STACK,
			     sizeof(*head) + sizeof(*stack) + awaiter_bytes + words->bytes.size);
	stackfile_add_bytes(out, head, sizeof(*head));
	stackfile_add_bytes(out, stack, sizeof(*stack));
	stackfile_add_bytes(out, awaiters, awaiter_bytes);
	text_add(out, text_span(&words->bytes));
}

bool v8stack_read(struct cursor *in, struct v8stack *stack, uint64_t awaiters[V8STACK_MAX_AWAITERS],
		  struct error *err)
{
	if (!cursor_copy(in, stack, sizeof(*stack), err))
		return false;
	if (stack->words > V8STACK_MAX_WORDS || stack->awaiter_count > V8STACK_MAX_AWAITERS)
		return error_set(err, "byte %" PRIu64 ": a stack is too large", cursor_offset(in));
	return cursor_copy(in, awaiters, stack->awaiter_count * sizeof(*awaiters), err);
}

bool v8stack_read_words(struct cursor *in, const struct v8stack *stack, uint64_t sp,
			uint64_t *words, struct error *err)
{
	uint64_t index = 0, step, value;

	for (uint32_t i = 0; i < stack->words; i++)
		words[i] = V8STACK_FILLER;
	for (; cursor_left(in); index++) {
		if (!cursor_uleb(in, &step, err) || !cursor_uleb(in, &value, err))
			return false;
		index += step >> 1;
		if (index >= stack->words)
			return error_set(err, "byte %" PRIu64 ": a word lies outside its stack",
					 cursor_offset(in));
		words[index] = step & 1 ? sp + index * WORD + value : value;
	}
	return true;
}

/* The words are checked when they are used, so that a large file opens quickly. */
static bool check_record(void *pids, uint32_t type, struct cursor *body, struct error *err)
{
	uint64_t awaiters[V8STACK_MAX_AWAITERS];
	struct v8stack stack;
	uint32_t pid;

	if (type == V8STACK_PROCESS)
		return cursor_u32(body, &pid, err) &&
		       (u64map_set(pids, pid, 0) || error_nomem(err));
	return type != STACKFILE_STACK || v8stack_read(body, &stack, awaiters, err);
}

const struct stackfile_format v8stack_format = { V8STACK_MAGIC, V8STACK_VERSION, "JavaScript",
						 check_record };
