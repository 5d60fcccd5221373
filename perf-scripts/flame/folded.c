#include "perf-scripts/flame/folded.h"

#include <ctype.h>
#include <inttypes.h>

#define LOOK_AHEAD (64 * KIB)
#define LINES_PER_PROGRESS 4096
#define LONGEST_QUOTE 60
/* Counts are 64-bit integers wherever they come from. The bound keeps their sum finite. */
#define COUNT_LIMIT 0x1p64

#define STREAM                         \
	"a memprof or sysprof stream", \
		"fold it first: perfmap-memprof --format folded FILE | perfmap-flame"

/* FlameGraph's format allows a fraction, and awk prints large sums with an exponent. */
static bool parse_count(struct span word, double *count)
{
	char digits[64], *end;

	if (!word.size || word.size >= sizeof(digits))
		return false;
	memcpy(digits, word.data, word.size);
	digits[word.size] = '\0';
	if (!isdigit((unsigned char)digits[0]) || strspn(digits, "0123456789.eE+-") != word.size)
		return false;
	*count = strtod(digits, &end);
	return !*end && *count <= COUNT_LIMIT;
}

/* Takes the count off the end of a line. What is left may be empty, but not the whole line. */
static bool take_count(struct span *line, double *count)
{
	struct span trimmed = span_trim(*line);
	const char *end = trimmed.data + trimmed.size, *start = end;

	while (start > line->data && !isblank((unsigned char)start[-1]))
		start--;
	if (start == line->data || !parse_count(span_between(start, end), count))
		return false;
	*line = span_between(line->data, start);
	return true;
}

static bool take_counts(const struct folded_reader *reader, struct span *line,
			struct counts *counts)
{
	return take_count(line, &counts->of[reader->side]) &&
	       (!reader->paired || take_count(line, &counts->of[SIDE_BEFORE]));
}

/* A private method of JS starts with "#" too, but never with "# ", and its line has a count. */
static bool is_blank_or_comment(struct span line)
{
	double count;

	line = span_trim(line);
	return !line.size || span_starts(line, "# ") ||
	       (span_starts(line, "#") && !take_count(&line, &count));
}

static bool has_plain_caller(struct span stack)
{
	const char *leaf = memrchr(stack.data, ';', stack.size);
	double count;

	if (!leaf)
		return false;
	stack = span_between(stack.data, leaf);
	return !take_count(&stack, &count);
}

/* Where callers' names end in numbers too, the first of the two is part of a name. */
static bool lines_are_paired(struct input *head)
{
	struct error ignored;
	struct span line;
	size_t lines = 0;
	bool plain_caller = false;
	double before, after;

	while (input_line(head, &line, &ignored) && line.data) {
		if (is_blank_or_comment(line) || (head->torn && head->size >= LOOK_AHEAD))
			continue;
		if (!take_count(&line, &after) || !take_count(&line, &before))
			return false;
		plain_caller |= has_plain_caller(line);
		lines++;
	}
	return lines > 1 && plain_caller;
}

bool folded_looks_paired(struct input *in, bool *paired, struct error *err)
{
	struct input head;

	if (!input_fill(in, LOOK_AHEAD, err))
		return false;
	input_from_memory(&head, in->window.at, MIN(cursor_left(&in->window), LOOK_AHEAD), "");
	*paired = lines_are_paired(&head);
	return true;
}

/* "# unit=ns weight=off-cpu 0", less its first words. The 0 makes it a stack to other readers. */
static bool read_unit(struct source *source, struct span rest, struct error *err)
{
	struct span unit = span_word(&rest);

	if (source->unit.size) {
		if (span_equal(unit, text_span(&source->unit)))
			return true;
		return error_set(err, "counts in %.*s cannot be added to the earlier ones in %s",
				 SPAN_ARGS(unit), text_string(&source->unit));
	}
	text_add(&source->unit, unit);
	rest = span_trim(rest);
	if (span_ends(rest, " 0"))
		rest.size -= strlen(" 0");
	if (span_skip(&rest, "weight="))
		text_add(&source->weight, rest);
	return !(source->unit.failed || source->weight.failed) || error_nomem(err);
}

/* Why the line's last word is no count, if it is a number; else NULL. */
static const char *fault_of_count(struct span line)
{
	struct span word = span_of(""), next;
	char digits[64], *end;
	double count;

	while ((next = span_word(&line)).size)
		word = next;
	snprintf(digits, sizeof(digits), "%.*s", (int)MIN(word.size, sizeof(digits)), word.data);
	count = strtod(digits, &end);
	if (*end || strspn(digits, "0123456789.eE+-") != word.size)
		return NULL;
	if (count < 0)
		return "a negative count";
	return count > COUNT_LIMIT ? "a count of over 2^64" : NULL;
}

static void skip_line(const struct folded_reader *reader, struct span line, struct span unread)
{
	struct source *source = &reader->narrower->flame->sources[reader->side];
	const char *fault;
	bool is_long = line.size > LONGEST_QUOTE;

	if (source->skipped++)
		return;
	fault = fault_of_count(unread);
	if (!fault)
		fault = reader->paired ? "no two counts" : "no count";
	if (is_long)
		span_advance(&line, line.size - LONGEST_QUOTE);
	error_set(&source->first_skip, "%s:%" PRIu64 ": %s at the end of '%s%.*s'",
		  reader->in->name, reader->in->line, fault, is_long ? "..." : "", SPAN_ARGS(line));
}

static bool read_line(const struct folded_reader *reader, struct span line, struct error *err)
{
	struct span stack = line, unit = span_trim(line);
	struct counts counts = { 0 };

	if (span_skip(&unit, "# unit="))
		return read_unit(&reader->narrower->flame->sources[reader->side], unit, err);
	if (is_blank_or_comment(line))
		return true;
	if (take_counts(reader, &stack, &counts))
		return narrower_add(reader->narrower, stack, counts, err);
	skip_line(reader, line, stack);
	return true;
}

/* Some run of their bytes would pass for a stack. */
static bool refuse_binary(struct input *in, struct error *err)
{
	static const struct {
		const char *magic, *what, *hint;
	} kinds[] = {
		{ "PERFILE2", "a recording", "read one from a pipe with -i -" },
		{ "ljs\1", STREAM },
		{ "ljs\2", STREAM },
		{ "ljs\3", STREAM },
		{ "\177ELF", "an ELF file", "record it first: perfmap-record -- PROGRAM" },
	};
	struct span start;

	if (!input_fill(in, LOOK_AHEAD, err))
		return false;
	start = (struct span){ (const char *)in->window.at, cursor_left(&in->window) };
	for (size_t i = 0; i < ARRAY_SIZE(kinds); i++) {
		if (span_starts(start, kinds[i].magic)) {
			error_set(err, "%s: this is %s, not folded stacks", in->name,
				  kinds[i].what);
			return error_hint(err, "%s", kinds[i].hint);
		}
	}
	return true;
}

static bool check_not_empty(const struct folded_reader *reader, struct error *err)
{
	const struct source *sources = reader->narrower->flame->sources,
			    *source = &sources[reader->side];

	if (source->total > 0 && (!reader->paired || sources[SIDE_BEFORE].total > 0))
		return true;
	if (source->skipped)
		*err = source->first_skip;
	else
		error_set(err, "%s: no stack with a count above zero", reader->in->name);
	return error_hint(err, "expected lines such as 'main;parse;read 12', from perfmap-fold");
}

bool folded_read(const struct folded_reader *reader, struct error *err)
{
	struct input *in = reader->in;
	struct span line;

	if (!refuse_binary(in, err))
		return false;
	while (input_line(in, &line, err)) {
		if (!line.data)
			return check_not_empty(reader, err);
		if (!read_line(reader, line, err))
			return error_prefix(err, "%s:%" PRIu64, in->name, in->line);
		if (reader->progress && in->line % LINES_PER_PROGRESS == 0)
			progress_bytes(reader->progress, in->name, in->window.end_offset, in->size);
	}
	return false;
}
