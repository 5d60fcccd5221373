#include "perfmap-gen/v8/read/code.h"

#include "lib/base/hash.h"
#include "lib/v8/regexp.h"

/* No function's machine code is larger, or the scan for its header would take too long. */
#define MAX_CODE_SIZE (4 * MIB)

/* What a JSRegExp has once it is compiled, and the least that holds its code. */
#define REGEXP_DATA 24
#define REGEXP_DATA_BYTES 72
#define BASELINE_DATA_CODE 8

void scripts_deinit(struct scripts *scripts)
{
	for (size_t i = 0; i < SCRIPT_SLOTS; i++)
		free(scripts->slots[i].lines);
}

/* Each isolate numbers its own scripts, so an id alone could be another's. */
static const struct v8_lines *lines_of(struct scripts *scripts, struct v8_heap *heap,
				       const struct v8_script *script)
{
	struct script_slot *slot = &scripts->slots[hash_u64(script->object) % SCRIPT_SLOTS];

	if (!slot->lines || slot->object != script->object || slot->id != script->id) {
		free(slot->lines);
		*slot = (struct script_slot){ script->object, script->id,
					      v8_lines_read(heap, script) };
	}
	return slot->lines;
}

bool function_add_name(struct scripts *scripts, struct v8_heap *heap,
		       const struct v8_function *function, enum v8_tier tier, struct text *out)
{
	const struct v8_lines *lines = lines_of(scripts, heap, &function->script);

	return lines && v8_add_log_name(heap, function, lines, tier, out);
}

bool code_starting_at(struct v8_heap *heap, uint64_t start, struct v8_instructions *out)
{
	uint64_t header;

	return v8_read(heap, start - heap->layout.code_header, &header, sizeof(header)) &&
	       v8_is_object(header) && v8_is_code_header(heap, header) &&
	       v8_code_at(heap, start, out);
}

bool code_around(struct v8_heap *heap, uint64_t pc, struct v8_instructions *out)
{
	const uint32_t step = heap->layout.code_alignment;
	uint64_t word;

	for (uint64_t start = pc - pc % step;
	     pc - start < MAX_CODE_SIZE && v8_read(heap, start, &word, sizeof(word)); start -= step)
		if (code_starting_at(heap, start, out))
			return pc - start < out->size;
	return false;
}

bool code_is_of(struct v8_heap *heap, const struct v8_instructions *code,
		const struct v8_function *function)
{
	struct v8_instructions bytecode;

	if (code->tier != V8_TIER_BASELINE)
		return code->shared == function->shared;
	/* In Node 16 it lacks its bytecode, but its function has it, through a BaselineData. */
	if (v8_kind_of(heap, function->data) == V8_BASELINE_DATA)
		return v8_field(heap, function->data, BASELINE_DATA_CODE) == code->object;
	return v8_function_bytecode(heap, function, &bytecode) && bytecode.object == code->bytecode;
}

bool regexp_add_name(struct v8_heap *heap, uint64_t regexp, const struct v8_instructions *code,
		     struct text *out)
{
	CLEANUP(v8_regexps_deinit) struct v8_regexps found = { 0 };

	v8_regexps_scan(&found, heap, v8_field(heap, regexp, REGEXP_DATA) - V8_TAG,
			REGEXP_DATA_BYTES);
	return v8_regexps_add_name(&found, heap, code->start, out);
}
