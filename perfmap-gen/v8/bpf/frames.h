/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Follows the frame pointers of a stack. V8's code always keeps them, but libc, libuv, OpenSSL and
 * LuaJIT may not. Where the chain breaks, a scan finds the next frame that looks like V8's.
 *
 * The scan may find a frame that has returned, in a buffer that was never filled. To list it is
 * harmless: the entries only say which functions to name, and the stack itself is unwound later,
 * from its copy, by CFI. But its chain may lead past the live frames, or seem to be the last. So
 * once a scan has begun, only the links between V8's frames are followed, and all the rest of the
 * stack is scanned.
 */
#ifndef PERFMAP_V8_BPF_FRAMES_H
#define PERFMAP_V8_BPF_FRAMES_H

#include "perfmap-gen/v8/bpf/await.h"

/* Words of `walk->frame`, which ends with the caller's frame pointer and the return address. */
#define FRAME_RETURN (FRAME_WORDS - 1)
#define FRAME_LINK (FRAME_RETURN - 1)
#define FRAME_CONTEXT (FRAME_LINK - 1) /* a stub has twice its StackFrame::Type there */
#define FRAME_FUNCTION (FRAME_LINK - 2)
#define FRAME_BYTECODE_ARRAY (FRAME_LINK - 4)
#define FRAME_BYTECODE_OFFSET (FRAME_LINK - 5)

/* The frame by which C++ calls JavaScript: ENTRY or CONSTRUCT_ENTRY. */
#define ENTRY_MARKER 2
#define CONSTRUCT_ENTRY_MARKER 4
#define MARKER_LIMIT 128

/* Machine code counts as new in pieces of this size. */
#define CODE_PIECE 1024U
#define CREDIBLE_CHAIN 3
/* What looks like a stub's frame may be a number and a pointer, so its link must be short. */
#define MAX_STUB_LINK 512U
#define LOWEST_CODE 4096U
#define MAX_STEPS (2 * WALKER_MAX_FRAMES + WALKER_MAX_STACK / (SCAN_WORDS * 8))

static __always_inline bool is_above(const struct walk *walk, uint64_t link, uint64_t address)
{
	return link > address && link < walk->out.summary.top && link % 8 == 0;
}

static __always_inline bool is_marker(uint64_t word)
{
	return word && word < MARKER_LIMIT && word % 2 == 0;
}

static long test_word(uint32_t index, struct walk **context)
{
	struct walk *walk = *context;
	const uint64_t *words = &walk->block[index % SCAN_WORDS];

	walk->scanned += 8;
	if (!is_above(walk, words[2], walk->scanned) ||
	    !(is_marker(words[1]) || (is_object(words[1]) && is_object(words[0]))))
		return LOOP_ON;
	walk->fp = walk->scanned;
	return LOOP_DONE;
}

/* Looks for a frame in the next block above `walk->scanned`. A block never spans two pages. */
static __always_inline void scan(struct walk *walk)
{
	const uint64_t start = walk->scanned + 8;
	const uint32_t count = SCAN_WORDS - start / 8 % SCAN_WORDS;
	uint32_t size = count * 8;

	barrier_var(size);
	if (size > SCAN_WORDS * 8)
		return;
	fetch(walk->block, 16, start - 16);
	if (fetch(walk->block + 2, size, start))
		bpf_loop(count, test_word, &walk, 0);
	else
		walk->scanned += size;
}

/* An entry frame saves the place where JavaScript last called C++, which is 0 if it never did. */
static __always_inline bool is_outermost_entry(const struct walk *walk)
{
	const uint64_t marker = walk->frame[FRAME_CONTEXT];

	return (marker == ENTRY_MARKER || marker == CONSTRUCT_ENTRY_MARKER) &&
	       !walk->frame[FRAME_LINK - ENTRY_FRAME_NEXT_EXIT];
}

static __always_inline uint32_t classify(struct walk *walk, bool calls_function)
{
	uint32_t kind;

	if (!is_object(walk->frame[FRAME_CONTEXT]))
		return walk->chain + 1 >= CREDIBLE_CHAIN && is_outermost_entry(walk)
			       ? WALKER_OUTERMOST
			       : WALKER_OTHER;
	kind = identify_function(walk, walk->frame[FRAME_FUNCTION]);
	if (kind == FUNCTION_OF_SCRIPT)
		return WALKER_FUNCTION;
	if (kind == FUNCTION_BUILTIN && walk->vm.follows_await && !walk->promise &&
	    calls_function && start_at_resumer(walk))
		return WALKER_RESUMER;
	return WALKER_OTHER;
}

/* Code without frame pointers may keep any pointer in that register. */
static __always_inline bool is_frame(const struct walk *walk)
{
	const uint64_t context = walk->frame[FRAME_CONTEXT], pc = walk->frame[FRAME_RETURN];

	if (pc < LOWEST_CODE || (pc >= walk->out.summary.sp && pc < walk->out.summary.top))
		return false;
	return !walk->has_scanned || is_marker(context) || is_object(context);
}

/* Optimised code may spill an object and a small integer to the same two places. */
static __always_inline bool is_interpreted(struct walk *walk)
{
	return !(uint32_t)walk->frame[FRAME_BYTECODE_OFFSET] &&
	       load(walk, walk->frame[FRAME_BYTECODE_ARRAY], 1) == walk->vm.bytecode_type;
}

static __always_inline void take_frame(struct walk *walk)
{
	const uint64_t fp = walk->fp, link = walk->frame[FRAME_LINK];
	const uint32_t kind = classify(walk, walk->chain && walk->last_kind == WALKER_FUNCTION);

	emit(walk, kind, (uint32_t)(fp - walk->out.summary.sp));
	/* New machine code is met first as the innermost. */
	if (kind == WALKER_FUNCTION && !walk->has_function && !is_interpreted(walk))
		note_function(walk, walk->pc / CODE_PIECE);
	walk->has_function |= kind == WALKER_FUNCTION;
	walk->pc = walk->frame[FRAME_RETURN];
	walk->last_kind = kind;
	walk->chain++;
	/* A register that merely points into the stack seldom leads on for long. */
	if (kind != WALKER_OTHER || walk->chain >= CREDIBLE_CHAIN || walk->has_scanned)
		walk->scanned = fp;
	if (kind == WALKER_FUNCTION)
		walk->has_left_v8 = false;
	else if (kind == WALKER_OUTERMOST)
		walk->has_left_v8 = !walk->has_scanned;
	walk->fp = is_above(walk, link, fp) ? link : 0;
	if (walk->has_scanned && kind != WALKER_FUNCTION && link - fp > MAX_STUB_LINK)
		walk->fp = 0;
}

static long step(uint32_t index UNUSED, struct walk **context)
{
	struct walk *walk = *context;

	if (walk->fp && fetch(walk->frame, sizeof(walk->frame), walk->fp - FRAME_LINK * 8) &&
	    is_frame(walk)) {
		take_frame(walk);
		return ++walk->frames < WALKER_MAX_FRAMES ? LOOP_ON : LOOP_DONE;
	}
	walk->fp = 0;
	walk->chain = 0;
	if (walk->has_left_v8 || walk->scanned + 8 >= walk->out.summary.top)
		return LOOP_DONE;
	walk->has_scanned = true;
	scan(walk);
	return LOOP_ON;
}

static __always_inline void walk_frames(struct walk *walk, uint64_t fp)
{
	walk->pc = walk->out.summary.ip;
	walk->has_scanned = false;
	walk->scanned = walk->out.summary.sp - 8;
	walk->fp = is_above(walk, fp, walk->scanned) ? fp : 0;
	bpf_loop(MAX_STEPS, step, &walk, 0);
	/* Frames that were not walked have no names, so the copy must end before them. */
	if (walk->fp) {
		walk->out.summary.top = walk->fp;
		walk->out.summary.is_cut = true;
	}
}

#endif
