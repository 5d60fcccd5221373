#include "perfmap-gen/memprof/stream/stream.h"

#include <inttypes.h>

#define HEADER_SIZE 7
#define HEADER_VERSION 3 /* its position, after the magic */
#define NEWEST_SYMTAB 3

/* The name of a chunk can be its whole source. */
#define RECORD_LIMIT (64 * MIB)

/* The first bytes of the opening table's records. */
enum {
	TAG_LUA = 0,
	TAG_C_OR_TRACE = 1, /* a trace in the released version 2, and a C function elsewhere */
	TAG_TRACE = 2,
};

static uint64_t offset_of(const struct stream *stream)
{
	return cursor_offset(&stream->in->window);
}

static bool break_off(struct stream *stream, const char *what, struct error *err)
{
	stream->ended = stream->broken = true;
	return error_prefix(err, "%s: offset %" PRIu64 ": %s", stream->in->name, offset_of(stream),
			    what);
}

static bool report_cut(struct stream *stream, struct error *err)
{
	if (cursor_left(&stream->in->window))
		error_set(err, "the file ends inside this record, after %" PRIu64 " bytes in all",
			  stream->in->window.end_offset);
	else
		error_set(err, "the file ends here, without an end mark");
	break_off(stream, "the stream is cut short", err);
	return error_hint(err,
			  "every record before that is used; only a profiler that is stopped "
			  "writes the rest");
}

static bool report_damage(struct stream *stream, struct error *err)
{
	break_off(stream, "damaged record", err);
	return error_hint(err, "every record before that is used; none after it can be found");
}

bool stream_refuse_tag(struct stream *stream, const char *what, struct error *err)
{
	error_set(err, "no %s of this version starts with the byte 0x%02x", what,
		  *stream->in->window.at);
	return report_damage(stream, err);
}

bool stream_decode(struct stream *stream, stream_decoder *decode, void *out, struct error *err)
{
	for (;;) {
		struct cursor in = stream->in->window;
		size_t had = cursor_left(&in);

		if (decode(stream, &in, out, err)) {
			stream->in->window = in;
			return true;
		}
		if (err->code == ENOMEM)
			return false;
		if (err->code != ENODATA)
			return report_damage(stream, err);
		if (stream->in->at_end)
			return report_cut(stream, err);
		if (had >= RECORD_LIMIT) {
			error_set(err, "it is over %" PRIu64 " MiB long", RECORD_LIMIT / MIB);
			return report_damage(stream, err);
		}
		if (!input_fill(stream->in, MIN(2 * had + 1, RECORD_LIMIT), err))
			return false;
	}
}

bool stream_peek(struct stream *stream, uint8_t *tag, struct error *err)
{
	if (!input_fill(stream->in, 1, err))
		return false;
	if (!cursor_left(&stream->in->window))
		return report_cut(stream, err);
	*tag = *stream->in->window.at;
	return true;
}

static bool decode_name(struct cursor *in, struct span *name, struct error *err)
{
	uint64_t size;

	if (!cursor_uleb(in, &size, err))
		return false;
	if (size > RECORD_LIMIT)
		return error_set(err, "a name of %" PRIu64 " bytes; the limit is %" PRIu64 " MiB",
				 size, RECORD_LIMIT / MIB);
	return cursor_span(in, size, name, err);
}

static bool decode_trace(const struct stream *stream, struct cursor *in, struct symbol *symbol,
			 struct error *err)
{
	if (!cursor_uleb(in, &symbol->trace, err))
		return false;
	if (symbol->trace > TRACE_NUMBER_LIMIT)
		return error_set(err, "%" PRIu64 " is too great for a trace's number",
				 symbol->trace);
	return (stream->dialect != DIALECT_2 || cursor_uleb(in, &symbol->code, err)) &&
	       cursor_uleb(in, &symbol->address, err) && cursor_uleb(in, &symbol->line, err);
}

static bool decode_symbol(const struct stream *stream, struct cursor *in, void *out,
			  struct error *err)
{
	struct symbol *symbol = out;

	if (!cursor_skip(in, 1, err))
		return false;
	if (symbol->kind == SYMBOL_TRACE)
		return decode_trace(stream, in, symbol, err);
	return cursor_uleb(in, &symbol->address, err) && decode_name(in, &symbol->name, err) &&
	       (symbol->kind == SYMBOL_C || cursor_uleb(in, &symbol->line, err));
}

bool stream_read_symbol(struct stream *stream, struct symbol *symbol, struct error *err)
{
	return stream_decode(stream, decode_symbol, symbol, err) &&
	       symtab_define(stream->symtab, symbol, err);
}

bool stream_read_c_symbols(struct stream *stream, struct error *err)
{
	struct symbol symbol = { .kind = SYMBOL_C };
	struct cursor *window = &stream->in->window;
	uint64_t start = offset_of(stream);
	size_t size;

	stream->in_c_table = true;
	if (repeats_skip(&stream->repeats, window))
		return true;
	if (!stream_read_symbol(stream, &symbol, err))
		return false;
	size = offset_of(stream) - start;
	repeats_learn(&stream->repeats, (struct span){ (const char *)window->at - size, size });
	return true;
}

bool stream_read_end(struct stream *stream, struct error *err)
{
	stream->in->window.at++;
	stream->ended = true;
	if (!input_fill(stream->in, 1, err))
		return false;
	if (!cursor_left(&stream->in->window))
		return true;
	error_set(err, "a second stream, or a damaged record");
	break_off(stream, "more data follows the end mark", err);
	return error_hint(err, "every record before that is used; give one stream at a time");
}

/* The released version 2 has a trace's number where the draft has an address. */
static bool tell_version_2_by_symbol(struct stream *stream, struct error *err)
{
	const size_t longest_start = 11;
	struct cursor in;
	uint64_t first;

	if (!input_fill(stream->in, longest_start, err))
		return false;
	in = stream->in->window;
	in.at++;
	if (cursor_uleb(&in, &first, err) && first >= 1 && first <= TRACE_NUMBER_LIMIT)
		stream->dialect = DIALECT_2;
	else
		stream->dialect = DIALECT_2_DRAFT;
	return true;
}

static bool read_opening_symbol(struct stream *stream, uint8_t tag, struct error *err)
{
	struct symbol symbol = { .kind = SYMBOL_LUA };

	if (tag == TAG_C_OR_TRACE && stream->dialect == DIALECT_2_EITHER &&
	    !tell_version_2_by_symbol(stream, err))
		return false;
	if (tag == TAG_C_OR_TRACE && stream->dialect != DIALECT_1)
		symbol.kind = stream->dialect == DIALECT_2 ? SYMBOL_TRACE : SYMBOL_C;
	else if (tag == TAG_TRACE && stream->dialect == DIALECT_3)
		symbol.kind = SYMBOL_TRACE;
	else if (tag != TAG_LUA)
		return stream_refuse_tag(stream, "symbol", err);
	return stream_read_symbol(stream, &symbol, err);
}

static bool read_opening_table(struct stream *stream, struct error *err)
{
	uint8_t tag = 0;
	bool ok = stream_peek(stream, &tag, err);

	while (ok && tag != STREAM_END_MARK)
		ok = read_opening_symbol(stream, tag, err) && stream_peek(stream, &tag, err);
	symtab_link_traces(stream->symtab);
	natives_end_table(&stream->symtab->natives);
	return ok && cursor_skip(&stream->in->window, 1, err);
}

static bool refuse_foreign(const struct input *in, struct error *err)
{
	struct span start = { (const char *)in->window.at, cursor_left(&in->window) };

	error_set(err, "%s: offset 0: not a memprof or sysprof stream, which starts with \"ljs\"",
		  in->name);
	if (span_starts(start, "PERFILE2"))
		return error_hint(err, "this is a recording of perf's, for perfmap-resolve");
	return error_hint(err,
			  "give the file that misc.memprof.start() or misc.sysprof.start() "
			  "wrote, unpacked if it was compressed");
}

static bool read_first_header(struct stream *stream, struct error *err)
{
	static const enum dialect dialects[] = { DIALECT_1, DIALECT_2_EITHER, DIALECT_3 };
	struct input *in = stream->in;
	size_t size;
	uint8_t version;

	if (!input_fill(in, HEADER_SIZE + 1, err))
		return false;
	size = cursor_left(&in->window);
	if (!size) {
		error_set(err, "%s: offset 0: the input is empty", in->name);
		return error_hint(err,
				  "nothing is written until 8 MiB have gathered or the "
				  "profiler stops: call misc.memprof.stop() first");
	}
	if (memcmp(in->window.at, "ljs", MIN(size, HEADER_VERSION)) != 0)
		return refuse_foreign(in, err);
	if (size < HEADER_SIZE)
		return error_set(err, "%s: offset %zu: the stream is cut short inside its header",
				 in->name, size);
	version = in->window.at[HEADER_VERSION];
	if (version < 1 || version > NEWEST_SYMTAB)
		return error_set(err,
				 "%s: offset %d: unknown version %u of the symbol table; "
				 "1 to %d are known",
				 in->name, HEADER_VERSION, version, NEWEST_SYMTAB);
	stream->dialect = dialects[version - 1];
	return cursor_skip(&in->window, HEADER_SIZE, err);
}

static bool decode_body_header(const struct stream *stream, struct cursor *in, void *out,
			       struct error *err)
{
	(void)stream;
	if (!cursor_copy(in, out, HEADER_SIZE, err))
		return false;
	return memcmp(out, "ljm", HEADER_VERSION) == 0 || memcmp(out, "ljp", HEADER_VERSION) == 0 ||
	       error_set(err, "\"ljm\" or \"ljp\" should follow the symbol table");
}

/* Other pairs existed only between releases, and one of them changed its grammar meanwhile. */
static bool is_known_pair(uint8_t table_version, enum body body, uint8_t version)
{
	if (body == BODY_MEMPROF)
		return version == table_version;
	return table_version == 3 && (version == 1 || version == 2);
}

static bool read_body_header(struct stream *stream, struct error *err)
{
	uint8_t table_version = stream->dialect == DIALECT_1   ? 1
				: stream->dialect == DIALECT_3 ? 3
							       : 2;
	uint64_t offset = offset_of(stream);
	uint8_t header[HEADER_SIZE];

	if (!stream_decode(stream, decode_body_header, header, err))
		return false;
	stream->body = header[2] == 'm' ? BODY_MEMPROF : BODY_SYSPROF;
	stream->body_version = header[HEADER_VERSION];
	return is_known_pair(table_version, stream->body, stream->body_version) ||
	       error_set(err,
			 "%s: offset %" PRIu64
			 ": unknown version %u of %s records, after a symbol "
			 "table of version %u",
			 stream->in->name, offset + HEADER_VERSION, stream->body_version,
			 stream->body == BODY_MEMPROF ? "memprof" : "sysprof", table_version);
}

bool stream_init(struct stream *stream, struct input *in, struct symtab *symtab, struct error *err)
{
	*stream = (struct stream){ .in = in, .symtab = symtab };
	return read_first_header(stream, err) && read_opening_table(stream, err) &&
	       read_body_header(stream, err);
}

void stream_deinit(struct stream *stream)
{
	repeats_deinit(&stream->repeats);
}
