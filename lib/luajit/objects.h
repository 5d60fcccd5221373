/*
 * The parts of LuaJIT 2.1's objects that lie at the same place in every build for a 64-bit CPU
 * (lj_obj.h, lj_jit.h and lj_frame.h; upstream, OpenResty and Tarantool, 2017 to 2026). Each has
 * two values: with 64-bit references (GC64), and with 32-bit ones. What moves between builds is
 * discovered, and kept in perfmap-luajit's struct layout.
 *
 * The BPF walker includes this file, so it uses nothing from libc.
 */
#ifndef PERFMAP_LUAJIT_OBJECTS_H
#define PERFMAP_LUAJIT_OBJECTS_H

#include <stdbool.h>
#include <stdint.h>

#define LJ_PICK(gc64, wide, narrow) ((gc64) ? (uint32_t)(wide) : (uint32_t)(narrow))

#define LJ_REF_SIZE(gc64) LJ_PICK(gc64, 8, 4)
#define LJ_SLOT_SIZE 8U
#define LJ_INSTRUCTION_SIZE 4U
/* Linux maps nothing below this (vm.mmap_min_addr), and LuaJIT no object above 47 bits. */
#define LJ_LOWEST_ADDRESS 65536U
#define LJ_ADDRESS_BITS 47
/* Its code, and the C stack, lie wherever Linux puts them unasked. */
#define LJ_CODE_BITS 48

/* The header of every collectable object. */
#define LJ_MARKED(gc64) LJ_PICK(gc64, 8, 4)
#define LJ_TYPE(gc64) LJ_PICK(gc64, 9, 5)
#define LJ_MARK_MAIN_THREAD 0x60U /* LJ_GC_FIXED | LJ_GC_SFIXED */

/* An object's type, which is also the complement of a value's tag. */
enum lj_type {
	LJ_STRING = 4,
	LJ_UPVALUE = 5,
	LJ_THREAD = 6,
	LJ_PROTO = 7,
	LJ_FUNCTION = 8,
	LJ_TRACE = 9,
	LJ_TABLE = 11,
	LJ_USERDATA = 12,
};

/*
 * The pc of a built-in or a C function points into the global state's own allocation, which ends
 * this far past the start of the dispatch table.
 */
#define LJ_DISPATCH_AND_STUBS 2560U

/* The vmstate counts down: the interpreter's, then C, the collector, trace exit, the compiler's. */
#define LJ_STATES_FROM_C_TO_EXIT 2

/* In jit_State, the pointer to the array of traces is followed by these two. */
#define LJ_JIT_FREE_TRACE 8U
#define LJ_JIT_TRACE_SLOTS 12U

/* lua_State */
#define LJ_THREAD_DUMMY_ID(gc64) LJ_PICK(gc64, 10, 6)
#define LJ_THREAD_STATUS(gc64) LJ_PICK(gc64, 11, 7)
#define LJ_THREAD_GLOBAL(gc64) LJ_PICK(gc64, 16, 8)
#define LJ_THREAD_BASE(gc64) LJ_PICK(gc64, 32, 16)
#define LJ_THREAD_TOP(gc64) LJ_PICK(gc64, 40, 24)
#define LJ_THREAD_MAXSTACK(gc64) LJ_PICK(gc64, 48, 32)
#define LJ_THREAD_STACK(gc64) LJ_PICK(gc64, 56, 36)
#define LJ_THREAD_ENV(gc64) LJ_PICK(gc64, 72, 44)
#define LJ_THREAD_CFRAME(gc64) LJ_PICK(gc64, 80, 48)
#define LJ_THREAD_BYTES(gc64) LJ_PICK(gc64, 88, 56)
/* Frames may reach this far past maxstack (LJ_STACK_EXTRA). */
#define LJ_STACK_SLACK (8 * LJ_SLOT_SIZE)

#define LJ_STATUS_YIELDED 1U

/* GCfunc. The id is 0 for a Lua function, 1 for a C function, and above that a built-in. */
#define LJ_FUNCTION_ID(gc64) LJ_PICK(gc64, 10, 6)
#define LJ_FUNCTION_UPVALUE_COUNT(gc64) LJ_PICK(gc64, 11, 7)
#define LJ_FUNCTION_ENV(gc64) LJ_PICK(gc64, 16, 8)
#define LJ_FUNCTION_BYTECODE(gc64) LJ_PICK(gc64, 32, 16)
#define LJ_FUNCTION_UPVALUES(gc64) LJ_PICK(gc64, 40, 20)
#define LJ_C_FUNCTION_UPVALUES(gc64) LJ_PICK(gc64, 48, 32)
#define LJ_FUNCTION_BYTES(gc64) LJ_PICK(gc64, 40, 20)
#define LJ_ID_LUA 0U
#define LJ_ID_C 1U
/* lib_base.c declares its functions first, so these two are the same in every build. */
#define LJ_ID_PCALL 20U
#define LJ_ID_XPCALL 21U

/* GCproto. The bytecode follows it, and then everything that these fields point to. */
#define LJ_PROTO_INSTRUCTIONS(gc64) LJ_PICK(gc64, 12, 8)
#define LJ_PROTO_CONSTANTS(gc64) LJ_PICK(gc64, 32, 16)
#define LJ_PROTO_UPVALUES(gc64) LJ_PICK(gc64, 40, 20)
#define LJ_PROTO_OBJECT_COUNT(gc64) LJ_PICK(gc64, 48, 24)
#define LJ_PROTO_NUMBER_COUNT(gc64) LJ_PICK(gc64, 52, 28)
#define LJ_PROTO_TOTAL_SIZE(gc64) LJ_PICK(gc64, 56, 32)
#define LJ_PROTO_UPVALUE_COUNT(gc64) LJ_PICK(gc64, 60, 36)
#define LJ_PROTO_FLAGS(gc64) LJ_PICK(gc64, 61, 37)
#define LJ_PROTO_CHUNK(gc64) LJ_PICK(gc64, 64, 40)
#define LJ_PROTO_FIRST_LINE(gc64) LJ_PICK(gc64, 72, 44)
#define LJ_PROTO_LINE_COUNT(gc64) LJ_PICK(gc64, 76, 48)
#define LJ_PROTO_LINE_INFO(gc64) LJ_PICK(gc64, 80, 52)
#define LJ_PROTO_UPVALUE_INFO(gc64) LJ_PICK(gc64, 88, 56)
#define LJ_PROTO_VARIABLE_INFO(gc64) LJ_PICK(gc64, 96, 60)
#define LJ_PROTO_BYTES(gc64) LJ_PICK(gc64, 104, 64)
#define LJ_PROTO_JIT_OFF 0x08U /* PROTO_NOJIT */
#define LJ_PROTO_MAX_BYTES 104U
/* The first line of a built-in that is written in bytecode, such as table.remove. */
#define LJ_LINE_BUILTIN UINT32_MAX

/* GCstr varies, but has its hash and then its length. Read as one word, we call those its key. */
static inline uint32_t lj_string_length(uint64_t key)
{
	return (uint32_t)(key >> 32);
}

/* GCtab, its hash nodes, GCupval and GCudata */
#define LJ_TABLE_ARRAY(gc64) LJ_PICK(gc64, 16, 8)
#define LJ_TABLE_METATABLE(gc64) LJ_PICK(gc64, 32, 16)
#define LJ_TABLE_NODES(gc64) LJ_PICK(gc64, 40, 20)
#define LJ_TABLE_ARRAY_SIZE(gc64) LJ_PICK(gc64, 48, 24)
#define LJ_TABLE_HASH_MASK(gc64) LJ_PICK(gc64, 52, 28)
#define LJ_TABLE_BYTES(gc64) LJ_PICK(gc64, 56, 32)
#define LJ_NODE_KEY 8U
#define LJ_NODE_BYTES 24U
#define LJ_UPVALUE_POINTER(gc64) LJ_PICK(gc64, 32, 16)
#define LJ_USERDATA_ENV(gc64) LJ_PICK(gc64, 16, 8)
#define LJ_USERDATA_METATABLE(gc64) LJ_PICK(gc64, 32, 16)

/* GCtrace */
#define LJ_TRACE_SNAPSHOT_COUNT(gc64) LJ_PICK(gc64, 10, 6)
#define LJ_TRACE_IR_END(gc64) LJ_PICK(gc64, 12, 8)
#define LJ_TRACE_IR(gc64) LJ_PICK(gc64, 32, 16)
#define LJ_TRACE_IR_FIRST(gc64) LJ_PICK(gc64, 40, 24)
#define LJ_TRACE_SNAPMAP_SIZE(gc64) LJ_PICK(gc64, 44, 28)
#define LJ_TRACE_SNAPSHOTS(gc64) LJ_PICK(gc64, 48, 32)
#define LJ_TRACE_SNAPMAP(gc64) LJ_PICK(gc64, 56, 40)
#define LJ_TRACE_START_PROTO(gc64) LJ_PICK(gc64, 64, 48)
#define LJ_TRACE_START_PC(gc64) LJ_PICK(gc64, 72, 52)
#define LJ_TRACE_CODE_SIZE(gc64) LJ_PICK(gc64, 84, 60)
#define LJ_TRACE_CODE(gc64) LJ_PICK(gc64, 88, 64)
#define LJ_TRACE_LOOP_OFFSET(gc64) LJ_PICK(gc64, 96, 72)
#define LJ_TRACE_STACK_ADJUST(gc64) LJ_PICK(gc64, 102, 78)
#define LJ_TRACE_NUMBER(gc64) LJ_PICK(gc64, 104, 80)
#define LJ_TRACE_BYTES(gc64) LJ_PICK(gc64, 106, 82)
#define LJ_TRACE_MAX_BYTES 112U

/*
 * A Lua frame has its function and a link under its base: in two slots with GC64, otherwise in
 * the halves of one. The link is the caller's next instruction, or a distance and a type.
 */
#define LJ_FRAME_BYTES(gc64) LJ_PICK(gc64, 16, 8)
#define LJ_LINK_TYPE_MASK 7U

enum lj_link {
	LJ_LINK_C = 1,
	LJ_LINK_CONTINUATION = 2,
	LJ_LINK_VARARG = 3,
	LJ_LINK_C_PROTECTED = 5,
	LJ_LINK_PCALL = 6,
	LJ_LINK_PCALL_HOOKED = 7,
};

/* Under a continuation's frame lie its handler and the caller's next instruction. */
#define LJ_CONTINUATION_FFI_CALLBACK 1U

static inline bool lj_link_is_lua(uint64_t link)
{
	return (link & 3) == 0;
}

static inline uint64_t lj_link_distance(uint64_t link)
{
	return link & ~(uint64_t)LJ_LINK_TYPE_MASK;
}

static inline uint16_t lj_u16(const uint8_t *bytes)
{
	uint16_t value;

	__builtin_memcpy(&value, __builtin_assume_aligned(bytes, sizeof(value)), sizeof(value));
	return value;
}

static inline uint32_t lj_u32(const uint8_t *bytes)
{
	uint32_t value;

	__builtin_memcpy(&value, __builtin_assume_aligned(bytes, sizeof(value)), sizeof(value));
	return value;
}

static inline uint64_t lj_u64(const uint8_t *bytes)
{
	uint64_t value;

	__builtin_memcpy(&value, __builtin_assume_aligned(bytes, sizeof(value)), sizeof(value));
	return value;
}

/* Like the three above, this wants the field aligned as it is in the target. */
static inline uint64_t lj_ref(const uint8_t *bytes, bool gc64)
{
	return gc64 ? lj_u64(bytes) : lj_u32(bytes);
}

static inline bool lj_is_address(uint64_t value)
{
	return value >= LJ_LOWEST_ADDRESS && !(value >> LJ_CODE_BITS);
}

/* A tagged value's type is meaningful only where it equals an enum lj_type. */
static inline uint32_t lj_value_type(uint64_t value, bool gc64)
{
	return (uint32_t)(~value >> (gc64 ? LJ_ADDRESS_BITS : 32));
}

static inline uint64_t lj_value_object(uint64_t value, bool gc64)
{
	return gc64 ? value & ((1ULL << LJ_ADDRESS_BITS) - 1) : (uint32_t)value;
}

static inline uint64_t lj_mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * 0x9e3779b97f4a7c15ULL;
	return hash ^ (hash >> 29);
}

static inline uint64_t lj_proto_shape(uint64_t address, const uint8_t *proto, bool gc64)
{
	uint64_t hash = lj_mix(lj_mix(0, address), lj_u32(proto + LJ_PROTO_FIRST_LINE(gc64)));

	hash = lj_mix(hash, lj_u32(proto + LJ_PROTO_LINE_COUNT(gc64)));
	return lj_mix(hash, lj_u32(proto + LJ_PROTO_TOTAL_SIZE(gc64)));
}

/*
 * The allocator hands a dead function's address to the next one at once, so an address does not
 * identify a function. This does. `chunk_key` is that of its chunk's name.
 */
static inline uint64_t lj_proto_identity(uint64_t shape, uint64_t chunk_key)
{
	return lj_mix(shape, chunk_key) | 1;
}

/* The same for a trace, whose number and address are reused too. */
static inline uint64_t lj_trace_identity(uint64_t address, const uint8_t *trace, bool gc64)
{
	uint64_t hash = lj_mix(lj_mix(0, address), lj_u64(trace + LJ_TRACE_CODE(gc64)));

	hash = lj_mix(hash, lj_u32(trace + LJ_TRACE_CODE_SIZE(gc64)));
	return lj_mix(hash, lj_ref(trace + LJ_TRACE_START_PC(gc64), gc64)) | 1;
}

#endif
