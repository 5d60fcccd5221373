/*
 * Perf's jitdump files (jit-PID.dump), as Node's --perf-prof, the JVM's agent, .NET, CPython and
 * others write them. The code's bytes are skipped, and a line table is read when it is first
 * needed.
 */
#ifndef PERFMAP_MAP_JITDUMP_H
#define PERFMAP_MAP_JITDUMP_H

#include "lib/base/input.h"
#include "lib/base/strset.h"
#include "lib/map/timeline.h"

struct jitdump_line {
	const char *file; /* NULL for the function's own; lasts as long as the jitdump */
	uint32_t offset;  /* in the code, from which on this holds */
	uint32_t line;
	uint32_t column; /* from 1; only V8 gives one, else 0 */
};

struct jitdump {
	uint32_t pid;	    /* as the writer saw itself */
	bool counts_cycles; /* its times are the CPU's own, so it is read as a plain map */
	bool from_v8;
	struct input in;
	struct u64map tables; /* from a code's tag to its first line and count in `lines` */
	VEC(struct jitdump_line) lines;
	struct strset files;
};

/* Whether a file that starts with these bytes is a jitdump. */
bool jitdump_has_magic(struct span start);

/* Reads the header. Takes the descriptor over, also when it fails. Errors name the file. */
bool jitdump_open(struct jitdump *dump, int fd, const char *name, struct error *err);
/* Safe on all zeroes, and after a failed open. */
void jitdump_close(struct jitdump *dump);

/*
 * Adds all code and moves to the timeline, with `clock_offset` added to their times, and uses the
 * codes' tags. After a failure the timeline holds all that came before it; the error's code is
 * ENODATA if the file is merely cut, as it usually is while its writer runs.
 */
bool jitdump_read(struct jitdump *dump, int64_t clock_offset, struct timeline *timeline,
		  struct error *err);

/*
 * The source line of the instruction at `offset` in a code that jitdump_read() added. False if it
 * is not known. For a return address, ask for the byte before it. `own_file` is the one in the
 * code's name, or empty: V8 garbles its copies in the table.
 */
bool jitdump_find_line(struct jitdump *dump, const struct code *code, struct span own_file,
		       uint64_t offset, struct jitdump_line *out);

#endif
