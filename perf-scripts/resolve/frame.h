/* The user frames of one sample, while they are worked out. */
#ifndef PERFMAP_RESOLVE_FRAME_H
#define PERFMAP_RESOLVE_FRAME_H

#include "lib/perfdata/format.h"

#include <stddef.h>

/* More than a record can hold. */
#define FRAMES_MAX (PERF_RECORD_SIZE_MAX / sizeof(uint64_t))

/* What became of a frame. The first three are in the order of enum language. */
enum fate {
	FATE_OTHER, /* named by us, as are the next two */
	FATE_JS,
	FATE_LUA,
	FATE_NATIVE, /* named by its file's own symbols */

	FATE_FIRST_UNNAMED,
	FATE_NO_SOURCE = FATE_FIRST_UNNAMED, /* JIT code of a process that nothing describes */
	FATE_NOT_YET,			     /* before its journal starts */
	FATE_STOPPED,			     /* after that stops */
	FATE_NOT_LISTED,		     /* the journal or map has nothing there */
	FATE_INTERPRETED,		     /* JavaScript, without the stack that tells which */
	FATE_NO_FILE,
	FATE_NO_SYMBOL,
	FATE_NO_CODE, /* nothing executable is there: the frame pointer was no such thing */
	FATE_COUNT
};

struct frame {
	uint64_t address; /* for the output: in a symbol file if we have named it, else the ip */
	uint64_t ip;	  /* in the process; for an unwound caller, its return address less one */
	uint64_t sp;	  /* 0 unless it was unwound */
	struct binary *binary;
	enum fate fate;
};

/* How a stack ended. */
enum stack_end {
	STACK_AS_RECORDED, /* the kernel walked it, or there is none */
	STACK_WHOLE,
	STACK_DUMP_SHORT,
	STACK_LOST,
	STACK_END_COUNT
};

/* Innermost first. */
struct frames {
	size_t count;
	enum stack_end end;
	struct frame items[FRAMES_MAX];
};

#endif
