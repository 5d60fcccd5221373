/* The names of LuaJIT's built-in functions, which a stream does not carry. */
#ifndef PERFMAP_MEMPROF_SYMBOLS_BUILTINS_H
#define PERFMAP_MEMPROF_SYMBOLS_BUILTINS_H

#include "lib/base/span.h"

/* "string.rep" for 79. NULL for a number that is not known. */
const char *builtin_by_number(uint64_t number);

/* "table.remove" for "remove", the chunk name of a built-in that is bytecode; else the chunk. */
struct span builtin_by_chunk(struct span chunk);

#endif
