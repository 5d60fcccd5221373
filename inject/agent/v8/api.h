/*
 * The little of V8's public API that we use, declared by its C++ symbols so that no header of
 * Node's is needed. A method takes `this` first. All are weak: v8_missing() finds out what a build
 * lacks.
 */
#ifndef PERFMAP_INJECT_AGENT_V8_API_H
#define PERFMAP_INJECT_AGENT_V8_API_H

#include "lib/base/span.h"

#include <ucontext.h>

#define IMPORT(symbol) __asm__(symbol) __attribute__((weak, visibility("default")))

struct isolate;

/* v8::JitCodeEvent, from v8-callbacks.h. The same in V8 9.4 (Node 16) to 14 (Node 26). */
struct code_event {
	uint32_t type;
	uint32_t code_type;
	uint64_t start;
	uint64_t size;
	const void *script;
	const void *user_data;
	const void *wasm_source;
	union {
		const char *name; /* not NUL-terminated */
		uint64_t new_start;
	};
	size_t name_size;
	uint64_t rest_of_union;
	struct isolate *isolate;
};

#define V8_NEWEST_TESTED 14
#define V8_FIRST_WITH_COLUMNS 11 /* Node 20 */

enum {
	V8_CODE_ADDED,
	V8_CODE_MOVED
};
enum {
	V8_BYTECODE,
	V8_MACHINE_CODE,
	V8_WASM_CODE
};
/* v8::JitCodeEventOptions */
enum {
	V8_NEW_CODE_ONLY,
	V8_LIST_EXISTING
};

/* v8::RegisterState and v8::SampleInfo, from v8-unwinder.h, with room for later fields. */
struct v8_registers {
	const void *pc;
	const void *sp;
	const void *fp;
	const void *rest[5];
};

struct v8_sample {
	size_t frames;
	uint64_t rest[15];
};

typedef size_t v8_heap_limit_handler(void *data, size_t limit, size_t initial_limit);
typedef void v8_code_handler(const struct code_event *event);
typedef void v8_interrupt_handler(struct isolate *isolate, void *data);

const char *v8_version(void) IMPORT("_ZN2v82V810GetVersionEv");
struct isolate *v8_try_get_current(void) IMPORT("_ZN2v87Isolate13TryGetCurrentEv");
bool v8_in_context(struct isolate *isolate) IMPORT("_ZN2v87Isolate9InContextEv");
bool v8_is_locked(struct isolate *isolate) IMPORT("_ZN2v86Locker8IsLockedEPNS_7IsolateE");
void v8_request_interrupt(struct isolate *isolate, v8_interrupt_handler *handler, void *data)
	IMPORT("_ZN2v87Isolate16RequestInterruptEPFvPS0_PvES2_");
void v8_set_code_handler(struct isolate *isolate, int options, v8_code_handler *handler) IMPORT(
	"_ZN2v87Isolate22SetJitCodeEventHandlerENS_19JitCodeEventOptionsEPFvPKNS_12JitCodeEventEE");
void v8_get_code_range(struct isolate *isolate, uint64_t *start, size_t *size)
	IMPORT("_ZN2v87Isolate12GetCodeRangeEPPvPm");
void v8_get_builtins_range(struct isolate *isolate, uint64_t *start, size_t *size)
	IMPORT("_ZN2v87Isolate20GetEmbeddedCodeRangeEPPKvPm");
void v8_get_stack_sample(struct isolate *isolate, const struct v8_registers *registers,
			 uint64_t *frames, size_t limit, struct v8_sample *sample)
	IMPORT("_ZN2v87Isolate14GetStackSampleERKNS_13RegisterStateEPPvmPNS_10SampleInfoE");
void v8_on_near_heap_limit(struct isolate *isolate, v8_heap_limit_handler *handler, void *data)
	IMPORT("_ZN2v87Isolate24AddNearHeapLimitCallbackEPFmPvmmES1_");

/* The name of a function that we need and this V8 lacks, or NULL. */
const char *v8_missing(void);

/* Later than any that the layouts above are known to fit. */
bool v8_is_untested(void);

/*
 * A listing gives a script's top-level code no place, unlike the events for its later tiers. This
 * is what to add so that all have one name, or NULL.
 */
const char *v8_missing_place(struct span name);

/*
 * The isolate that the calling thread runs JavaScript in, or NULL. Safe in a signal handler, which
 * passes its context; others pass NULL.
 */
struct isolate *v8_own_isolate(const ucontext_t *context);

/* Says whether the address is in code that V8 has compiled at run time. */
bool v8_is_compiled_code(struct isolate *isolate, uint64_t address);

/* The same, with V8's built-ins and bytecode handlers. */
bool v8_is_generated_code(struct isolate *isolate, uint64_t address);

/* Of the old generation. The isolate dies when that outgrows its limit. */
struct v8_heap_use {
	uint64_t used;
	uint64_t limit;
};

/* On the isolate's thread. */
struct v8_heap_use v8_measure_heap(struct isolate *isolate, bool may_read);

/*
 * Fills `frames` with the calling thread's return addresses into code that V8 has compiled,
 * innermost first, and returns their number.
 */
size_t v8_compiled_frames(struct isolate *isolate, uint64_t *frames, size_t limit);

/* Discards all optimised code. On the isolate's thread. False if this V8 offers no way. */
bool v8_deoptimise(struct isolate *isolate);

#endif
