/* How Lua functions are spelt by our generators, and by LuaJIT's own perf support. */
#ifndef PERFMAP_SYMBOLIZE_RUNTIMES_LUAJIT_SPELLING_H
#define PERFMAP_SYMBOLIZE_RUNTIMES_LUAJIT_SPELLING_H

#include "lib/symbolize/names.h"

extern const struct language lua_language;
extern const struct spelling luajit_spelling;

#endif
