/*
 * Writes what V8's objects say about a piece of code as journal records: v8-script and v8-code, in
 * perfmap-formats(5). Both the agent and perfmap-v8 write them here, and lib/v8/notes.h reads them.
 *
 * The records must directly follow the `code` record that they describe. Their own time is 0. A
 * script is described once, with the first code that needs it.
 */
#ifndef PERFMAP_V8_DESCRIBE_H
#define PERFMAP_V8_DESCRIBE_H

#include "lib/v8/lines.h"

/* No call adds more than this. Nearly all add under 1 KiB. */
#define V8_DESCRIPTION_MAX (8 * MIB)

/*
 * The scripts that one journal has. All zeroes is an empty set, and a new journal needs that. Any
 * number of threads may share it. It may forget a script, which is then described again.
 */
struct v8_described {
	_Atomic uint64_t scripts[16384];
	_Atomic uint64_t map_bytes;
};

struct v8_describer {
	struct v8_heap *heap;
	struct v8_described *described;
	uint64_t isolate; /* any number that tells it from the process's other isolates */
};

/*
 * Adds whole lines. `address` is that of the `code` record, which need not be the true one. If a
 * check fails it adds a record that says so, and returns false.
 */
bool v8_describe(const struct v8_describer *describer, const struct v8_function *function,
		 const struct v8_instructions *code, uint64_t address, struct text *out);

/* The fields of a JitCodeEvent that has added bytecode or machine code. */
struct v8_event {
	uint64_t start;
	uint64_t size;
	uint64_t script; /* a Local<UnboundScript>: a handle of the SharedFunctionInfo, or 0 */
	struct span name;
	bool is_bytecode;
};

/*
 * The same from within V8's hook, where what is read must also agree with what V8 reports. Adds
 * nothing for code that is not a function's.
 */
void v8_describe_event(const struct v8_describer *describer, const struct v8_event *event,
		       struct text *out);

/* The record that says why a journal has no descriptions. `reason` is v8_heap_init()'s. */
void v8_describe_failure(const char *reason, struct text *out);

/* Adds the name that V8 would log, such as "JS:*total /srv/cart.js:10:15". */
bool v8_add_log_name(struct v8_heap *heap, const struct v8_function *function,
		     const struct v8_lines *lines, enum v8_tier tier, struct text *out);

#endif
