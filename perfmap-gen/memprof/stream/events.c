#include "perfmap-gen/memprof/stream/events.h"

#include "perfmap-gen/memprof/stream/numbers.h"

#define TAG(source, kind) ((source) << 2 | (kind))

/* An object without symbols is announced with the opening table's tag, even among events. */
#define TAG_BARE_OBJECT 0x01
/* Its section headers, their names, its symbols and theirs. */
#define BLOCKS_PER_OBJECT 4U

static enum event_source last_source(enum dialect dialect)
{
	return dialect == DIALECT_2 || dialect == DIALECT_3 ? SOURCE_TRACE : SOURCE_C;
}

static inline bool is_event(uint8_t tag, enum event_source last)
{
	return (tag & 3) != EVENT_SYMBOL && tag >> 2 >= SOURCE_INTERNAL && tag >> 2 <= (int)last;
}

struct regions {
	struct region protos;
	struct region blocks;
};

static ALWAYS_INLINE bool decode_site(enum dialect dialect, enum event_source source,
				      struct cursor *in, struct regions *near, struct event *event,
				      struct error *err)
{
	event->source = source;
	event->owner = event->detail = 0;
	if (source == SOURCE_INTERNAL)
		return true;
	if (source == SOURCE_LUA)
		return read_address(in, &near->protos, &event->owner, err) &&
		       read_number(in, &event->detail, err);
	return read_number(in, &event->owner, err) &&
	       (source != SOURCE_TRACE || dialect != DIALECT_2 ||
		read_number(in, &event->detail, err));
}

static ALWAYS_INLINE bool decode_block(bool present, struct cursor *in, struct regions *near,
				       uint64_t *address, uint64_t *size, struct error *err)
{
	if (present)
		return read_address(in, &near->blocks, address, err) && read_number(in, size, err);
	*address = *size = 0;
	return true;
}

/* `tag` is the first byte, and is an event's. */
static ALWAYS_INLINE bool decode_event(enum dialect dialect, uint8_t tag, struct cursor *in,
				       struct regions *near, struct event *event, struct error *err)
{
	in->at++;
	event->kind = tag & 3;
	return decode_site(dialect, tag >> 2, in, near, event, err) &&
	       decode_block(tag & EVENT_FREE, in, near, &event->old_address, &event->old_size,
			    err) &&
	       decode_block(tag & EVENT_ALLOC, in, near, &event->new_address, &event->new_size,
			    err);
}

static bool decode_one(const struct stream *stream, struct cursor *in, void *out, struct error *err)
{
	struct regions near = { NO_REGION, NO_REGION };

	return decode_event(stream->dialect, *in->at, in, &near, out, err);
}

/* The two commonest events by far get code of their own, without any test of the first byte. */
static ALWAYS_INLINE bool decode_next(enum dialect dialect, struct cursor *in, struct regions *near,
				      struct event *event, struct error *err)
{
	const uint8_t sweep = TAG(SOURCE_INTERNAL, EVENT_FREE),
		      create = TAG(SOURCE_LUA, EVENT_ALLOC);
	uint8_t tag = *in->at;

	if (tag == sweep)
		return decode_event(dialect, sweep, in, near, event, err);
	if (tag == create)
		return decode_event(dialect, create, in, near, event, err);
	return is_event(tag, last_source(dialect)) &&
	       decode_event(dialect, tag, in, near, event, err);
}

/* The hot loop. It stops at anything but a whole, good event, and leaves that to read_record(). */
static size_t decode_many(struct stream *stream, struct event *events, size_t room)
{
	struct regions near = { NO_REGION, NO_REGION };
	const enum dialect dialect = stream->dialect;
	struct cursor in = stream->in->window;
	struct event *event = events;
	const uint8_t *done = in.at;
	struct error ignored;

	while (event < events + room && cursor_left(&in) &&
	       decode_next(dialect, &in, &near, event, &ignored)) {
		if (unlikely(*done >> 2 == SOURCE_C))
			stream_end_c_table(stream);
		done = in.at;
		event++;
	}
	stream->in->window.at = done;
	return (size_t)(event - events);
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

/*
 * The profiler reads each object's symbols into memory from the VM's allocator, and reports that as
 * internal. No other code runs meanwhile, so it is all that lies within a table, and the few blocks
 * for the first object just before it.
 */
static void mark_symbol_dump(struct stream *stream, struct event_batch *batch)
{
	const struct cursor *next = &stream->in->window;
	struct event *event = batch->events, *end = event + batch->count;

	for (; stream->in_c_table && event < end; event++) {
		stream->in_c_table = event->source == SOURCE_INTERNAL;
		event->detail |= stream->in_c_table ? DETAIL_SYMBOL_DUMP : 0;
	}
	if (!cursor_left(next) || *next->at != TAG(SOURCE_C, EVENT_SYMBOL))
		return;
	for (size_t left = BLOCKS_PER_OBJECT;
	     left && end-- > event && end->source == SOURCE_INTERNAL && end->kind == EVENT_ALLOC;
	     left--)
		end->detail = DETAIL_SYMBOL_DUMP;
}

bool events_read(struct stream *stream, struct event_batch *batch, struct error *err)
{
	batch->new_proto = NO_PROTO;
	batch->count = decode_many(stream, batch->events, ARRAY_SIZE(batch->events));
	if (!batch->count && !read_record(stream, batch, err))
		return false;
	mark_symbol_dump(stream, batch);
	return true;
}
