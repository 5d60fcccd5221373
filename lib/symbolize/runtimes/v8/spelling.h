/* How V8 spells JavaScript functions in its logs, from Node 16 on. */
#ifndef PERFMAP_SYMBOLIZE_RUNTIMES_V8_SPELLING_H
#define PERFMAP_SYMBOLIZE_RUNTIMES_V8_SPELLING_H

#include "lib/symbolize/names.h"

extern const struct language js_language;
extern const struct spelling v8_spelling;

/* The script in a function's name, as V8 spells it. Empty for any other name. */
struct span v8_script_of(struct span name);

#endif
