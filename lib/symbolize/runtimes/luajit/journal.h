/* What a LuaJIT's journal says beside its code records. */
#ifndef PERFMAP_SYMBOLIZE_RUNTIMES_LUAJIT_JOURNAL_H
#define PERFMAP_SYMBOLIZE_RUNTIMES_LUAJIT_JOURNAL_H

#include "lib/luajit/journal_records.h"
#include "lib/map/journal.h"

struct lua_step {
	uint64_t offset;
	uint64_t value;
};

/* Of the function or trace that is at `start` from `time` on. */
struct lua_table {
	uint64_t start;
	uint64_t time;
	size_t first_step;
	size_t step_count;
	uint32_t trace; /* its number, or 0 for a function */
	uint32_t stack_adjust;
};

struct lua_vm_record {
	uint64_t time;
	struct luajit_interpreter interpreter;
};

/* All zeroes is an empty one. */
struct lua_journal {
	VEC(struct lua_vm_record) vms;
	VEC(struct lua_table) tables;
	VEC(struct lua_step) steps;
	bool is_sorted;
};

void lua_journal_deinit(struct lua_journal *journal);

/* Skips records of other kinds, and damaged ones. False when memory runs out. */
bool lua_journal_take(struct lua_journal *journal, const struct journal_record *record);

/* The interpreter was there before we noticed it, so the first one answers for earlier times. */
const struct luajit_interpreter *lua_journal_interpreter(const struct lua_journal *journal,
							 uint64_t time);

/* NULL if the journal has none. */
const struct lua_table *lua_journal_table(struct lua_journal *journal, uint64_t start,
					  uint64_t time);

/* A function's line or a trace's pc at that offset from its start; 0 if it is not known. */
uint64_t lua_journal_value(const struct lua_journal *journal, const struct lua_table *table,
			   uint64_t offset);

#endif
