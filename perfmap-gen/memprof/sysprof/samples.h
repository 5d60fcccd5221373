/* The body of a sysprof stream: a record for each tick of the profiling timer. */
#ifndef PERFMAP_MEMPROF_SYSPROF_SAMPLES_H
#define PERFMAP_MEMPROF_SYSPROF_SAMPLES_H

#include "perfmap-gen/memprof/stream/stream.h"

/* What the VM was doing, which is also a sample's first byte (LJ_VMST_* in lj_obj.h). */
enum vm_state {
	STATE_INTERPRETER,
	STATE_LUA,
	STATE_BUILTIN,
	STATE_C,
	STATE_GC,
	STATE_EXIT,
	STATE_RECORD,
	STATE_OPTIMIZE,
	STATE_ASSEMBLE,
	STATE_TRACE,
	STATE_COUNT,
};

enum frame_kind {
	FRAME_LUA = 1,
	FRAME_C,
	FRAME_BUILTIN,
};

struct lua_frame {
	enum frame_kind kind;
	uint64_t function; /* a prototype, a C function, or a built-in's number */
	uint64_t first_line;
};

/* Both stacks are innermost first. All zeroes is ready to be read into. */
struct sample {
	bool present; /* the record was a sample, not a symbol or the end */
	enum vm_state state;
	uint64_t trace; /* in STATE_TRACE, where the one Lua frame is the trace's first function */
	VEC(struct lua_frame) lua;
	VEC(uint64_t) host; /* return addresses */
};

void sample_deinit(struct sample *sample);

/* Reads the next record. */
bool samples_read(struct stream *stream, struct sample *sample, struct error *err);

#endif
