#include "lib/map/map.h"

#include "lib/map/journal.h"

#include <inttypes.h>

/* perf drops shorter names. */
#define SHORTEST_NAME 3

void line_tally_bad(struct line_tally *tally, const struct input *in, const char *cause)
{
	if (!tally->bad)
		tally->first_cause = cause;
	if (tally->bad < ARRAY_SIZE(tally->bad_lines))
		tally->bad_lines[tally->bad] = in->line;
	tally->bad++;
}

bool line_tally_is_clean(const struct line_tally *tally, const char *name, struct error *err)
{
	CLEANUP(text_deinit) struct text lines = { 0 };
	uint64_t shown = MIN(tally->bad, ARRAY_SIZE(tally->bad_lines));

	if (!tally->bad)
		return true;
	for (uint64_t i = 0; i < shown; i++)
		text_printf(&lines, "%s%" PRIu64, i ? ", " : "", tally->bad_lines[i]);
	if (tally->bad > shown)
		text_printf(&lines, " and %" PRIu64 " more", tally->bad - shown);
	return error_set(err, "%s:%" PRIu64 ": %s; skipped line%s %s", name, tally->bad_lines[0],
			 tally->first_cause, tally->bad > 1 ? "s" : "", text_string(&lines));
}

/* Returns what is wrong with the line, or NULL. */
static const char *parse_entry(struct span line, struct code *out)
{
	struct span start = span_word(&line), size = span_word(&line);

	*out = (struct code){ .name = span_trim(line) };
	if (!span_to_hex(start, &out->start))
		return "the address is not a 64-bit hex number";
	if (!size.size)
		return "an address without a size or a name";
	if (!span_to_hex(size, &out->size))
		return "the size is not a 64-bit hex number";
	if (MAX(out->size, 1) > UINT64_MAX - out->start)
		return "the range runs past the last address";
	return out->name.size ? NULL : "the name is missing";
}

static bool refuse_empty(const struct input *in, const struct line_tally *tally, struct error *err)
{
	if (!tally->bad)
		return error_code(err, ENODATA, "%s: the map is empty: it has no entry", in->name);
	error_set(err, "%s: not a perf map: it has no entry (line %" PRIu64 ": %s)", in->name,
		  tally->bad_lines[0], tally->first_cause);
	return error_hint(err, "each line of a map is START SIZE NAME, with the numbers in hex");
}

static bool refuse_foreign(const struct input *in, struct span first_line, struct error *err)
{
	static const struct {
		const char *magic, *what, *hint;
	} kinds[] = {
		{ JOURNAL_MAGIC, "a journal", "perfmap-resolve finds journals by itself" },
		{ "ljs", "a memprof or sysprof stream", "perfmap-memprof makes a map of it" },
		{ "\177ELF", "an ELF file", "perfmap-elf makes a map of it" },
		{ "PERFILE2", "a recording", "perfmap-resolve -i takes recordings" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (span_starts(first_line, kinds[i].magic)) {
			error_set(err, "%s: not a perf map, but %s", in->name, kinds[i].what);
			return error_hint(err, "%s", kinds[i].hint);
		}
	}
	return true;
}

bool map_scan(struct input *in, map_taker *take, void *context, struct line_tally *tally,
	      struct error *err)
{
	struct span line;
	struct code code;

	*tally = (struct line_tally){ 0 };
	while (input_line(in, &line, err)) {
		const char *cause;

		if (!line.data)
			return tally->good || refuse_empty(in, tally, err);
		if (in->line == 1 && !refuse_foreign(in, line, err))
			return false;
		/* A map that was truncated under its writer starts with a hole. */
		while (line.size && !line.data[0])
			span_advance(&line, 1);
		line = span_trim(line);
		if (!line.size || line.data[0] == '#')
			continue;
		cause = parse_entry(line, &code);
		if (cause)
			line_tally_bad(tally, in, cause);
		else if (take(context, &code, err))
			tally->good++;
		else
			return error_prefix(err, "%s", in->name);
	}
	return false;
}

static bool add_at_time_0(void *timeline, const struct code *code, struct error *err)
{
	return timeline_add(timeline, 0, code, err);
}

bool map_read(struct input *in, struct timeline *timeline, struct line_tally *tally,
	      struct error *err)
{
	return map_scan(in, add_at_time_0, timeline, tally, err);
}

static char *prepend_hex(char *at, uint64_t value)
{
	*--at = ' ';
	do {
		*--at = "0123456789abcdef"[value % 16];
		value /= 16;
	} while (value);
	return at;
}

void map_add_line(struct text *out, uint64_t start, uint64_t size, struct span name)
{
	char numbers[2 * 17], *end = numbers + sizeof(numbers);
	size_t name_at;

	text_add(out, span_between(prepend_hex(prepend_hex(end, size), start), end));
	name_at = out->size;
	text_add_escaped(out, name, "");
	if (out->size - name_at < SHORTEST_NAME)
		text_add(out, (struct span){ "___", SHORTEST_NAME - (out->size - name_at) });
	text_add(out, span_of("\n"));
}
