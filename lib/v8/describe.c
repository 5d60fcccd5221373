#include "lib/v8/describe.h"

#include "lib/base/hash.h"
#include "lib/map/journal.h"
#include "lib/sourcemap/strip.h"
#include "lib/sourcemap/url.h"
#include "lib/sourcemap/vlq.h"
#include "lib/v8/positions.h"
#include "lib/v8/string.h"

#include <inttypes.h>

/* The set's first slots are for small scripts, so that a stream of those evicts no large one. */
#define SMALL_SCRIPT (4 * KIB)
#define SMALL_SLOTS 4096
#define PROBES 8

/* An inline source map is copied on the target's own thread, and the journal has a size limit. */
#define MAP_URL_MAX (4 * MIB)
#define MAP_BYTES_MAX (32 * MIB)

/* What Node calls a script that was given to the vm module without a name. */
#define VM_DEFAULT_NAME "evalmachine.<anonymous>"

/* Adds the key if `add` is set, and says whether it was there before. */
static bool is_described(struct v8_described *set, const struct v8_script *script, uint64_t key,
			 bool add)
{
	size_t large_slots = ARRAY_SIZE(set->scripts) - SMALL_SLOTS - PROBES;
	bool is_small = script->length < SMALL_SCRIPT;
	_Atomic uint64_t *first =
		&set->scripts[is_small ? key % SMALL_SLOTS : SMALL_SLOTS + key % large_slots];
	_Atomic uint64_t *slot = first;

	while (!is_small && slot < first + PROBES && *slot && *slot != key)
		slot++;
	if (*slot == key)
		return true;
	if (add)
		*slot = key;
	return false;
}

/* FNV-1a, which gives the same result however the source is cut into pieces. */
static void hash_units(void *context, const uint16_t *units, size_t count)
{
	uint32_t *hash = context;

	for (size_t i = 0; i < count; i++)
		*hash = (*hash ^ units[i]) * 16777619;
}

/* Adds an empty field for anything but a string. */
static void add_string(struct v8_heap *heap, uint64_t string, struct text *out)
{
	CLEANUP(text_deinit) struct text value = { 0 };

	v8_string_add(heap, string, V8_NAME_MAX, &value);
	journal_add_field(out, text_span(&value));
	out->failed |= value.failed;
}

static void add_inline_map(const struct v8_describer *describer, const struct v8_script *script,
			   struct text *out)
{
	CLEANUP(text_deinit) struct text url = { 0 };
	CLEANUP(text_deinit) struct text json = { 0 };
	uint32_t length;

	if (v8_string_length(describer->heap, script->map_url, &length) && length <= MAP_URL_MAX &&
	    describer->described->map_bytes < MAP_BYTES_MAX &&
	    v8_string_add(describer->heap, script->map_url, length, &url) &&
	    url_add_data(&json, text_span(&url)))
		sourcemap_strip(&json);
	if (url.failed || json.failed)
		text_deinit(&json);
	describer->described->map_bytes += json.size;
	journal_add_field(out, text_span(&json));
}

static bool add_script_record(const struct v8_describer *describer, const struct v8_script *script,
			      uint64_t key, struct span name, struct text *out)
{
	struct v8_heap *heap = describer->heap;
	AUTO_FREE struct v8_lines *lines = v8_lines_read(heap, script);
	bool is_nameless = !name.size || span_is(name, VM_DEFAULT_NAME);
	uint32_t hash = is_nameless ? 2166136261 : 0;

	if (!lines ||
	    (is_nameless && !v8_string_each(heap, script->source, UINT32_MAX, hash_units, &hash)))
		return false;
	text_printf(out, "0\tv8-script\t%" PRIx64, key);
	journal_add_field(out, name);
	add_string(heap, script->source_url, out);
	text_printf(out, "\t%" PRIx32 "\t%" PRId32 "\t%" PRId32 "\t", hash, script->line_offset,
		    script->column_offset);
	for (uint32_t i = 0; i < lines->count; i++)
		vlq_add(out, i ? lines->ends[i] - lines->ends[i - 1] - 1 : lines->ends[i]);
	add_inline_map(describer, script, out);
	text_add(out, span_of("\n"));
	return true;
}

/* A name that cannot be read must not pass for none, which would make evaluated code of a file. */
static bool add_script_name(struct v8_heap *heap, const struct v8_script *script, struct text *out)
{
	return v8_kind_of(heap, script->name) == V8_ODDBALL ||
	       v8_string_add(heap, script->name, V8_NAME_MAX, out);
}

/* An id alone will not do as the key: a new isolate may have the address of a dead one. */
static bool add_script(const struct v8_describer *describer, const struct v8_script *script,
		       uint64_t *key, struct text *out)
{
	CLEANUP(text_deinit) struct text name = { 0 };

	if (!add_script_name(describer->heap, script, &name))
		return false;
	*key = hash_u64(hash_u64(describer->isolate ^ hash_bytes(text_span(&name))) ^
			((uint64_t)script->id << 32 | script->length));
	if (is_described(describer->described, script, *key, false))
		return true;
	return !name.failed && add_script_record(describer, script, *key, text_span(&name), out);
}

static void add_ranges(const struct v8_positions *positions, struct text *out)
{
	struct v8_range last = { 0 };

	vec_for_each(range, &positions->ranges) {
		bool changes_call = range->position.call != last.position.call;

		vlq_add(out, 2 * ((int64_t)range->offset - last.offset) + changes_call);
		if (changes_call)
			vlq_add(out, range->position.call);
		vlq_add(out, (int64_t)range->position.source - last.position.source);
		last = *range;
	}
}

/* Adds the scripts' records to `out`, and the calls' fields to `fields`. */
static bool add_calls(const struct v8_describer *describer, const struct v8_positions *positions,
		      size_t limit, struct text *fields, struct text *out)
{
	uint64_t key = 0, last_script = 0;

	vec_for_each(call, &positions->calls) {
		const struct v8_script *script = &call->function.script;
		size_t before = out->size;

		if (script->object != last_script) {
			if (!add_script(describer, script, &key, out) || out->failed ||
			    out->size > limit) {
				text_truncate(out, before);
				return false;
			}
			is_described(describer->described, script, key, true);
			last_script = script->object;
		}
		text_printf(fields, "\t%" PRIx64 "\t%" PRIu32 "\t%" PRIu32 "\t%" PRIu32, key,
			    call->function.start, call->from.call, call->from.source);
		add_string(describer->heap, call->function.name, fields);
	}
	return !fields->failed && out->size + fields->size <= limit;
}

static bool add_unread(uint64_t address, struct text *out)
{
	text_printf(out, "0\tv8-code\t%" PRIx64 "\n", address);
	return false;
}

bool v8_describe(const struct v8_describer *describer, const struct v8_function *function,
		 const struct v8_instructions *code, uint64_t address, struct text *out)
{
	CLEANUP(v8_positions_deinit) struct v8_positions positions = { 0 };
	CLEANUP(text_deinit) struct text record = { 0 };
	size_t limit = out->size + V8_DESCRIPTION_MAX - KIB;

	if (!v8_positions_read(describer->heap, function, code, &positions))
		return add_unread(address, out);
	text_printf(&record, "0\tv8-code\t%" PRIx64 "\t%c\t", address, (char)code->tier);
	add_ranges(&positions, &record);
	if (!add_calls(describer, &positions, limit, &record, out))
		return add_unread(address, out);
	text_add(&record, span_of("\n"));
	text_add(out, text_span(&record));
	out->failed |= record.failed;
	return true;
}

/* What V8 logs is a tag, a colon, up to three marks of the tier, the name, a space and more. */
static bool has_name(struct v8_heap *heap, const struct v8_function *function, struct span logged)
{
	CLEANUP(text_deinit) struct text name = { 0 };

	if (function->name && !v8_string_add(heap, function->name, V8_NAME_MAX, &name))
		return false;
	text_add(&name, span_of(" "));
	span_cut(&logged, ':');
	for (int marks = 0; marks <= 3 && logged.size; marks++) {
		if (memcmp(logged.data, text_string(&name), MIN(logged.size, name.size)) == 0)
			return true;
		if (!strchr("o~^+*'", *logged.data))
			break;
		span_advance(&logged, 1);
	}
	return false;
}

static bool has_tier(struct span logged)
{
	span_cut(&logged, ':');
	span_skip(&logged, "o");
	return logged.size && strchr("^+*", *logged.data);
}

void v8_describe_event(const struct v8_describer *describer, const struct v8_event *event,
		       struct text *out)
{
	struct v8_heap *heap = describer->heap;
	uint64_t shared = event->script;
	uint64_t array = event->start - heap->layout.bytecode_header + V8_TAG;
	struct v8_instructions code;
	struct v8_function function;
	bool found;

	/* A handle is the address of a pointer, but V8 can be built to use the pointer itself. */
	if (!shared || (!v8_is_object(shared) && !v8_read(heap, shared, &shared, sizeof(shared))))
		return;
	found = event->is_bytecode ? v8_bytecode_read(heap, array, &code)
				   : v8_code_at(heap, event->start, &code);
	/* A function may be served by a builtin, or by its own copy of one. */
	if (found ? code.tier == V8_TIER_NONE : !event->is_bytecode && !has_tier(event->name))
		return;
	if (found && code.size == event->size && v8_function_read(heap, shared, &function) &&
	    has_name(heap, &function, event->name))
		v8_describe(describer, &function, &code, event->start, out);
	else
		add_unread(event->start, out);
}

void v8_describe_failure(const char *reason, struct text *out)
{
	text_add(out, span_of("0\tv8-unread"));
	journal_add_field(out, span_of(reason));
	text_add(out, span_of("\n"));
}

bool v8_add_log_name(struct v8_heap *heap, const struct v8_function *function,
		     const struct v8_lines *lines, enum v8_tier tier, struct text *out)
{
	const struct v8_script *script = &function->script;
	struct position place = v8_reported_position(v8_lines_find(lines, function->start),
						     script->line_offset, script->column_offset);

	text_printf(out, "JS:%c", (char)tier);
	if (function->name && !v8_string_add(heap, function->name, V8_NAME_MAX, out))
		return false;
	text_add(out, span_of(" "));
	if (!add_script_name(heap, script, out))
		return false;
	text_printf(out, ":%" PRIu32, place.line);
	if (v8_logs_columns(&heap->layout))
		text_printf(out, ":%" PRIu32, place.column);
	return !out->failed;
}
