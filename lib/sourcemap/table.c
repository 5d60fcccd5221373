#include "lib/sourcemap/table.h"

#include "lib/sourcemap/vlq.h"

#include <jansson.h>

/* A segment has the first field, the first four, or all. Each adds to the one before. */
enum field {
	FIELD_COLUMN,
	FIELD_SOURCE,
	FIELD_LINE,
	FIELD_SOURCE_COLUMN,
	FIELD_NAME,
	FIELD_COUNT
};

struct decoder {
	struct segments *table;
	const char *mappings;
	struct span in;	       /* what is left of them */
	struct position start; /* of the section */
	size_t first_source;
	size_t first_name;
	uint32_t line;
	int64_t fields[FIELD_COUNT];
};

static struct span span_of_json(const json_t *string)
{
	return json_is_string(string)
		       ? (struct span){ json_string_value(string), json_string_length(string) }
		       : span_of("");
}

static bool damaged(const struct decoder *decoder, struct error *err)
{
	return error_set(err, "\"mappings\" is damaged before its byte %td",
			 decoder->in.data - decoder->mappings);
}

static bool at_separator(struct span in)
{
	return !in.size || *in.data == ',' || *in.data == ';';
}

static bool read_fields(struct decoder *decoder, size_t *count)
{
	for (*count = 0; !at_separator(decoder->in); ++*count) {
		int64_t change;

		if (*count == FIELD_COUNT || !vlq_take(&decoder->in, &change))
			return false;
		decoder->fields[*count] += change;
		if (llabs(decoder->fields[*count]) > INT32_MAX)
			return false;
	}
	return (*count == 1 || *count >= FIELD_NAME) && decoder->fields[FIELD_COLUMN] >= 0;
}

/* Some tools write an index that is out of range. Only that segment is lost, not the map. */
static uint32_t index_of(int64_t field, size_t first, size_t count)
{
	return field >= 0 && first + (size_t)field < count ? (uint32_t)(first + (size_t)field)
							   : SEGMENT_NONE;
}

static bool read_segment(struct decoder *decoder, struct error *err)
{
	struct segment segment = { .source = SEGMENT_NONE, .name = SEGMENT_NONE };
	struct segments *table = decoder->table;
	const int64_t *fields = decoder->fields;
	size_t count;

	if (!read_fields(decoder, &count))
		return damaged(decoder, err);
	segment.generated.line = decoder->start.line + decoder->line;
	segment.generated.column =
		(decoder->line ? 0 : decoder->start.column) + (uint32_t)fields[FIELD_COLUMN];
	segment.original = (struct position){ (uint32_t)fields[FIELD_LINE],
					      (uint32_t)MAX(fields[FIELD_SOURCE_COLUMN], 0) };
	if (count > FIELD_SOURCE && fields[FIELD_LINE] >= 0)
		segment.source =
			index_of(fields[FIELD_SOURCE], decoder->first_source, table->sources.count);
	if (segment.source != SEGMENT_NONE && !table->sources.items[segment.source].url.size)
		segment.source = SEGMENT_NONE;
	if (count > FIELD_NAME)
		segment.name =
			index_of(fields[FIELD_NAME], decoder->first_name, table->names.count);
	return vec_push(&table->all, segment) || error_nomem(err);
}

static bool read_segments(struct decoder *decoder, struct error *err)
{
	while (decoder->in.size) {
		if (!at_separator(decoder->in)) {
			if (!read_segment(decoder, err))
				return false;
		} else if (!span_skip(&decoder->in, ",")) {
			span_advance(&decoder->in, 1);
			decoder->line++;
			decoder->fields[FIELD_COLUMN] = 0;
		}
	}
	return true;
}

static bool read_strings(struct segments *table, const json_t *map)
{
	const json_t *sources = json_object_get(map, "sources");
	const json_t *contents = json_object_get(map, "sourcesContent");
	const json_t *names = json_object_get(map, "names");
	struct mapped_source source = { .root = span_of_json(json_object_get(map, "sourceRoot")) };

	for (size_t i = 0; i < json_array_size(sources); i++) {
		source.url = span_of_json(json_array_get(sources, i));
		source.content = span_of_json(json_array_get(contents, i));
		if (!vec_push(&table->sources, source))
			return false;
	}
	for (size_t i = 0; i < json_array_size(names); i++)
		if (!vec_push(&table->names, span_of_json(json_array_get(names, i))))
			return false;
	return true;
}

static bool read_map(struct segments *table, json_t *map, struct position start, struct error *err)
{
	const json_t *mappings = json_object_get(map, "mappings");
	struct span digits = span_of_json(mappings);
	struct decoder decoder = {
		.table = table,
		.mappings = digits.data,
		.in = digits,
		.start = start,
		.first_source = table->sources.count,
		.first_name = table->names.count,
	};

	if (!json_is_string(mappings))
		return error_set(err, "not a source map: it has no \"mappings\"");
	if (!read_strings(table, map))
		return error_nomem(err);
	if (!read_segments(&decoder, err))
		return false;
	json_object_del(map, "mappings");
	return true;
}

static bool read_section(struct segments *table, const json_t *section, struct error *err)
{
	const json_t *offset = json_object_get(section, "offset");
	double line = json_number_value(json_object_get(offset, "line"));
	double column = json_number_value(json_object_get(offset, "column"));
	/* Ends the last segment of the section before, should the two share a line. */
	struct segment border = { .source = SEGMENT_NONE, .name = SEGMENT_NONE };

	if (!offset || line < 0 || line > INT32_MAX || column < 0 || column > INT32_MAX)
		return error_set(err, "it has no valid \"offset\"");
	border.generated = (struct position){ (uint32_t)line, (uint32_t)column };
	if (!vec_push(&table->all, border))
		return error_nomem(err);
	return read_map(table, json_object_get(section, "map"), border.generated, err);
}

static bool read_sections(struct segments *table, const json_t *sections, struct error *err)
{
	for (size_t i = 0; i < json_array_size(sections); i++)
		if (!read_section(table, json_array_get(sections, i), err))
			return error_prefix(err, "section %zu", i + 1);
	return true;
}

static int worth(const struct segment *segment)
{
	return segment->source == SEGMENT_NONE ? 0 : segment->name == SEGMENT_NONE ? 1 : 2;
}

/* A search finds the last of the segments at one position, so the most useful is sorted last. */
static int compare_segments(const void *left, const void *right)
{
	const struct segment *a = left, *b = right;
	int order = position_compare(a->generated, b->generated);

	return order ? order : COMPARE(worth(a), worth(b));
}

/* The UTF-16 unit of an escape such as \ud83d at the front, or 0. */
static uint64_t escaped_unit(struct span text)
{
	uint64_t unit;

	return span_skip(&text, "\\u") && text.size >= 4 &&
			       span_to_hex((struct span){ text.data, 4 }, &unit)
		       ? unit
		       : 0;
}

/* JSON may hold half of a surrogate pair, as where a tool has cut a string, but jansson may not. */
static void replace_lone_surrogates(char *json, size_t size)
{
	static const char replacement[6] = { '\\', 'u', 'f', 'f', 'f', 'd' };
	const size_t escape = sizeof(replacement);

	for (size_t at = 0; at < size; at += json[at] == '\\' ? 2 : 1) {
		uint64_t unit = escaped_unit(span_between(json + at, json + size));

		if (unit >> 11 != 0xd800 >> 11)
			continue;
		if (unit < 0xdc00 &&
		    escaped_unit(span_between(json + at + escape, json + size)) >> 10 ==
			    0xdc00 >> 10)
			at += escape;
		else
			memcpy(json + at, replacement, escape);
	}
}

static json_t *load_json(struct span json, json_error_t *problem)
{
	/* No number in a map needs more than a double, and a larger one is then no error. */
	const size_t flags = JSON_ALLOW_NUL | JSON_DECODE_INT_AS_REAL;
	json_t *value = json_loadb(json.data, json.size, flags, problem);
	AUTO_FREE char *mended = value ? NULL : malloc(json.size + 1);

	if (!mended)
		return value;
	memcpy(mended, json.data, json.size);
	replace_lone_surrogates(mended, json.size);
	return json_loadb(mended, json.size, flags, problem);
}

static bool parse_json(struct segments *table, struct span json, struct error *err)
{
	json_error_t problem;

	span_skip(&json, "\xef\xbb\xbf");
	/* A first line that keeps browsers from running the map as a script. */
	if (span_starts(json, ")]}"))
		span_cut(&json, '\n');
	table->json = load_json(json, &problem);
	if (table->json)
		return true;
	if (json_error_code(&problem) == json_error_out_of_memory || problem.line < 0)
		return error_nomem(err);
	return error_set(err, "not valid JSON at byte %d", problem.position);
}

bool segments_parse(struct segments *table, struct span json, struct error *err)
{
	const json_t *version, *sections;

	if (!parse_json(table, json, err))
		return false;
	version = json_object_get(table->json, "version");
	if (json_number_value(version) != 3 && !span_is(span_of_json(version), "3"))
		return error_set(err, "not a source map of version 3");
	sections = json_object_get(table->json, "sections");
	if (sections ? !read_sections(table, sections, err)
		     : !read_map(table, table->json, (struct position){ 0, 0 }, err))
		return false;
	vec_sort(&table->all, compare_segments);
	return true;
}

void segments_deinit(struct segments *table)
{
	vec_for_each(source, &table->sources)
		script_deinit(&source->script);
	vec_deinit(&table->all);
	vec_deinit(&table->sources);
	vec_deinit(&table->names);
	json_decref(table->json);
	table->json = NULL;
}

/* How many segments start at or before a position. */
static size_t count_up_to(const struct segments *table, struct position generated)
{
	size_t low = 0, high = table->all.count;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (position_compare(table->all.items[middle].generated, generated) <= 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

const struct segment *segments_find(const struct segments *table, struct position generated)
{
	size_t count = count_up_to(table, generated);
	const struct segment *last = count ? &table->all.items[count - 1] : NULL;

	return last && last->generated.line == generated.line && worth(last) ? last : NULL;
}

const struct segment *segments_find_line(const struct segments *table, uint32_t line)
{
	size_t i = count_up_to(table, (struct position){ line, UINT32_MAX });
	const struct segment *found = NULL;

	for (; i > 0 && table->all.items[i - 1].generated.line == line; i--) {
		const struct segment *segment = &table->all.items[i - 1];

		if (!worth(segment))
			continue;
		if (found && (segment->source != found->source ||
			      segment->original.line != found->original.line))
			return NULL;
		found = segment;
	}
	return found;
}
