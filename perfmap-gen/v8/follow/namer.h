/*
 * Keeps a journal right for one address at a time. Nothing tells us when V8 makes, moves or frees
 * code, so code is listed when a sample holds it, at a time just before that sample.
 */
#ifndef PERFMAP_V8_FOLLOW_NAMER_H
#define PERFMAP_V8_FOLLOW_NAMER_H

#include "perfmap-gen/v8/bpf/protocol.h"
#include "perfmap-gen/v8/follow/listed.h"
#include "perfmap-gen/v8/read/code.h"
#include "perfmap-gen/v8/read/target.h"
#include "perfmap-gen/v8/read/wasm.h"

#define NAMER_MODULES 32U

/* Set the first two, and leave the rest as zeroes. */
struct namer {
	struct target *target;
	struct text *journal;

	/* Of the sample in hand: */
	uint64_t time; /* for its records */
	uint32_t tid;

	struct listing listing;
	struct scripts scripts;
	struct v8_described described;
	struct wasm_module modules[NAMER_MODULES];
	unsigned int next_module; /* to be replaced */
	struct u64map no_code;	  /* when a search last found nothing, by page */
	struct u64map arrays;	  /* where a suspended function had its bytecode, by its address */
};

void namer_deinit(struct namer *namer);

/* Words of the stack around a frame, among which may be the object that its code belongs to. */
struct clues {
	uint64_t instance; /* what a WebAssembly frame has where a function's has the function */
	const uint64_t *words;
	size_t count;
};

/* Each of these says whether the journal now names the address rightly. */

/* `array` is tagged. Unless `may_have_moved`, the function must still have that very array. */
bool namer_list_bytecode(struct namer *namer, const struct walker_function *ids, uint64_t array,
			 bool may_have_moved);

/* Machine code of this function, and of no other. */
bool namer_list_function(struct namer *namer, const struct walker_function *ids, uint64_t pc);

/* For a pc whose function is not known: code of no function, or code that is listed already. */
bool namer_list_code(struct namer *namer, uint64_t pc, const struct clues *clues);

/* The copy of the interpreter that --interpreted-frames-native-stack gives each function. */
bool namer_list_trampoline(struct namer *namer, uint64_t pc);

void namer_list_builtin(struct namer *namer, const struct region *region, uint64_t pc);

/* For a return address into a function whose code is gone: it gets the function's name alone. */
bool namer_list_call(struct namer *namer, const struct walker_function *ids, uint64_t pc);

/* Makes sure that the journal has no name there. */
void namer_forget(struct namer *namer, uint64_t address);

/* The address of the bytecode at `offset` in a suspended function, or 0. */
uint64_t namer_list_awaiter(struct namer *namer, const struct walker_function *ids,
			    uint32_t offset);

#endif
