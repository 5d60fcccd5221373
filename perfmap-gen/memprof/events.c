#include "perfmap-gen/memprof/events.h"

#include <inttypes.h>

#define TAG(source, kind) ((source) << 2 | (kind))

/* An object without symbols is announced with the opening table's tag, even among events. */
#define TAG_BARE_OBJECT 0x01

static enum event_source last_source(enum dialect dialect)
{
	return dialect == DIALECT_2 || dialect == DIALECT_3 ? SOURCE_TRACE : SOURCE_C;
}

static inline bool is_event(uint8_t tag, enum event_source last)
{
	return (tag & 3) != EVENT_SYMBOL && tag >> 2 >= SOURCE_INTERNAL && tag >> 2 <= (int)last;
}

static inline bool decode_site(enum dialect dialect, struct cursor *in, struct event *event,
			       struct error *err)
{
	if (event->source == SOURCE_INTERNAL)
		return true;
	if (!stream_number(in, &event->owner, err))
		return false;
	if (event->source == SOURCE_LUA || (event->source == SOURCE_TRACE && dialect == DIALECT_2))
		return stream_number(in, &event->detail, err);
	return true;
}

static inline bool decode_block(struct cursor *in, uint64_t *address, uint64_t *size,
				struct error *err)
{
	if (!stream_number(in, address, err) || !stream_number(in, size, err))
		return false;
	return likely(!(*size >> BLOCK_SIZE_BITS)) ||
	       error_set(err, "a block of %" PRIu64 " bytes; the limit is 1 TiB", *size);
}

/* The first byte is there, and is an event's. */
static inline __attribute__((always_inline)) bool decode_event(enum dialect dialect,
							       struct cursor *in,
							       struct event *event,
							       struct error *err)
{
	uint8_t tag = *in->at++;

	*event = (struct event){ .kind = tag & 3, .source = tag >> 2 };
	return decode_site(dialect, in, event, err) &&
	       (!(tag & EVENT_FREE) ||
		decode_block(in, &event->old_address, &event->old_size, err)) &&
	       (!(tag & EVENT_ALLOC) ||
		decode_block(in, &event->new_address, &event->new_size, err));
}

static bool decode_one(const struct stream *stream, struct cursor *in, void *out, struct error *err)
{
	return decode_event(stream->dialect, in, out, err);
}

/* The hot loop. It stops at anything but a whole, good event, and leaves that to read_record(). */
static size_t decode_many(struct stream *stream, struct event *events, size_t room)
{
	const enum dialect dialect = stream->dialect;
	const enum event_source last = last_source(dialect);
	struct cursor in = stream->in->window;
	const uint8_t *done = in.at;
	struct error ignored;
	size_t count = 0;

	while (count < room && cursor_left(&in) && is_event(*in.at, last) &&
	       decode_event(dialect, &in, &events[count], &ignored)) {
		done = in.at;
		if (unlikely(events[count++].source == SOURCE_C))
			stream_end_c_table(stream);
	}
	stream->in->window.at = done;
	return count;
}

static void tell_version_2_by_event(struct stream *stream, uint8_t tag)
{
	if ((tag & 3) == EVENT_SYMBOL)
		stream->dialect = DIALECT_2_DRAFT;
	else if (tag >> 2 == SOURCE_TRACE)
		stream->dialect = DIALECT_2;
}

/* Its address is that of a page, so that the number's first byte has none of its seven bits set. */
static bool read_bare_object(struct stream *stream, struct error *err)
{
	const struct cursor *in = &stream->in->window;

	if (!input_fill(stream->in, 2, err))
		return false;
	if (cursor_left(in) >= 2 && in->at[1] & 0x7f)
		return stream_refuse_tag(stream, "event", err);
	return stream_read_c_symbols(stream, err);
}

static bool read_symbol(struct stream *stream, uint8_t tag, struct event_batch *batch,
			struct error *err)
{
	struct symbol symbol = { .kind = SYMBOL_LUA };

	if (stream->dialect == DIALECT_2_DRAFT && (tag & 3) == EVENT_SYMBOL && tag >> 2 <= SOURCE_C)
		return stream_read_c_symbols(stream, err);
	if (stream->dialect != DIALECT_3)
		return stream_refuse_tag(stream, "event", err);
	if (tag == TAG_BARE_OBJECT)
		return read_bare_object(stream, err);
	if (tag == TAG(SOURCE_C, EVENT_SYMBOL))
		return stream_read_c_symbols(stream, err);
	if (tag == TAG(SOURCE_TRACE, EVENT_SYMBOL))
		symbol.kind = SYMBOL_TRACE;
	else if (tag != TAG(SOURCE_LUA, EVENT_SYMBOL))
		return stream_refuse_tag(stream, "event", err);
	if (!stream_read_symbol(stream, &symbol, err))
		return false;
	if (symbol.kind == SYMBOL_LUA)
		batch->new_proto = symtab_proto_at(stream->symtab, symbol.address);
	return true;
}

static bool read_record(struct stream *stream, struct event_batch *batch, struct error *err)
{
	uint8_t tag;

	if (!stream_peek(stream, &tag, err))
		return false;
	if (tag == STREAM_END_MARK)
		return stream_read_end(stream, err);
	if (stream->dialect == DIALECT_2_EITHER)
		tell_version_2_by_event(stream, tag);
	if (!is_event(tag, last_source(stream->dialect)))
		return read_symbol(stream, tag, batch, err);
	if (!stream_decode(stream, decode_one, batch->events, err))
		return false;
	if (batch->events[0].source == SOURCE_C)
		stream_end_c_table(stream);
	batch->count = 1;
	return true;
}

bool events_read(struct stream *stream, struct event_batch *batch, struct error *err)
{
	batch->new_proto = NO_PROTO;
	batch->count = decode_many(stream, batch->events, ARRAY_SIZE(batch->events));
	return batch->count || read_record(stream, batch, err);
}
