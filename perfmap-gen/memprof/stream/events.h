/* The body of a memprof stream: one event for each call of the VM's allocator. */
#ifndef PERFMAP_MEMPROF_STREAM_EVENTS_H
#define PERFMAP_MEMPROF_STREAM_EVENTS_H

#include "perfmap-gen/memprof/stream/stream.h"

/* An event's first byte is `source << 2 | kind`. Bit 0 says obtained, and bit 1 released. */
enum event_kind {
	EVENT_SYMBOL,
	EVENT_ALLOC,
	EVENT_FREE,
	EVENT_REALLOC,
};

enum event_source {
	SOURCE_INTERNAL = 1,
	SOURCE_LUA,
	SOURCE_C,
	SOURCE_TRACE,
};

/* The detail of an internal event that the profiler itself caused, by reading C symbols. */
#define DETAIL_SYMBOL_DUMP 1

/* What an event does not have is 0. */
struct event {
	enum event_kind kind;
	enum event_source source;
	uint64_t owner;	 /* a prototype, a C function, or a trace's number */
	uint64_t detail; /* the line, or the machine code of a version 2 trace */
	uint64_t old_address;
	uint64_t old_size;
	uint64_t new_address; /* 0 also if the allocator refused */
	uint64_t new_size;
};

/* Events with no symbol between them, so that the table is right for all. */
struct event_batch {
	size_t count;
	uint32_t new_proto; /* announced in place of any events, or NO_PROTO */
	struct event events[256];
};

/* Reads on. The batch may be empty before the stream has ended. */
bool events_read(struct stream *stream, struct event_batch *batch, struct error *err);

#endif
