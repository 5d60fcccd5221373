#include "lib/luajit/journal_records.h"

#include <inttypes.h>

#define MAX_INTERPRETER_BYTES (1U << 20)

static void add_list(struct text *out, const uint32_t *offsets, uint32_t count)
{
	text_add(out, span_of("\t"));
	for (uint32_t i = 0; i < count; i++)
		text_printf(out, "%s%" PRIx32, i ? "," : "", offsets[i]);
}

void luajit_add_interpreter(struct text *out, const struct luajit_interpreter *interpreter)
{
	text_printf(out, "\t%" PRIx64 "\t%" PRIx32 "\t%d\t%" PRIx32 "\t%" PRIx32 "\t%" PRIx32,
		    interpreter->start, interpreter->size, interpreter->gc64,
		    interpreter->cframe_size, interpreter->cframe_locals, interpreter->exit_start);
	text_printf(out, "\t%" PRIx32, interpreter->exit_end);
	add_list(out, interpreter->prologues, interpreter->prologue_count);
	add_list(out, interpreter->epilogues, interpreter->epilogue_count);
}

static bool take_u32(struct span *fields, char separator, uint32_t *out)
{
	uint64_t value;

	if (!span_to_hex(span_cut(fields, separator), &value) || value > UINT32_MAX)
		return false;
	*out = (uint32_t)value;
	return true;
}

static bool take_list(struct span *fields, uint32_t *offsets, uint32_t *count)
{
	struct span list = span_cut(fields, '\t');

	for (*count = 0; list.size; ++*count) {
		if (*count == LUAJIT_MAX_EDGES || !take_u32(&list, ',', &offsets[*count]))
			return false;
	}
	return true;
}

bool luajit_parse_interpreter(struct span fields, struct luajit_interpreter *interpreter)
{
	uint32_t gc64;

	*interpreter = (struct luajit_interpreter){ 0 };
	if (!span_to_hex(span_cut(&fields, '\t'), &interpreter->start) ||
	    !take_u32(&fields, '\t', &interpreter->size) || !take_u32(&fields, '\t', &gc64))
		return false;
	interpreter->gc64 = gc64;
	return take_u32(&fields, '\t', &interpreter->cframe_size) &&
	       take_u32(&fields, '\t', &interpreter->cframe_locals) &&
	       take_u32(&fields, '\t', &interpreter->exit_start) &&
	       take_u32(&fields, '\t', &interpreter->exit_end) &&
	       take_list(&fields, interpreter->prologues, &interpreter->prologue_count) &&
	       take_list(&fields, interpreter->epilogues, &interpreter->epilogue_count) &&
	       interpreter->size <= MAX_INTERPRETER_BYTES;
}

void luajit_add_step(struct text *out, bool is_first, uint64_t key, uint64_t value)
{
	text_printf(out, "%s%" PRIx64 ":%" PRIx64, is_first ? "" : ",", key, value);
}

bool luajit_take_step(struct span *table, uint64_t *key, uint64_t *value)
{
	struct span step = span_cut(table, ',');

	return span_to_hex(span_cut(&step, ':'), key) && span_to_hex(step, value);
}
