#ifndef PERFMAP_SYMBOLIZE_RUNTIMES_V8_CLASSIFY_H
#define PERFMAP_SYMBOLIZE_RUNTIMES_V8_CLASSIFY_H

#include "lib/symbolize/frame.h"

/* Marks V8's collector and compilers, by their symbols, and Node's own scripts and packages. */
void v8_classify(struct function *function);

#endif
