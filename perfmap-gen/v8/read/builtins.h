/*
 * V8's builtins and bytecode handlers, from the tables of its embedded blob. The symbols of an ELF
 * file name them too, but a file may be stripped, and Node 16 and 18 run an anonymous copy.
 */
#ifndef PERFMAP_V8_READ_BUILTINS_H
#define PERFMAP_V8_READ_BUILTINS_H

#include "lib/base/vec.h"
#include "lib/proc/maps.h"
#include "lib/v8/heap.h"

struct builtin {
	uint32_t offset; /* in the blob's code */
	uint32_t size;
	uint64_t name; /* the address of a C string */
	bool is_handler;
};

/* All zeroes is one that was not looked for. */
struct builtins {
	uint64_t code; /* where the blob lies in V8's binary; 0 if that is not known */
	uint64_t data;
	uint32_t code_size;
	bool was_listed;
	VEC(struct builtin) list; /* by offset */
};

void builtins_deinit(struct builtins *builtins);

/* Finds the blob, which is quick. `binary` is any mapping of V8's file. False until V8 starts. */
bool builtins_locate(struct builtins *builtins, const struct v8_heap *heap,
		     const struct mappings *mappings, const struct mapping *binary);

/* Fills the list, once, by a search of the file. It stays empty unless the tables agree. */
void builtins_list(struct builtins *builtins, const struct v8_heap *heap,
		   const struct mappings *mappings);

/* Where the blob's code would start if this mapping held a copy of it, or 0 if it does not. */
uint64_t builtins_copy_in(const struct builtins *builtins, const struct v8_heap *heap,
			  const struct mappings *mappings, const struct mapping *mapping);

const struct builtin *builtins_find(const struct builtins *builtins, uint64_t offset);

/* As V8 logs it: "Builtin:ArrayMap", or "BytecodeHandler:Ldar.Wide". */
bool builtin_add_name(const struct builtin *builtin, const struct v8_heap *heap, struct text *out);

#endif
