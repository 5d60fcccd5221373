/* The names of a WebAssembly module's functions, from its binary form. */
#ifndef PERFMAP_V8_READ_WASM_NAMES_H
#define PERFMAP_V8_READ_WASM_NAMES_H

#include "lib/base/hash.h"
#include "lib/v8/heap.h"

#define WASM_MAGIC 0x000000016d736100 /* "\0asm", version 1 */

/* Adds function index -> offset << 32 | size for each name before any damage. */
void wasm_names_read(struct u64map *names, const struct v8_heap *heap, uint64_t bytes,
		     uint64_t size);

#endif
