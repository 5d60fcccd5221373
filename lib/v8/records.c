#include "lib/v8/records.h"

#include "lib/sourcemap/vlq.h"
#include "lib/v8/positions.h"

#define FIELDS_OF_A_CALL 5

static void free_script(struct v8_recorded_script *script)
{
	text_deinit(&script->name);
	text_deinit(&script->source_url);
	text_deinit(&script->map);
	free(script->lines);
	free(script);
}

void v8_records_deinit(struct v8_records *records)
{
	vec_for_each(script, &records->scripts)
		free_script(*script);
	vec_deinit(&records->scripts);
	u64map_deinit(&records->by_code);
	u64map_deinit(&records->by_key);
	u64map_deinit(&records->parsed);
	text_deinit(&records->kept);
	text_deinit(&records->unread);
}

static struct span next_field(struct span *fields)
{
	return span_cut(fields, '\t');
}

static bool keep(struct v8_records *records, struct u64map *index, uint64_t key, struct span fields)
{
	size_t offset = records->kept.size;

	text_add(&records->kept, fields);
	text_add(&records->kept, span_of("\n"));
	return !records->kept.failed && u64map_set(index, key, offset);
}

static bool find_kept(const struct v8_records *records, const struct u64map *index, uint64_t key,
		      struct span *fields)
{
	const uint64_t *offset = u64map_find(index, key);
	struct span rest = text_span(&records->kept);

	if (!offset)
		return false;
	span_advance(&rest, *offset);
	*fields = span_cut(&rest, '\n');
	return true;
}

bool v8_records_take(struct v8_records *records, const struct timeline *timeline,
		     const struct journal_record *record)
{
	uint32_t count = timeline_count(timeline);
	struct span fields = record->fields, first = next_field(&fields);
	uint64_t number;

	if (span_is(record->kind, "v8-unread")) {
		text_truncate(&records->unread, 0);
		text_add(&records->unread, first);
		return !records->unread.failed;
	}
	if (!span_to_hex(first, &number))
		return true;
	if (span_is(record->kind, "v8-script") && !u64map_find(&records->by_key, number))
		return keep(records, &records->by_key, number, fields);
	if (span_is(record->kind, "v8-code") && count &&
	    timeline_code(timeline, count - 1)->start == number &&
	    !u64map_find(&records->by_code, count - 1))
		return keep(records, &records->by_code, count - 1, fields);
	return true;
}

static bool take_u32(struct span *fields, uint32_t *out)
{
	uint64_t value;

	if (!span_to_u64(next_field(fields), &value) || value > UINT32_MAX)
		return false;
	*out = (uint32_t)value;
	return true;
}

static bool take_i32(struct span *fields, int32_t *out)
{
	int64_t value;

	if (!span_to_i64(next_field(fields), &value) || value != (int32_t)value)
		return false;
	*out = (int32_t)value;
	return true;
}

static bool parse_lines(struct span digits, struct v8_recorded_script *script)
{
	struct v8_lines *lines = malloc(sizeof(*lines) + digits.size * sizeof(*lines->ends));
	int64_t end = -1, length;

	script->lines = lines;
	if (!lines)
		return false;
	for (lines->count = 0; digits.size; lines->count++) {
		if (!vlq_take(&digits, &length) || length < 0 || (end += length + 1) > INT32_MAX)
			return false;
		lines->ends[lines->count] = (uint32_t)end;
	}
	return lines->count;
}

static bool parse_script(struct span fields, struct v8_recorded_script *script)
{
	uint64_t hash;

	text_add_unescaped(&script->name, next_field(&fields));
	text_add_unescaped(&script->source_url, next_field(&fields));
	if (!span_to_hex(next_field(&fields), &hash) || !take_i32(&fields, &script->line_offset) ||
	    !take_i32(&fields, &script->column_offset) || !parse_lines(next_field(&fields), script))
		return false;
	script->hash = (uint32_t)hash;
	text_add_unescaped(&script->map, next_field(&fields));
	return !script->name.failed && !script->source_url.failed && !script->map.failed;
}

static struct v8_recorded_script *find_script(struct v8_records *records, uint64_t key)
{
	const uint64_t *index = u64map_find(&records->parsed, key);
	struct v8_recorded_script *script;
	struct span fields;

	if (index)
		return records->scripts.items[*index];
	if (!find_kept(records, &records->by_key, key, &fields) ||
	    !(script = calloc(1, sizeof(*script))))
		return NULL;
	script->key = key;
	if (!parse_script(fields, script) || !vec_push(&records->scripts, script)) {
		u64map_remove(&records->by_key, key);
		free_script(script);
		return NULL;
	}
	return u64map_set(&records->parsed, key, records->scripts.count - 1) ? script : NULL;
}

/* Before the first range, as in a prologue, the code's own function runs at no known place. */
static bool find_position(struct span digits, uint64_t offset, struct v8_position *out)
{
	int64_t at = 0, call = 0, source = 0, step, change;

	*out = (struct v8_position){ 0, 0 };
	while (digits.size) {
		if (!vlq_take(&digits, &step) || step < 0 ||
		    (step % 2 && !vlq_take(&digits, &call)) || !vlq_take(&digits, &change))
			return false;
		at += step / 2;
		source += change;
		if ((uint64_t)at > offset)
			break;
		if (call < 0 || source < 0 || source > INT32_MAX)
			return false;
		*out = (struct v8_position){ (uint32_t)call, (uint32_t)source };
	}
	return true;
}

/* Moves `position` on to the caller's. */
static bool parse_call(struct v8_records *records, struct span fields, struct v8_position *position,
		       struct v8_frame *frame)
{
	uint64_t key;

	for (uint64_t i = 0; fields.size && i < (uint64_t)position->call * FIELDS_OF_A_CALL; i++)
		next_field(&fields);
	frame->source = position->source;
	if (!span_to_hex(next_field(&fields), &key) || !take_u32(&fields, &frame->start) ||
	    !take_u32(&fields, &position->call) || !take_u32(&fields, &position->source))
		return false;
	frame->name = next_field(&fields);
	frame->script = find_script(records, key);
	return frame->script;
}

enum v8_answer v8_records_find(struct v8_records *records, uint32_t code_id, uint64_t offset,
			       struct v8_frames *out)
{
	struct span fields, tier, ranges;
	struct v8_position position;

	if (!find_kept(records, &records->by_code, code_id, &fields))
		return V8_UNDESCRIBED;
	tier = next_field(&fields);
	ranges = next_field(&fields);
	if (tier.size != 1 || !find_position(ranges, offset, &position))
		return V8_CHECK_FAILED;
	out->tier = (enum v8_tier)tier.data[0];
	out->has_table = ranges.size;
	for (out->count = 0; out->count < V8_FRAMES_MAX;) {
		bool is_outermost = !position.call;

		if (!parse_call(records, fields, &position, &out->items[out->count++]))
			break;
		if (is_outermost)
			return V8_FOUND;
	}
	return V8_CHECK_FAILED;
}
