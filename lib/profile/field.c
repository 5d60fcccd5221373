#include "lib/profile/field.h"

#include <ctype.h>
#include <traceevent/event-parse.h>

/* The layout is that of tracing_data_get() in Linux's tools/perf/util/trace-event-info.c. */
#define TRACING_MAGIC "\x17\x08\x44tracing"
#define FORMAT_SIZE_MAX (64 * KIB)

static bool read_block(struct cursor *in, struct span *block, struct error *err)
{
	uint64_t size;

	return cursor_u64(in, &size, err) && cursor_span(in, size, block, err);
}

/* The version, the machine's sizes, and the layouts of ftrace's pages and of its events' headers.
 */
static bool skip_preamble(struct cursor *in, struct error *err)
{
	struct span word, block;

	if (!cursor_cstring(in, &word, err) || !span_starts(word, TRACING_MAGIC))
		return error_set(err, "it does not start as tracing data does");
	return cursor_skip(in, 2 * sizeof(uint8_t) + sizeof(uint32_t), err) &&
	       cursor_cstring(in, &word, err) && read_block(in, &block, err) &&
	       cursor_cstring(in, &word, err) && read_block(in, &block, err);
}

static bool is_identifier(struct span word)
{
	for (size_t i = 0; i < word.size; i++)
		if (word.data[i] != '_' && !isalnum((unsigned char)word.data[i]))
			return false;
	return word.size && !isdigit((unsigned char)word.data[0]);
}

/* Takes "KEY:NUMBER;" off the front. */
static bool take_number(struct span *line, const char *key, uint64_t *number)
{
	struct span item = span_trim(span_cut(line, ';'));

	return span_skip(&item, key) && span_to_u64(span_trim(item), number) && *number <= INT_MAX;
}

/* "field:TYPE NAME; offset:N; size:N; signed:N;". Arrays and damaged lines are left out. */
static void restate_field(struct span line, struct text *out)
{
	struct span declaration = span_trim(span_cut(&line, ';')), name = { 0 };
	uint64_t offset, size, is_signed;

	if (!span_skip(&declaration, "field:") || memchr(declaration.data, '[', declaration.size))
		return;
	while (declaration.size)
		name = span_word(&declaration);
	if (is_identifier(name) && take_number(&line, "offset:", &offset) &&
	    take_number(&line, "size:", &size) && take_number(&line, "signed:", &is_signed))
		text_printf(out, "\tfield:int %.*s;\toffset:%d;\tsize:%d;\tsigned:%d;\n",
			    SPAN_ARGS(name), (int)offset, (int)size, is_signed != 0);
}

/*
 * Libtraceevent trusts its input: it crashes on a damaged declaration, and stumbles over newer
 * kernels' print formats. So it is given only the plain fields, in words of our own.
 */
static bool add_format(struct formats *formats, const char *system, struct span format,
		       struct error *err)
{
	struct span name = span_cut(&format, '\n'), number = span_cut(&format, '\n');
	CLEANUP(text_deinit) struct text plain = { 0 };
	uint64_t id;

	if (format.size > FORMAT_SIZE_MAX || !span_skip(&name, "name: ") ||
	    !take_number(&number, "ID:", &id))
		return true;
	if (!is_identifier(name))
		name = span_of("tracepoint");
	text_printf(&plain, "name: %.*s\nID: %d\nformat:\n", SPAN_ARGS(name), (int)id);
	span_cut(&format, '\n');
	/* The common fields, then the event's own: an empty line ends each. */
	for (int part = 0; part < 2; part++) {
		for (struct span line; (line = span_cut(&format, '\n')).size;)
			restate_field(line, &plain);
		text_add(&plain, span_of("\n"));
	}
	text_add(&plain, span_of("print fmt: \"\"\n"));
	if (plain.failed)
		return error_nomem(err);
	tep_parse_event(formats->tep, plain.data, plain.size, system);
	return true;
}

static bool read_system(struct formats *formats, struct cursor *in, const char *system,
			struct error *err)
{
	struct span format;
	uint32_t count;

	if (!cursor_u32(in, &count, err))
		return false;
	while (count--)
		if (!read_block(in, &format, err) || !add_format(formats, system, format, err))
			return false;
	return true;
}

static bool read_systems(struct formats *formats, struct cursor *in, struct error *err)
{
	struct span system;
	uint32_t count;

	if (!read_system(formats, in, "ftrace", err) || !cursor_u32(in, &count, err))
		return false;
	while (count--)
		if (!cursor_cstring(in, &system, err) ||
		    !read_system(formats, in, system.data, err))
			return false;
	return true;
}

bool formats_read(struct formats *formats, struct span tracing_data, struct error *err)
{
	struct cursor in = cursor_over(tracing_data.data, tracing_data.size, 0);

	tep_set_loglevel(TEP_LOG_NONE);
	formats->tep = tep_alloc();
	if (!formats->tep)
		return error_nomem(err);
	tep_set_long_size(formats->tep, sizeof(uint64_t));
	return (skip_preamble(&in, err) && read_systems(formats, &in, err)) ||
	       error_prefix(err, "the tracepoints' formats are damaged");
}

void formats_deinit(struct formats *formats)
{
	if (formats->tep)
		tep_free(formats->tep);
	formats->tep = NULL;
}

static struct tep_event *format_of(const struct formats *formats, const struct perf_event *event)
{
	if (!formats->tep || event->attr.type != PERF_TYPE_TRACEPOINT ||
	    !(event->attr.sample_type & PERF_SAMPLE_RAW) || event->attr.config > INT_MAX)
		return NULL;
	return tep_find_event(formats->tep, (int)event->attr.config);
}

static bool is_number(const struct tep_format_field *format)
{
	return format->size == 1 || format->size == 2 || format->size == 4 || format->size == 8;
}

static bool has_word(const char *name, const char *const *words)
{
	for (struct span rest = span_of(name); rest.size;) {
		struct span word = span_cut(&rest, '_');

		for (size_t i = 0; words[i]; i++)
			if (span_is(word, words[i]))
				return true;
	}
	return false;
}

/* Formats state no unit, so it is told from the names. Any other field is its own unit. */
static const char *unit_of(const char *event, const char *field)
{
	static const char *const times[] = { "ns", "nsec", "runtime", "delay", NULL };
	static const char *const sizes[] = { "bytes", "nbytes", "len", "length", "size", NULL };
	static const char *const amounts[] = { "count", "ret", NULL };
	static const char *const transfers[] = {
		"read",	  "write",	"pread64",   "pwrite64", "readv",   "writev",
		"preadv", "pwritev",	"sendto",    "recvfrom", "sendmsg", "recvmsg",
		"splice", "sendfile64", "getrandom", NULL,
	};

	if (has_word(field, times))
		return "ns";
	if (has_word(field, sizes) || (has_word(field, amounts) && has_word(event, transfers)))
		return "bytes";
	return field;
}

bool field_find(const struct formats *formats, const struct perf_event *event, const char *name,
		struct field *field)
{
	struct tep_event *format = format_of(formats, event);
	struct tep_format_field *found = format ? tep_find_any_field(format, name) : NULL;

	if (!found || !is_number(found))
		return false;
	*field = (struct field){ found, unit_of(format->name, name) };
	return true;
}

void field_list(const struct formats *formats, const struct perf_event *event, struct text *out)
{
	const struct tep_event *format = format_of(formats, event);
	const char *separator = "";

	for (const struct tep_format_field *field = format ? format->format.fields : NULL; field;
	     field = field->next) {
		if (is_number(field)) {
			text_printf(out, "%s%s", separator, field->name);
			separator = ", ";
		}
	}
}

bool field_read(const struct field *field, const struct perf_sample *sample, uint64_t *value,
		bool *negative)
{
	struct tep_format_field *format = field->format;
	unsigned long long number;

	if ((size_t)format->offset + (size_t)format->size > sample->raw_size ||
	    tep_read_number_field(format, sample->raw, &number) != 0)
		return false;
	*negative = format->flags & TEP_FIELD_IS_SIGNED && number >> (format->size * CHAR_BIT - 1);
	*value = *negative ? 0 : number;
	return true;
}
