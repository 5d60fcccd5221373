#include "lib/v8/objects.h"

#include "lib/v8/string.h"

/* Fields that have stayed in place from Node 16 to 26, counted in words. */
enum {
	SCRIPT_SOURCE = 1,
	SCRIPT_NAME,
	SCRIPT_LINE_OFFSET,
	SCRIPT_COLUMN_OFFSET,
	SCRIPT_LINE_ENDS = 7,
	SCRIPT_WORDS_MAX = 16,
	SHARED_DATA = 1,
	SCOPE_FLAGS = 1,
	SCOPE_LOCAL_COUNT = 3,
	SCOPE_WORDS = 6,
	UNCOMPILED_NAME = 1,
	UNCOMPILED_RANGE,
	UNCOMPILED_WORDS,
};

/* And counted in bytes. */
#define DEBUG_INFO_SCRIPT 24
#define WRAPPED 8 /* in a wrapper, an InterpreterData and an InstructionStream: its object */
#define BASELINE_DATA_DATA 16

#define CODE_KIND_MASK 15
/* From Node 18, a scope with this many locals has a hash table in place of their names. */
#define INLINE_LOCALS_MAX 75
/* In Node 16, a word follows the locals if these bits of a scope's flags give `this` a slot. */
#define HAS_RECEIVER_SLOT(flags) (((flags) >> 7 & 3) == 1 || ((flags) >> 7 & 3) == 2)

bool v8_script_read(struct v8_heap *heap, uint64_t script, struct v8_script *out)
{
	size_t source_url = heap->layout.script_source_url / V8_WORD;
	uint64_t words[SCRIPT_WORDS_MAX];

	if (!v8_load(heap, script, V8_SCRIPT, words, (source_url + 2) * V8_WORD))
		return false;
	*out = (struct v8_script){
		.object = script,
		.id = v8_smi(words[V8_SCRIPT_ID / V8_WORD]),
		.line_offset = v8_smi(words[SCRIPT_LINE_OFFSET]),
		.column_offset = v8_smi(words[SCRIPT_COLUMN_OFFSET]),
		.source = words[SCRIPT_SOURCE],
		.name = words[SCRIPT_NAME],
		.source_url = words[source_url],
		.map_url = words[source_url + 1],
		.line_ends = words[SCRIPT_LINE_ENDS],
	};
	/* The word before the two URLs is the script's flags. */
	return v8_is_smi(words[V8_SCRIPT_ID / V8_WORD] | words[SCRIPT_LINE_OFFSET] |
			 words[SCRIPT_COLUMN_OFFSET] | words[source_url - 1]) &&
	       v8_is_object(out->source_url) && v8_is_object(out->map_url) &&
	       v8_string_length(heap, out->source, &out->length);
}

static uint64_t if_named(struct v8_heap *heap, uint64_t string)
{
	uint32_t length;

	return v8_string_length(heap, string, &length) && length ? string : 0;
}

/*
 * After its locals, a function's ScopeInfo has its name, that name's slot and its inferred name,
 * which top-level code lacks. Its start and end follow those, or from Node 24 precede the locals.
 */
static bool read_scope(struct v8_heap *heap, uint64_t scope, struct v8_function *out)
{
	const struct v8_layout *layout = &heap->layout;
	bool range_is_first = layout->scope_locals == SCOPE_WORDS * V8_WORD;
	uint64_t head[SCOPE_WORDS], tail[5] = { 0 }, locals, skipped;
	const uint64_t *range;

	if (!v8_load(heap, scope, V8_SCOPE_INFO, head, sizeof(head)) ||
	    !v8_is_smi(head[SCOPE_LOCAL_COUNT]))
		return false;
	locals = head[SCOPE_LOCAL_COUNT] >> 32;
	if (layout->major < V8_OF_NODE_18)
		skipped = 2 * locals + HAS_RECEIVER_SLOT(v8_smi(head[SCOPE_FLAGS]));
	else
		skipped = locals + (locals < INLINE_LOCALS_MAX ? locals : 1);
	if (!v8_read(heap, scope - V8_TAG + layout->scope_locals + skipped * V8_WORD, tail,
		     range_is_first ? 3 * V8_WORD : sizeof(tail)))
		return false;
	out->name = if_named(heap, tail[0]);
	if (!out->name)
		out->name = if_named(heap, tail[2]);
	range = range_is_first ? &head[SCOPE_LOCAL_COUNT + 1] : &tail[v8_is_smi(tail[2]) ? 2 : 3];
	out->start = (uint32_t)MAX(v8_smi(range[0]), 0);
	out->end = (uint32_t)v8_smi(range[1]);
	return v8_is_smi(range[0] | range[1]);
}

/* An inlined function may lose its bytecode, and with that its ScopeInfo. */
static bool read_uncompiled(struct v8_heap *heap, uint64_t name, struct v8_function *out)
{
	uint64_t words[UNCOMPILED_WORDS];

	if (!v8_load(heap, out->data, V8_UNCOMPILED_DATA, words, sizeof(words)))
		return false;
	out->name = if_named(heap, name);
	if (!out->name)
		out->name = if_named(heap, words[UNCOMPILED_NAME]);
	out->start = (uint32_t)MAX((int32_t)words[UNCOMPILED_RANGE], 0);
	out->end = (uint32_t)(words[UNCOMPILED_RANGE] >> 32);
	return true;
}

static uint32_t u32_at(const uint64_t *words, uint32_t offset)
{
	uint32_t value;

	memcpy(&value, (const char *)words + offset, sizeof(value));
	return value;
}

bool v8_function_read(struct v8_heap *heap, uint64_t shared, struct v8_function *out)
{
	const struct v8_layout *layout = &heap->layout;
	uint64_t words[V8_HEADER_MAX / V8_WORD] = { 0 }, script, name;

	if (!v8_load(heap, shared, V8_SHARED, words, layout->shared_literal_id + sizeof(int32_t)))
		return false;
	*out = (struct v8_function){
		.shared = shared,
		.literal_id = (int32_t)u32_at(words, layout->shared_literal_id),
		.data = words[SHARED_DATA],
	};
	script = words[layout->shared_script / V8_WORD];
	name = words[layout->shared_name / V8_WORD];
	if (!v8_script_read(heap, script, &out->script) &&
	    (v8_kind_of(heap, script) != V8_DEBUG_INFO ||
	     !v8_script_read(heap, v8_field(heap, script, DEBUG_INFO_SCRIPT), &out->script)))
		return false;
	return (read_scope(heap, name, out) || read_uncompiled(heap, name, out)) &&
	       out->start <= out->end && out->end <= out->script.length &&
	       (!heap->memory.is_live || heap->memory.is_live(heap->memory.context, out));
}

bool v8_bytecode_read(struct v8_heap *heap, uint64_t array, struct v8_instructions *out)
{
	uint64_t words[5];

	if (!v8_load(heap, array, V8_BYTECODE_ARRAY, words, sizeof(words)))
		return false;
	*out = (struct v8_instructions){
		.object = array,
		.start = array - V8_TAG + heap->layout.bytecode_header,
		.size = (uint32_t)v8_smi(words[V8_ARRAY_LENGTH / V8_WORD]),
		.tier = V8_TIER_INTERPRETED,
		.bytecode = array,
		.table = words[heap->layout.bytecode_positions / V8_WORD],
	};
	return v8_is_smi(words[V8_ARRAY_LENGTH / V8_WORD]) && out->size <= INT32_MAX;
}

/* With --interpreted-frames-native-stack, an InterpreterData stands in for the array. */
static uint64_t bytecode_in(struct v8_heap *heap, uint64_t data)
{
	return v8_kind_of(heap, data) == V8_INTERPRETER_DATA ? v8_field(heap, data, WRAPPED) : data;
}

bool v8_function_bytecode(struct v8_heap *heap, const struct v8_function *function,
			  struct v8_instructions *out)
{
	uint64_t data = function->data;
	enum v8_kind kind = v8_kind_of(heap, data);

	if (kind == V8_BASELINE_DATA)
		data = v8_field(heap, data, BASELINE_DATA_DATA);
	else if (kind == V8_CODE)
		data = v8_field(heap, data, heap->layout.code_deopt_data);
	return v8_bytecode_read(heap, bytecode_in(heap, data), out);
}

uint64_t v8_shared_of(struct v8_heap *heap, uint64_t word)
{
	uint64_t object = word & ~(uint64_t)V8_WEAK;
	enum v8_kind kind = v8_kind_of(heap, object);

	if (kind == V8_SHARED_WRAPPER) {
		object = v8_field(heap, object, WRAPPED);
		kind = v8_kind_of(heap, object);
	}
	return kind == V8_SHARED ? object : 0;
}

uint64_t v8_item(struct v8_heap *heap, uint64_t array, uint32_t index)
{
	uint32_t length;

	if (!v8_length(heap, array, V8_ARRAY, &length) || index >= length)
		return 0;
	return v8_field(heap, array + (uint64_t)index * V8_WORD, V8_ARRAY_DATA);
}

static enum v8_tier tier_of(const struct v8_layout *layout, uint32_t kind)
{
	static const enum v8_tier from_baseline[] = { V8_TIER_BASELINE, V8_TIER_MAGLEV,
						      V8_TIER_TURBOFAN };

	if (kind - layout->baseline_kind < ARRAY_SIZE(from_baseline))
		return from_baseline[kind - layout->baseline_kind];
	return kind == layout->regexp_kind ? V8_TIER_REGEXP : V8_TIER_NONE;
}

bool v8_code_read(struct v8_heap *heap, uint64_t code, struct v8_instructions *out)
{
	const struct v8_layout *layout = &heap->layout;
	uint64_t words[V8_HEADER_MAX / V8_WORD] = { 0 }, data;

	if (!v8_load(heap, code, V8_CODE, words,
		     MAX(layout->code_size, layout->code_flags) + sizeof(uint32_t)))
		return false;
	*out = (struct v8_instructions){
		.object = code,
		.start = layout->code_start ? words[layout->code_start / V8_WORD]
					    : code - V8_TAG + layout->code_header,
		.size = u32_at(words, layout->code_size),
		.tier = tier_of(layout, u32_at(words, layout->code_flags) & CODE_KIND_MASK),
		.table = words[layout->code_positions / V8_WORD],
	};
	data = words[layout->code_deopt_data / V8_WORD];
	if (out->tier == V8_TIER_BASELINE) {
		/* Node 16 has no pointer from baseline code to its bytecode. */
		out->bytecode = layout->major >= V8_OF_NODE_18 ? bytecode_in(heap, data) : 0;
	} else if (out->tier == V8_TIER_MAGLEV || out->tier == V8_TIER_TURBOFAN) {
		out->shared = v8_shared_of(heap, v8_item(heap, data, layout->deopt_shared));
		out->deopt_data = out->shared ? data : 0;
	}
	return out->size <= INT32_MAX;
}

bool v8_is_code_header(struct v8_heap *heap, uint64_t word)
{
	return v8_map_kind(heap, word) ==
	       (heap->layout.code_start ? V8_INSTRUCTION_STREAM : V8_CODE);
}

bool v8_code_at(struct v8_heap *heap, uint64_t start, struct v8_instructions *out)
{
	uint64_t code = start - heap->layout.code_header + V8_TAG, words[2];

	if (heap->layout.code_start) {
		if (!v8_load(heap, code, V8_INSTRUCTION_STREAM, words, sizeof(words)))
			return false;
		code = words[WRAPPED / V8_WORD];
	}
	return v8_code_read(heap, code, out) && out->start == start;
}
