/*
 * A trace runs through the functions that it calls without making frames for them. But it must be
 * able to leave at any guard, so it keeps snapshots (lj_snap.c) that say which frames to make then.
 * They are read here as a table from machine code to Lua frames.
 */
#include "perfmap-gen/luajit/trace/traces.h"

/* SnapShot. Before March 2021 it had no code offset, and its count of entries came earlier. */
#define SNAPSHOT_BYTES 12U
#define SNAPSHOT_FIRST_IR 4U
#define SNAPSHOT_CODE_OFFSET 6U
#define SNAPSHOT_ENTRIES(has_offsets) ((has_offsets) ? 10U : 8U)
/* Before 2019 a trace's header had another shape, which reads as a size beyond this. */
#define MAX_SNAPMAP_WORDS 131071U

/* SnapEntry */
#define ENTRY_SLOT(entry) ((entry) >> 24)
#define ENTRY_REFERENCE(entry) ((entry)&0xffffU)
#define ENTRY_IS_FRAME 0x10000U
#define ENTRY_IS_CONTINUATION 0x20000U
#define LOWEST_LINK_SLOT(gc64) LJ_PICK(gc64, 1, 0)

#define MAX_LINKS 256U

/* The words of one snapshot: an entry for each changed slot, then the pc and what follows it. */
struct snapshot {
	const uint32_t *entries;
	uint32_t entry_count;
	uint32_t word_count;
	uint16_t first_ir;
	uint32_t end_ir;
};

/* The frame links, innermost first. A continuation's is followed by its caller's pc. */
struct links {
	uint64_t pc;
	uint64_t words[MAX_LINKS];
	uint32_t count;
};

/* With GC64 a link is a slot like any other, whose value is a 64-bit constant of the IR. */
static bool read_wide_links(const struct decoding *decoding, const struct snapshot *snapshot,
			    struct links *links)
{
	const uint64_t ir = lj_u64(decoding->trace->header + LJ_TRACE_IR(true));
	const uint32_t *tail = snapshot->entries + snapshot->entry_count;
	bool wants_pc = false;

	if (snapshot->word_count != snapshot->entry_count + 2)
		return false;
	links->pc = ((uint64_t)tail[1] << 32 | tail[0]) >> 8;
	for (uint32_t i = snapshot->entry_count;
	     i-- && ENTRY_SLOT(snapshot->entries[i]) > LOWEST_LINK_SLOT(true);) {
		const uint32_t entry = snapshot->entries[i];
		uint64_t word;

		if (!(entry & (wants_pc ? ENTRY_IS_CONTINUATION : ENTRY_IS_FRAME)))
			continue;
		word = memory_integer(decoding->heap->memory,
				      ir + (ENTRY_REFERENCE(entry) + 1ULL) * IR_BYTES, IR_BYTES);
		links->words[links->count++] = word;
		wants_pc = !wants_pc && (word & LJ_LINK_TYPE_MASK) == LJ_LINK_CONTINUATION;
	}
	return true;
}

static bool read_narrow_links(const struct snapshot *snapshot, struct links *links)
{
	if (snapshot->word_count - snapshot->entry_count > MAX_LINKS)
		return false;
	links->pc = snapshot->entries[snapshot->entry_count];
	for (uint32_t i = snapshot->entry_count + 1; i < snapshot->word_count; i++)
		links->words[links->count++] = snapshot->entries[i];
	return true;
}

/* `pc` points at the instruction. A built-in's stub gives no frame, and is no failure. */
static bool add_frame(const struct decoding *decoding, uint64_t pc)
{
	const struct heap *heap = decoding->heap;
	struct trace_frame frame;
	uint64_t proto;

	if (pc - decoding->global < heap->layout->dispatch + LJ_DISPATCH_AND_STUBS)
		return true;
	proto = proto_around(heap, pc);
	frame.function = functions_learn(decoding->functions, heap, proto);
	if (!frame.function)
		return false;
	frame.function->is_pinned = true;
	frame.index =
		(uint32_t)(pc - proto - LJ_PROTO_BYTES(heap_is_gc64(heap))) / LJ_INSTRUCTION_SIZE;
	return vec_push(&decoding->trace->frames, frame);
}

/* xpcall() keeps its handler between the two frames, and pcall() keeps nothing. */
static bool add_protected_call(const struct decoding *decoding, uint64_t link)
{
	const bool plain = lj_link_distance(link) == LJ_FRAME_BYTES(heap_is_gc64(decoding->heap));

	return vec_push(&decoding->trace->frames,
			(struct trace_frame){ .index = plain ? LJ_ID_PCALL : LJ_ID_XPCALL });
}

static bool add_frames(const struct decoding *decoding, const struct links *links)
{
	bool sound = add_frame(decoding, links->pc);

	for (uint32_t i = 0; sound && i < links->count; i++) {
		const uint64_t link = links->words[i];
		const uint64_t type = link & LJ_LINK_TYPE_MASK;

		if (lj_link_is_lua(link))
			sound = add_frame(decoding, link - LJ_INSTRUCTION_SIZE);
		else if (type == LJ_LINK_PCALL || type == LJ_LINK_PCALL_HOOKED)
			sound = add_protected_call(decoding, link);
		else if (type == LJ_LINK_CONTINUATION && ++i < links->count)
			/* The FFI's metamethods continue with a link where the pc would be. */
			sound = !lj_link_is_lua(links->words[i]) ||
				add_frame(decoding, links->words[i] - LJ_INSTRUCTION_SIZE);
	}
	return sound;
}

/* The lowest frame is on the Lua stack already, so only a tail call marks its slot as a frame's. */
static bool is_after_tail_call(const struct snapshot *snapshot, bool gc64)
{
	for (uint32_t i = 0; i < snapshot->entry_count; i++) {
		const uint32_t entry = snapshot->entries[i];

		if (ENTRY_SLOT(entry) == LOWEST_LINK_SLOT(gc64) && entry & ENTRY_IS_FRAME)
			return true;
	}
	return false;
}

static bool is_after_call(const struct heap *heap, uint64_t pc)
{
	const uint64_t last = memory_integer(heap->memory, pc - LJ_INSTRUCTION_SIZE, 1);

	return last == OP_CALL || last == OP_CALLM;
}

static void add_place(const struct decoding *decoding, const struct snapshot *snapshot,
		      uint32_t offset)
{
	struct trace *trace = decoding->trace;
	struct trace_place place = {
		.offset = offset,
		.first_frame = (uint32_t)trace->frames.count,
		.after_tail_call = is_after_tail_call(snapshot, heap_is_gc64(decoding->heap)),
		.is_branch =
			offset && ir_is_branch(&decoding->ir, snapshot->first_ir, snapshot->end_ir),
		.first_ir = snapshot->first_ir,
	};
	struct links links = { .count = 0 };
	const bool read = heap_is_gc64(decoding->heap) ? read_wide_links(decoding, snapshot, &links)
						       : read_narrow_links(snapshot, &links);

	if (!read || !add_frames(decoding, &links))
		trace->frames.count = place.first_frame;
	else
		place.after_call = is_after_call(decoding->heap, links.pc);
	place.frame_count = (uint32_t)trace->frames.count - place.first_frame;
	if (!vec_push(&trace->places, place))
		trace->places.count = 0;
}

static void add_places(const struct decoding *decoding, const uint8_t *snapshots, uint32_t count,
		       const uint32_t *offsets, const uint32_t *words, uint32_t word_count)
{
	const bool has_offsets = !snapshots[SNAPSHOT_CODE_OFFSET];
	uint32_t last_offset = 0;

	for (uint32_t i = 0; i < count; i++) {
		const uint8_t *bytes = snapshots + i * SNAPSHOT_BYTES;
		const uint32_t start = lj_u32(bytes);
		const uint32_t end = i + 1 < count ? lj_u32(bytes + SNAPSHOT_BYTES) : word_count;
		const uint32_t entries = bytes[SNAPSHOT_ENTRIES(has_offsets)];
		const uint16_t first_ir = lj_u16(bytes + SNAPSHOT_FIRST_IR);
		const uint32_t end_ir = i + 1 < count
						? lj_u16(bytes + SNAPSHOT_BYTES + SNAPSHOT_FIRST_IR)
						: decoding->ir.end;
		const uint32_t offset = ir_starts_loop(&decoding->ir, first_ir)
						? decoding->trace->loop
						: offsets[i];

		if (start >= end || end > word_count || entries >= end - start)
			return;
		if (offset >= decoding->trace->size || offset < last_offset)
			continue;
		last_offset = offset;
		add_place(
			decoding,
			&(struct snapshot){ words + start, entries, end - start, first_ir, end_ir },
			offset);
	}
}

void trace_decode_snapshots(const struct decoding *decoding)
{
	const struct trace *trace = decoding->trace;
	const struct heap *heap = decoding->heap;
	const bool gc64 = heap_is_gc64(heap);
	const uint32_t count = lj_u16(trace->header + LJ_TRACE_SNAPSHOT_COUNT(gc64));
	const uint32_t word_count = lj_u32(trace->header + LJ_TRACE_SNAPMAP_SIZE(gc64));
	AUTO_FREE uint32_t *offsets = NULL;
	AUTO_FREE uint32_t *words = NULL;
	AUTO_FREE uint8_t *snapshots = NULL;

	if (!count || count > word_count || word_count > MAX_SNAPMAP_WORDS)
		return;
	offsets = calloc(count, sizeof(*offsets));
	words = memory_copy(heap->memory, lj_u64(trace->header + LJ_TRACE_SNAPMAP(gc64)),
			    word_count * sizeof(*words));
	snapshots = memory_copy(heap->memory, lj_u64(trace->header + LJ_TRACE_SNAPSHOTS(gc64)),
				(size_t)count * SNAPSHOT_BYTES);
	if (!offsets || !words || !snapshots)
		return;
	/* The first code offset is 0. The older shape has a count of slots there, which never is.
	 */
	for (uint32_t i = 0; i < count; i++)
		offsets[i] = lj_u16(snapshots + i * SNAPSHOT_BYTES + SNAPSHOT_CODE_OFFSET) *
			     machine_code_unit;
	if (snapshots[SNAPSHOT_CODE_OFFSET])
		trace_find_guards(decoding, offsets, count);
	add_places(decoding, snapshots, count, offsets, words, word_count);
	if (snapshots[SNAPSHOT_CODE_OFFSET])
		trace_move_places_back(decoding);
}
