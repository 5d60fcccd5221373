/*
 * What perfmap-luajit finds out about a LuaJIT and perfmap-resolve needs: the interpreter's shape,
 * and the records that carry it in a journal.
 */
#ifndef PERFMAP_LUAJIT_JOURNAL_RECORDS_H
#define PERFMAP_LUAJIT_JOURNAL_RECORDS_H

#include "lib/base/text.h"
#include "lib/luastack/names.h"

#define LUAJIT_VM_RECORD "lua-vm"
#define LUAJIT_LINES_RECORD "lua-lines"
#define LUAJIT_TRACE_RECORD "lua-trace"

#define LUAJIT_MAX_EDGES 8

/* Offsets count from `start`. */
struct luajit_interpreter {
	uint64_t start;
	uint32_t size;
	bool gc64;
	uint32_t cframe_size; /* with the saved registers and the return address */
	uint32_t cframe_locals;
	/* The code through which traces leave, while it is below the C frame. Empty without them.
	 */
	uint32_t exit_start;
	uint32_t exit_end;
	/* Where a C frame is built (at the push of rbx) and removed (at the pop of r14). */
	uint32_t prologues[LUAJIT_MAX_EDGES];
	uint32_t epilogues[LUAJIT_MAX_EDGES];
	uint32_t prologue_count;
	uint32_t epilogue_count;
};

static inline bool luajit_is_interpreter(const struct luajit_interpreter *interpreter,
					 uint64_t address)
{
	return address - interpreter->start < interpreter->size;
}

/* The fields of a LUAJIT_VM_RECORD. The first adds a tab before each. */
void luajit_add_interpreter(struct text *out, const struct luajit_interpreter *interpreter);
bool luajit_parse_interpreter(struct span fields, struct luajit_interpreter *interpreter);

/* The other records end in a table, "KEY:VALUE,KEY:VALUE" in hex, whose keys ascend. */
void luajit_add_step(struct text *out, bool is_first, uint64_t key, uint64_t value);
bool luajit_take_step(struct span *table, uint64_t *key, uint64_t *value);

#endif
