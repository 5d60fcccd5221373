/* Finds the machine code that holds an address, and gives functions and regular expressions names.
 */
#ifndef PERFMAP_V8_READ_CODE_H
#define PERFMAP_V8_READ_CODE_H

#include "lib/v8/describe.h"

#define SCRIPT_SLOTS 1024U

/* The line tables of the scripts that were last named. All zeroes is an empty one. */
struct scripts {
	struct script_slot {
		uint64_t object;
		int32_t id;
		struct v8_lines *lines;
	} slots[SCRIPT_SLOTS];
};

void scripts_deinit(struct scripts *scripts);

/* Adds the name that V8 would log. */
bool function_add_name(struct scripts *scripts, struct v8_heap *heap,
		       const struct v8_function *function, enum v8_tier tier, struct text *out);

/* The code whose first instruction is at `start`. It is quick to say no. */
bool code_starting_at(struct v8_heap *heap, uint64_t start, struct v8_instructions *out);

/* The code that holds `pc`, found by scanning back for its header. */
bool code_around(struct v8_heap *heap, uint64_t pc, struct v8_instructions *out);

/* Whether machine code was compiled from that function. */
bool code_is_of(struct v8_heap *heap, const struct v8_instructions *code,
		const struct v8_function *function);

/* Adds the name of a regular expression's code, if `regexp` is a JSRegExp that runs it. */
bool regexp_add_name(struct v8_heap *heap, uint64_t regexp, const struct v8_instructions *code,
		     struct text *out);

/* For code that has no better name. */
#define UNKNOWN_REGEXP "RegExp:<unknown>"
#define UNKNOWN_STUB "Stub:<unknown>"

#endif
