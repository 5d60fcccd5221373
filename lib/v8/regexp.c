#include "lib/v8/regexp.h"

#include "lib/v8/objects.h"
#include "lib/v8/string.h"

#define CHUNK_WORDS (32 * KIB)
#define AMBIGUOUS 1

/*
 * What a JSRegExp keeps once it is compiled, counted in words: a FixedArray up to Node 22, and an
 * IrRegExpData from 24. The source and the flags follow the type. There is code for one-byte
 * subjects, and after it code for two-byte ones.
 */
static const struct data_layout {
	enum v8_kind kind;
	uint32_t type_at;
	int32_t irregexp; /* the type's value */
	uint32_t code_at;
} in_array = { V8_ARRAY, 2, 2, 5 }, in_object = { V8_REGEXP_DATA, 1, 1, 7 };
#define DATA_WORDS 9
#define CODE_WRAPPER_CODE 8

static const struct data_layout *data_layout(const struct v8_heap *heap)
{
	return heap->layout.major >= V8_OF_NODE_24 ? &in_object : &in_array;
}

void v8_regexps_deinit(struct v8_regexps *regexps)
{
	u64map_deinit(&regexps->by_start);
}

bool v8_regexp_is_unnamed(struct span name)
{
	return span_is(name, "RegExp:Regular expression code");
}

static const char *name_prefix(const struct v8_layout *layout)
{
	/* Node 25 has V8 14.1. */
	if (layout->major > V8_OF_NODE_25 || (layout->major == V8_OF_NODE_25 && layout->minor > 1))
		return "RegExp.< src: '";
	return layout->major >= V8_OF_NODE_24 ? "RegExp.> src: '" : "RegExp:";
}

static bool add_name(struct v8_heap *heap, uint64_t data, struct text *out)
{
	/* In the order in which V8 prints them, and by their bits. */
	static const char letters[] = "dgilmsuvy";
	static const uint8_t bits[] = { 7, 0, 1, 6, 2, 5, 4, 8, 3 };
	uint32_t source_at = (data_layout(heap)->type_at + 1) * V8_WORD;
	int32_t flags = v8_smi(v8_field(heap, data, source_at + V8_WORD));

	text_add(out, span_of(name_prefix(&heap->layout)));
	if (!v8_string_add(heap, v8_field(heap, data, source_at), V8_NAME_MAX, out))
		return false;
	if (heap->layout.major < V8_OF_NODE_24)
		return true;
	text_add(out, span_of("' flags: '"));
	for (size_t i = 0; i < ARRAY_SIZE(bits); i++)
		if (flags >> bits[i] & 1)
			text_add(out, (struct span){ &letters[i], 1 });
	text_add(out, span_of("'"));
	return true;
}

/* A dead expression may still point at code that is now another's, so rivals must agree. */
static void claim(struct v8_regexps *regexps, struct v8_heap *heap, uint64_t data, uint64_t code)
{
	CLEANUP(text_deinit) struct text name = { 0 };
	CLEANUP(text_deinit) struct text rival = { 0 };
	struct v8_instructions instructions;
	uint64_t *owner;

	if (v8_kind_of(heap, code) == V8_CODE_WRAPPER)
		code = v8_field(heap, code, CODE_WRAPPER_CODE);
	if (!v8_code_read(heap, code, &instructions) || instructions.tier != V8_TIER_REGEXP ||
	    !add_name(heap, data, &name) ||
	    !(owner = u64map_entry(&regexps->by_start, instructions.start)))
		return;
	if (!*owner)
		*owner = data;
	else if (!add_name(heap, *owner, &rival) ||
		 !span_equal(text_span(&name), text_span(&rival)))
		*owner = AMBIGUOUS;
}

void v8_regexps_scan(struct v8_regexps *regexps, struct v8_heap *heap, uint64_t start,
		     uint64_t size)
{
	const struct data_layout *layout = data_layout(heap);
	AUTO_FREE uint64_t *chunk = malloc((CHUNK_WORDS + DATA_WORDS) * V8_WORD);
	uint64_t type = (uint64_t)layout->irregexp << 32;

	for (uint64_t done = 0; chunk && done < size; done += CHUNK_WORDS * V8_WORD) {
		size_t count = MIN((size - done) / V8_WORD, CHUNK_WORDS + DATA_WORDS);

		if (!v8_read(heap, start + done, chunk, count * V8_WORD))
			continue;
		for (size_t i = 0; i + DATA_WORDS <= count; i++) {
			const uint64_t *data = &chunk[i], *typed = data + layout->type_at;

			if (likely(typed[0] != type) || !v8_is_object(typed[1]) ||
			    !v8_is_smi(typed[2]) || v8_map_kind(heap, data[0]) != layout->kind)
				continue;
			for (size_t wide = 0; wide < 2; wide++)
				claim(regexps, heap, start + done + i * V8_WORD + V8_TAG,
				      data[layout->code_at + wide]);
		}
	}
}

bool v8_regexps_add_name(const struct v8_regexps *regexps, struct v8_heap *heap, uint64_t start,
			 struct text *out)
{
	const uint64_t *data = u64map_find(&regexps->by_start, start);
	size_t before = out->size;

	if (data && add_name(heap, *data, out) && !out->failed)
		return true;
	text_truncate(out, before);
	return false;
}
