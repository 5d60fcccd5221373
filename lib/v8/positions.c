/* Decodes V8's tables, after src/codegen/source-position-table.cc and source-position.h. */
#include "lib/v8/positions.h"

#define TABLE_MAX (512 * KIB)
/* From this version, in Node 25, an entry's code offset has two flags below it and no sign. */
#define FIRST_WITH_FLAGS V8_OF_NODE_25

/* A SourcePosition has a flag, then the script offset and the inlining id, each plus 1. */
#define SOURCE_SHIFT 1
#define SOURCE_MASK ((1U << 30) - 1)
#define INLINING_SHIFT 31
#define INLINING_MASK 0xffff

/* The opcodes Wide and ExtraWide, which widen the operands of the next one. */
#define PREFIX_COUNT 2

/* V8's InliningPosition. */
struct inlining {
	uint64_t position;
	int32_t literal; /* negative if the code's own function was inlined into itself */
	int32_t padding;
};

void v8_positions_deinit(struct v8_positions *positions)
{
	vec_deinit(&positions->calls);
	vec_deinit(&positions->ranges);
}

static bool add_table(struct v8_heap *heap, uint64_t array, struct text *out)
{
	uint32_t size;

	return v8_length(heap, array, V8_BYTES, &size) && size <= TABLE_MAX &&
	       v8_add_bytes(heap, array - V8_TAG + V8_ARRAY_DATA, size, out);
}

/* LEB128. The cursor's own reader would bring error formatting into the agent. */
static bool take_number(struct span *table, uint64_t *out)
{
	*out = 0;
	for (unsigned int shift = 0; table->size && shift < 64; shift += 7) {
		uint8_t byte = (uint8_t)*table->data;

		span_advance(table, 1);
		*out |= (uint64_t)(byte & 0x7f) << shift;
		if (byte < 0x80)
			return true;
	}
	return false;
}

static struct v8_position unpack(const struct v8_positions *positions, uint64_t bits)
{
	struct v8_position position = { bits >> INLINING_SHIFT & INLINING_MASK,
					bits >> SOURCE_SHIFT & SOURCE_MASK };
	const struct v8_function *function;

	if (position.call >= positions->calls.count)
		return (struct v8_position){ position.call, 0 };
	function = &positions->calls.items[position.call].function;
	if (position.source <= function->start || position.source > function->end + 1)
		position.source = 0;
	return position;
}

static bool add_range(struct v8_positions *out, uint32_t offset, struct v8_position position)
{
	const struct v8_range *ranges = out->ranges.items;
	size_t count = out->ranges.count;

	if (count && ranges[count - 1].offset == offset)
		out->ranges.count = --count;
	if (count && ranges[count - 1].position.call == position.call &&
	    ranges[count - 1].position.source == position.source)
		return true;
	return vec_push(&out->ranges, (struct v8_range){ offset, position });
}

/*
 * Each entry is two differences from the one before: the code offset's, from -1, and the
 * position's. In the older encoding the first has a sign too, which is only a flag.
 */
static bool decode(const struct v8_layout *layout, struct span table, uint32_t code_size,
		   struct v8_positions *out)
{
	uint64_t offset_after = 0, bits = 0, step, change;

	while (table.size) {
		struct v8_position position;

		if (!take_number(&table, &step) || !take_number(&table, &change))
			return false;
		offset_after += step >> (layout->major >= FIRST_WITH_FLAGS ? 2 : 1);
		bits += change & 1 ? ~(change >> 1) : change >> 1;
		position = unpack(out, bits);
		/* Code that cannot be deoptimised has no record of what was inlined into it. */
		if (position.call && out->calls.count == 1)
			position = (struct v8_position){ 0, 0 };
		if (offset_after > (uint64_t)code_size + 1 || position.call >= out->calls.count ||
		    !add_range(out, (uint32_t)(MAX(offset_after, 1) - 1), position))
			return false;
	}
	return true;
}

static bool read_ranges(struct v8_heap *heap, const struct v8_instructions *code,
			struct v8_positions *out)
{
	CLEANUP(text_deinit) struct text table = { 0 };

	if (add_table(heap, code->table, &table))
		return decode(&heap->layout, text_span(&table), code->size, out);
	/* It is too large, or V8 has put off making it. Only bytecode's can be put off. */
	return code->tier == V8_TIER_INTERPRETED || v8_kind_of(heap, code->table) == V8_BYTES;
}

static bool read_calls(struct v8_heap *heap, uint64_t deopt_data, struct v8_positions *out)
{
	uint64_t literals = v8_item(heap, deopt_data, heap->layout.deopt_literals);
	CLEANUP(text_deinit) struct text table = { 0 };
	struct inlining inlining;

	if (!add_table(heap, v8_item(heap, deopt_data, heap->layout.deopt_inlinings), &table) ||
	    table.size % sizeof(inlining) || table.size / sizeof(inlining) >= V8_CALLS_MAX)
		return false;
	for (size_t at = 0; at < table.size; at += sizeof(inlining)) {
		struct v8_call call = out->calls.items[0];

		memcpy(&inlining, table.data + at, sizeof(inlining));
		call.from = unpack(out, inlining.position);
		if (inlining.literal >= 0 &&
		    !v8_function_read(heap,
				      v8_shared_of(heap, v8_item(heap, literals, inlining.literal)),
				      &call.function))
			return false;
		if (call.from.call >= out->calls.count || !vec_push(&out->calls, call))
			return false;
	}
	return true;
}

/* With its prefix, if it has one. 0 if it is no bytecode. */
static size_t bytecode_size(const struct v8_layout *layout, const struct text *bytes, size_t at)
{
	uint8_t opcode = (uint8_t)bytes->data[at];

	if (opcode >= PREFIX_COUNT)
		return layout->bytecode_sizes[0][opcode];
	return 1U + layout->bytecode_sizes[1 + opcode][(uint8_t)bytes->data[at + 1]];
}

/*
 * Steps through the bytecodes, which checks that each of their ranges starts at one: no wrong
 * reading of a table passes that. Baseline code has a table of the length of its prologue, and then
 * of each bytecode's machine code. If that is given, the ranges are moved to the machine code.
 */
static bool step_bytecodes(struct v8_heap *heap, const struct v8_instructions *bytecode,
			   struct span *lengths, struct v8_positions *out)
{
	CLEANUP(text_deinit) struct text bytes = { 0 };
	uint64_t machine_offset = 0, length;
	size_t next = 0, at = 0, size;

	if (bytecode->size > 16 * TABLE_MAX ||
	    !v8_add_bytes(heap, bytecode->start, bytecode->size, &bytes))
		return false;
	for (; at < bytes.size && (size = bytecode_size(&heap->layout, &bytes, at)); at += size) {
		if (lengths && !take_number(lengths, &length))
			return false;
		machine_offset += lengths ? length : 0;
		if (next == out->ranges.count || out->ranges.items[next].offset != at)
			continue;
		if (lengths && at)
			out->ranges.items[next].offset = (uint32_t)machine_offset;
		next++;
	}
	return at == bytes.size && next == out->ranges.count && machine_offset <= INT32_MAX;
}

static bool read_baseline(struct v8_heap *heap, const struct v8_function *function,
			  const struct v8_instructions *code, struct v8_positions *out)
{
	CLEANUP(text_deinit) struct text table = { 0 };
	struct v8_instructions bytecode;
	struct span lengths;

	if (!(code->bytecode ? v8_bytecode_read(heap, code->bytecode, &bytecode)
			     : v8_function_bytecode(heap, function, &bytecode)) ||
	    !add_table(heap, code->table, &table) || !read_ranges(heap, &bytecode, out))
		return false;
	lengths = text_span(&table);
	return step_bytecodes(heap, &bytecode, &lengths, out);
}

bool v8_positions_read(struct v8_heap *heap, const struct v8_function *function,
		       const struct v8_instructions *code, struct v8_positions *out)
{
	bool knows_sizes = heap->layout.bytecode_sizes[0][0];

	if (!vec_push(&out->calls, (struct v8_call){ .function = *function }))
		return false;
	switch (code->tier) {
	case V8_TIER_INTERPRETED:
		return read_ranges(heap, code, out) &&
		       (!knows_sizes || step_bytecodes(heap, code, NULL, out));
	case V8_TIER_BASELINE:
		return !knows_sizes || read_baseline(heap, function, code, out);
	case V8_TIER_MAGLEV:
	case V8_TIER_TURBOFAN:
		return (!code->deopt_data || (code->shared == function->shared &&
					      read_calls(heap, code->deopt_data, out))) &&
		       read_ranges(heap, code, out);
	default:
		return false;
	}
}
