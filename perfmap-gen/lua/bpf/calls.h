/* SPDX-License-Identifier: MIT OR GPL-2.0-only */
/*
 * Reads a Lua thread's chain of CallInfo records, for the walker in the kernel and for --stacks
 * alike. The includer defines `peek`, which reads eight bytes and gives 0 if it cannot.
 */
#ifndef PERFMAP_LUA_BPF_CALLS_H
#define PERFMAP_LUA_BPF_CALLS_H

#include "perfmap-gen/lua/bpf/protocol.h"

#include <stdbool.h>

#define CALLS_INLINE static inline __attribute__((always_inline))

struct reader;
CALLS_INLINE uint64_t peek(struct reader *reader, uint64_t address);

/* From lobject.h. Every object has its type at 8, and so has a TValue, of 16 bytes. */
#define LUA_TYPE_AT 8
#define LUA_VALUE_SIZE 16
#define LUA_STRING_HASH 12
#define LUA_51_IS_C 10
#define LUA_INSTRUCTION_SIZE 4

#define HASH_FACTOR 0x9e3779b97f4a7c15

/* The low four bits are the type, and from 5.2 on the next two are its variant. */
enum lua_type {
	LUA_STRING = 4,
	LUA_TABLE = 5,
	LUA_CLOSURE = 6,
	LUA_THREAD = 8,
	LUA_LONG_STRING = 0x14,
	LUA_LIGHT_C_FUNCTION = 0x16,
	LUA_C_CLOSURE = 0x26,
};

CALLS_INLINE uint32_t type_at(struct reader *reader, uint64_t object)
{
	return (uint32_t)peek(reader, object + LUA_TYPE_AT) & 0x3f;
}

/* The same for all the life of a Proto, and different for one that gets its address later. */
CALLS_INLINE uint32_t proto_identity(struct reader *reader, const struct call_layout *layout,
				     uint64_t proto)
{
	const uint64_t source = peek(reader, proto + layout->source);
	uint64_t hash = peek(reader, proto + layout->code) ^ proto << 20;

	hash = (hash + (uint32_t)peek(reader, proto + layout->code_size)) * HASH_FACTOR;
	hash = (hash + (uint32_t)peek(reader, proto + layout->first_line)) * HASH_FACTOR;
	hash = (hash + source + (uint32_t)peek(reader, source + LUA_STRING_HASH)) * HASH_FACTOR;
	return (uint32_t)(hash >> 32);
}

/* Fills in what the TValue at `slot` is, if it is a function. */
CALLS_INLINE bool read_function(struct reader *reader, const struct call_layout *layout,
				uint64_t slot, struct walker_call *call)
{
	const uint32_t type = type_at(reader, slot);
	const uint64_t value = peek(reader, slot);
	uint64_t header;

	*call = (struct walker_call){ .function = value, .kind = CALL_C };
	if (type == LUA_LIGHT_C_FUNCTION)
		return true;
	if (type != LUA_CLOSURE && type != LUA_C_CLOSURE)
		return false;
	header = peek(reader, value + LUA_TYPE_AT);
	call->closure = value;
	call->function = peek(reader, value + layout->closure_function);
	if (layout->call_size ? !(uint8_t)(header >> 8 * (LUA_51_IS_C - LUA_TYPE_AT))
			      : type == LUA_CLOSURE)
		call->kind = CALL_LUA;
	return (header & 0x3f) == type;
}

/* A saved PC points past the running instruction, or at the first one before the function starts.
 */
CALLS_INLINE bool is_pc_of(struct reader *reader, const struct call_layout *layout, uint64_t proto,
			   uint64_t pc)
{
	const uint64_t size = (uint32_t)peek(reader, proto + layout->code_size);

	return pc % LUA_INSTRUCTION_SIZE == 0 &&
	       pc - peek(reader, proto + layout->code) <= size * LUA_INSTRUCTION_SIZE;
}

CALLS_INLINE uint64_t saved_pc(struct reader *reader, const struct call_layout *layout,
			       uint64_t thread, uint64_t info, bool is_top)
{
	return peek(reader, is_top && layout->thread_pc ? thread + layout->thread_pc
							: info + layout->call_pc);
}

/* False for a call that the VM is in the middle of making or leaving. */
CALLS_INLINE bool read_call(struct reader *reader, const struct call_layout *layout, uint64_t slot,
			    uint64_t pc, struct walker_call *call)
{
	if (!read_function(reader, layout, slot, call))
		return false;
	if (call->kind == CALL_C)
		return true;
	call->pc = pc;
	call->identity = proto_identity(reader, layout, call->function);
	return is_pc_of(reader, layout, call->function, pc);
}

/* The first CallInfo of a thread is no call. In 5.1 they are an array, and later a list. */
CALLS_INLINE uint64_t base_call(struct reader *reader, const struct call_layout *layout,
				uint64_t thread)
{
	return layout->call_size ? peek(reader, thread + layout->base_call)
				 : thread + layout->base_call;
}

CALLS_INLINE uint64_t caller_of(struct reader *reader, const struct call_layout *layout,
				uint64_t info)
{
	return layout->call_size ? info - layout->call_size : peek(reader, info + layout->previous);
}

/* A state's main thread is allocated together with its global_State. */
CALLS_INLINE uint64_t main_thread_of(const struct call_layout *layout, uint64_t global)
{
	return global + (uint64_t)(int64_t)layout->global_to_main;
}

/* Gives the thread's global_State, or 0 if it is no lua_State. */
CALLS_INLINE uint64_t global_of(struct reader *reader, const struct call_layout *layout,
				uint64_t thread)
{
	uint64_t global;

	if (type_at(reader, thread) != LUA_THREAD)
		return 0;
	global = peek(reader, thread + layout->global);
	return peek(reader, main_thread_of(layout, global) + layout->global) == global ? global : 0;
}

#endif
