/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/* Follows the links of one Lua stack from a given frame to its bottom, checking each step. */
#ifndef PERFMAP_LUAJIT_BPF_FRAMES_H
#define PERFMAP_LUAJIT_BPF_FRAMES_H

#include "perfmap-gen/luajit/bpf/call_sites.h"

/* Frame ids beside LuaJIT's own, which take one byte. */
#define ID_NOTHING 256U /* results have overwritten the function */
#define ID_DUMMY 257U	/* the thread itself stands in for a function */

static __always_inline bool on_lua_stack(const struct walk *walk, uint64_t base)
{
	return base % LJ_SLOT_SIZE == 0 && base <= walk->thread.stack_end &&
	       base >= walk->thread.stack_start + LJ_FRAME_BYTES(walk->vm.gc64);
}

static __always_inline bool load_proto(struct walk *walk, uint64_t address)
{
	const bool gc64 = walk->vm.gc64;
	const uint8_t *proto = peek(walk, address, LJ_PROTO_LINE_INFO(gc64));
	struct frame *frame = &walk->frame;

	if (!proto || proto[LJ_TYPE(gc64)] != LJ_PROTO)
		return false;
	frame->proto = address;
	frame->shape = lj_proto_shape(address, proto, gc64);
	frame->chunk = lj_ref(proto + LJ_PROTO_CHUNK(gc64), gc64);
	frame->first_line = lj_u32(proto + LJ_PROTO_FIRST_LINE(gc64));
	frame->bytecode_size = lj_u32(proto + LJ_PROTO_INSTRUCTIONS(gc64)) * LJ_INSTRUCTION_SIZE;
	return true;
}

static __always_inline uint32_t load_function(struct walk *walk, uint64_t address)
{
	const bool gc64 = walk->vm.gc64;
	const uint8_t *function = peek(walk, address, LJ_FUNCTION_BYTES(gc64));
	uint64_t bytecode;

	if (address == walk->thread.address)
		return ID_DUMMY;
	if (!function || function[LJ_TYPE(gc64)] != LJ_FUNCTION)
		return ID_NOTHING;
	if (function[LJ_FUNCTION_ID(gc64)] != LJ_ID_LUA)
		return function[LJ_FUNCTION_ID(gc64)];
	bytecode = lj_ref(function + LJ_FUNCTION_BYTECODE(gc64), gc64);
	return load_proto(walk, bytecode - LJ_PROTO_BYTES(gc64)) ? LJ_ID_LUA : ID_NOTHING;
}

static __always_inline bool load_slots(struct walk *walk, uint64_t base)
{
	const bool gc64 = walk->vm.gc64;
	const uint8_t *frame =
		on_lua_stack(walk, base) ? view(&walk->views, base - LJ_FRAME_BYTES(gc64)) : NULL;

	if (!frame)
		return false;
	walk->frame.link = lj_ref(frame + LJ_REF_SIZE(gc64), gc64);
	walk->frame.closure = lj_value_object(lj_u64(frame), gc64);
	return true;
}

static __always_inline bool load_frame(struct walk *walk, uint64_t base)
{
	if (!load_slots(walk, base))
		return false;
	walk->frame.id = load_function(walk, walk->frame.closure);
	return true;
}

/* The pc points past the instruction that runs, so it may equal the end but not the start. */
static __always_inline uint64_t pc_offset(const struct walk *walk, uint64_t pc)
{
	return pc - walk->frame.proto - LJ_PROTO_BYTES(walk->vm.gc64);
}

static __always_inline bool frame_holds_pc(const struct walk *walk, uint64_t pc)
{
	return walk->frame.id == LJ_ID_LUA && pc_offset(walk, pc) <= walk->frame.bytecode_size;
}

static __always_inline void introduce_function(struct walk *walk, uint64_t identity)
{
	struct walker_function *record = bpf_ringbuf_reserve(&records, sizeof(*record), 0);

	if (!record)
		return;
	record->header = walk->out.header;
	record->header.type = WALKER_FUNCTION;
	record->identity = identity;
	record->address = walk->frame.proto;
	record->first_line = walk->frame.first_line;
	record->chunk[0] = '\0';
	bpf_probe_read_user_str(record->chunk, sizeof(record->chunk),
				(const void *)(walk->frame.chunk + walk->vm.string_text));
	bpf_ringbuf_submit(record, BPF_RB_NO_WAKEUP);
	set_seen(walk, identity);
}

static __always_inline uint64_t chunk_key(struct walk *walk)
{
	if (walk->last_chunk != walk->frame.chunk)
		walk->last_chunk_key = peek_u64(walk, walk->frame.chunk + walk->vm.string_key);
	walk->last_chunk = walk->frame.chunk;
	return walk->last_chunk_key;
}

static __always_inline void emit_lua_frame(struct walk *walk)
{
	const uint64_t identity = lj_proto_identity(walk->frame.shape, chunk_key(walk));
	uint32_t index = 0;

	if (frame_holds_pc(walk, walk->at.pc) && pc_offset(walk, walk->at.pc))
		index = (uint32_t)(pc_offset(walk, walk->at.pc) / LJ_INSTRUCTION_SIZE) - 1;
	if (!was_seen(walk, identity))
		introduce_function(walk, identity);
	else if (walk->at.pc_is_certain)
		remember_call_site(walk, identity, index);
	emit(walk, WALKER_LUA, identity, index);
}

/* A plain C function is left to the native stack, which has its symbol. */
static __always_inline void emit_frame(struct walk *walk)
{
	if (walk->frame.id == LJ_ID_LUA)
		emit_lua_frame(walk);
	else if (walk->frame.id > LJ_ID_C && walk->frame.id < ID_NOTHING)
		emit(walk, WALKER_BUILTIN, walk->frame.id, 0);
	walk->frames++;
}

static __always_inline uint64_t base_of_caller(const struct walk *walk, uint64_t slot)
{
	return walk->at.base - slot * LJ_SLOT_SIZE - LJ_FRAME_BYTES(walk->vm.gc64);
}

/* The call instruction says, in its second byte, which of the caller's slots held the function. */
static __always_inline void return_to_lua(struct walk *walk, uint64_t link)
{
	walk->at.slot = peek_u64(walk, link - LJ_INSTRUCTION_SIZE) >> 8 & UINT8_MAX;
	walk->at.base = base_of_caller(walk, walk->at.slot);
	walk->at.pc = link;
	walk->at.pc_is_certain = true;
}

/* The entry says where its prototype lies, so this takes half the reads of a new one. */
static __always_inline bool confirm_call_site(struct walk *walk, struct call_site *site,
					      uint64_t pc)
{
	const uint64_t bytecode = pc - ((uint64_t)site->index + 1) * LJ_INSTRUCTION_SIZE;

	if (!load_proto(walk, bytecode - LJ_PROTO_BYTES(walk->vm.gc64)) ||
	    lj_proto_identity(walk->frame.shape, chunk_key(walk)) != site->identity)
		return false;
	renew_trust(walk, site);
	return true;
}

/* Steps over the caller if its call site is known. It then is the frame at hand, with its link. */
static __always_inline bool pass_known_caller(struct walk *walk, uint64_t link)
{
	struct call_site *site = find_call_site(walk, link);
	uint64_t base;

	if (!site)
		return false;
	base = base_of_caller(walk, site->slot);
	if (!load_slots(walk, base))
		return false;
	/* A vararg function, such as a file's main chunk, has its true link in a second frame. */
	if ((walk->frame.link & LJ_LINK_TYPE_MASK) == LJ_LINK_VARARG) {
		base -= lj_link_distance(walk->frame.link);
		if (!load_slots(walk, base))
			return false;
	}
	if ((uint32_t)walk->frame.closure != site->closure ||
	    (walk->frame.link & LJ_LINK_TYPE_MASK) == LJ_LINK_VARARG ||
	    !(is_trusted(walk, site) || confirm_call_site(walk, site, link)))
		return false;
	emit(walk, WALKER_LUA, site->identity, site->index);
	walk->frames++;
	walk->at.depth++;
	walk->at.base = base;
	walk->at.link = walk->frame.link;
	return true;
}

static __always_inline void return_by_distance(struct walk *walk, uint64_t link)
{
	const bool gc64 = walk->vm.gc64;
	const uint64_t type = link & LJ_LINK_TYPE_MASK;
	const uint64_t below = walk->at.base - 2 * LJ_FRAME_BYTES(gc64);
	bool from_c = type == LJ_LINK_C || type == LJ_LINK_C_PROTECTED;

	walk->at.base -= lj_link_distance(link);
	if (type == LJ_LINK_VARARG)
		return;
	walk->at.pc = 0;
	walk->at.pc_is_certain = false;
	if (type == LJ_LINK_CONTINUATION) {
		from_c = view_ref(walk, below) == LJ_CONTINUATION_FFI_CALLBACK;
		walk->at.pc = view_ref(walk, below + LJ_REF_SIZE(gc64));
	}
	if (from_c)
		emit(walk, WALKER_RUN_END, 0, 0);
}

static __always_inline bool frame_is_sound(const struct walk *walk, uint64_t link)
{
	if (walk->at.pc_is_certain && !frame_holds_pc(walk, walk->at.pc))
		return false;
	if (walk->frame.id == ID_NOTHING && walk->at.depth)
		return false;
	return lj_link_is_lua(link) ? lj_is_address(link) : lj_link_distance(link) != 0;
}

static __always_inline long finish(struct walk *walk, enum walker_outcome outcome)
{
	walk->outcome = outcome;
	return LOOP_DONE;
}

static __always_inline long walk_frame(struct walk *walk)
{
	uint64_t link = walk->at.link;

	if (walk->at.base == walk->thread.stack_start + LJ_FRAME_BYTES(walk->vm.gc64))
		return finish(walk, walk->at.pc_is_certain ? WALKER_TORN : WALKER_WHOLE);
	if (walk->frames >= WALKER_MAX_FRAMES)
		return finish(walk, WALKER_CUT);
	if (!load_frame(walk, walk->at.base))
		return finish(walk, WALKER_TORN);
	if (!link)
		link = walk->frame.link;
	if (!frame_is_sound(walk, link))
		return finish(walk, WALKER_TORN);

	/* A vararg function has two frames, of which the lower one counts. */
	if ((link & LJ_LINK_TYPE_MASK) != LJ_LINK_VARARG)
		emit_frame(walk);
	walk->at.link = link;
	walk->at.depth++;
	walk->at.is_emitted = true;
	return LOOP_ON;
}

/* Each round either reads the frame at hand, or leaves it for its caller. */
static long walk_step(uint32_t index UNUSED, struct walk **context)
{
	struct walk *walk = *context;
	const uint64_t link = walk->at.link;

	if (!walk->at.is_emitted)
		return walk_frame(walk);
	if (lj_link_is_lua(link) && walk->frames < WALKER_MAX_FRAMES &&
	    pass_known_caller(walk, link))
		return LOOP_ON;
	walk->at.link = 0;
	walk->at.is_emitted = false;
	if (lj_link_is_lua(link))
		return_to_lua(walk, link);
	else
		return_by_distance(walk, link);
	return LOOP_ON;
}

/* Emits nothing unless every link holds. */
static __noinline bool walk_frames(struct walk *walk, uint64_t base, uint64_t pc, uint64_t link)
{
	const uint32_t count = walk->out.count;
	const uint32_t frames = walk->frames;

	walk->at = (struct position){ .base = base, .pc = pc, .link = link };
	walk->outcome = WALKER_CUT;
	bpf_loop(4 * WALKER_MAX_FRAMES + 1, walk_step, &walk, 0);
	if (walk->outcome != WALKER_TORN)
		return true;
	walk->out.count = count;
	walk->frames = frames;
	return false;
}

#endif
