/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Finds the functions that await the running one, as V8 does for Error.stack in
 * CaptureAsyncStackTrace(). It must happen at the sample, because the promises soon settle.
 *
 * V8 exports no constants for these objects. The offsets are from its .tq files, for Node 16 to 26.
 */
#ifndef PERFMAP_V8_BPF_AWAIT_H
#define PERFMAP_V8_BPF_AWAIT_H

#include "perfmap-gen/v8/bpf/functions.h"

#define MAX_PROMISES 128

/* Fields, as indexes of words. */
#define CONTEXT_FIRST_SLOT 4 /* what awaits, or the promise that a resolve function settles */
#define CONTEXT_CAPABILITY 5 /* of the function that Promise.all() gives to each element */
#define GENERATOR_FUNCTION 3
#define GENERATOR_OFFSET 6
#define GENERATOR_PROMISE 10 /* an async generator has its queue of requests here */
#define REQUEST_PROMISE 4
#define CAPABILITY_PROMISE 1
#define PROMISE_REACTIONS 3
/* From Node 22, the embedder's data comes first, and these lie one word later. */
#define REACTION_NEXT 1
#define REACTION_FULFILL 3
#define REACTION_PROMISE 4

/* The promise that an object stands for, or 0. */
static __noinline uint64_t promise_of(struct walk *walk, uint64_t object)
{
	const uint32_t type = load(walk, object, REQUEST_PROMISE + 1);

	if (type == walk->vm.capability_type)
		return walk->object[CAPABILITY_PROMISE];
	if (type == walk->vm.request_type)
		return walk->object[REQUEST_PROMISE];
	return type == walk->vm.promise_type ? object : 0;
}

/*
 * Loads the async function or generator that a builtin closure resumes, and returns true. If the
 * closure is another kind, it leaves its context loaded, and `walk->context_type` set.
 */
static __noinline bool load_awaiter(struct walk *walk, uint64_t context)
{
	uint32_t type;

	walk->context_type = load(walk, context, CONTEXT_CAPABILITY + 1);
	if (walk->context_type != walk->vm.await_context_type)
		return false;
	type = load(walk, walk->object[CONTEXT_FIRST_SLOT], GENERATOR_PROMISE + 1);
	return type == walk->vm.async_function_type || type == walk->vm.async_generator_type;
}

/* Steps through a handler that is V8's own, and says whether that settles another promise. */
static __always_inline bool follow_builtin(struct walk *walk, uint64_t context)
{
	uint64_t capability, offset;

	if (load_awaiter(walk, context)) {
		walk->promise = walk->object[GENERATOR_PROMISE];
		offset = walk->object[GENERATOR_OFFSET];
		/* A gap in the chain would show a call that nobody made. */
		if (identify_function(walk, walk->object[GENERATOR_FUNCTION]) == FUNCTION_OF_SCRIPT)
			emit(walk, WALKER_AWAITER, (uint32_t)(offset >> 32));
		else
			walk->promise = 0;
		return true;
	}
	if (walk->context_type != walk->vm.function_context_type)
		return false;
	capability = walk->object[CONTEXT_CAPABILITY];
	walk->promise = promise_of(walk, walk->object[CONTEXT_FIRST_SLOT]);
	if (!walk->promise && load(walk, capability, 2) == walk->vm.capability_type)
		walk->promise = capability;
	return walk->promise;
}

static long follow_promise(uint32_t index UNUSED, struct walk **context)
{
	struct walk *walk = *context;
	uint64_t handler, derived;

	/* A promise that has settled holds its result instead, which is never a reaction. */
	if (load(walk, promise_of(walk, walk->promise), PROMISE_REACTIONS + 1) !=
		    walk->vm.promise_type ||
	    load(walk, walk->object[PROMISE_REACTIONS], REACTION_PROMISE + 2) !=
		    walk->vm.reaction_type)
		return LOOP_DONE;
	/* Only a lone reaction has 0 for the next. With several, no caller is the true one. */
	if (!walk->object[REACTION_NEXT + 1]) {
		handler = walk->object[REACTION_FULFILL + 1];
		derived = walk->object[REACTION_PROMISE + 1];
	} else if (!walk->object[REACTION_NEXT]) {
		handler = walk->object[REACTION_FULFILL];
		derived = walk->object[REACTION_PROMISE];
	} else {
		return LOOP_DONE;
	}
	if (identify_function(walk, handler) != FUNCTION_BUILTIN ||
	    !follow_builtin(walk, walk->context))
		walk->promise = derived;
	return LOOP_ON;
}

/* For the frame of the builtin that was last identified. Says whether it resumed a function. */
static __always_inline bool start_at_resumer(struct walk *walk)
{
	if (!load_awaiter(walk, walk->context))
		return false;
	walk->promise = walk->object[GENERATOR_PROMISE];
	return true;
}

static __always_inline void walk_awaiters(struct walk *walk)
{
	if (walk->promise)
		bpf_loop(MAX_PROMISES, follow_promise, &walk, 0);
}

#endif
