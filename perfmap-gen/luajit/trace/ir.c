#include "perfmap-gen/luajit/trace/ir.h"

/* These come first in IRDEF, and have kept their numbers through all of LuaJIT 2.1. */
enum ir_opcode {
	IR_EQ = 8,
	IR_LAST_COMPARISON = 9,
	IR_RETF = 11,
	IR_NOP = 12,
	IR_LOOP = 17,
	IR_KGC = 24,
	IR_KPTR = 25,
	IR_KKPTR = 26,
	IR_KNUM = 28,
	IR_KINT64 = 29,
	IR_KSLOT = 30,
	IR_NOTHING = 255,
};

/* One opcode before it was dropped in 2020. Of its neighbours, only a lookup takes a table too. */
#define IR_NEWREF 59
#define IR_OLD_NEWREF 60

/* The types of objects are those of enum lj_type. */
#define IR_TYPE_MASK 0x1fU
#define IR_IS_GUARD 0x80U
/* From a check of a function to its key: perhaps its prototype, the load, and the lookup. */
#define MAX_HOPS 3
#define MAX_LOOKUPS 1024U

/* IRIns */
struct ir_instruction {
	uint16_t left;
	uint16_t right;
	uint8_t type;
	uint8_t opcode;
	uint16_t place;
};

static struct ir_instruction instruction_at(const struct ir *ir, uint32_t number)
{
	struct ir_instruction in = { .opcode = IR_NOTHING };

	if (number >= ir->first && number < ir->end)
		memcpy(&in, ir->bytes + (size_t)(number - ir->first) * IR_BYTES, sizeof(in));
	return in;
}

/* A constant of 64 bits has its value in place of the next instruction. */
static bool is_wide(const struct ir *ir, uint8_t opcode)
{
	return opcode == IR_KNUM || opcode == IR_KINT64 ||
	       (heap_is_gc64(ir->heap) && opcode >= IR_KGC && opcode <= IR_KKPTR);
}

/* The address in a constant with this opcode, or 0. */
static uint64_t address_at(const struct ir *ir, uint32_t number, enum ir_opcode opcode)
{
	const bool gc64 = heap_is_gc64(ir->heap);

	if (number >= IR_BIAS || instruction_at(ir, number).opcode != opcode)
		return 0;
	return lj_ref(ir->bytes + (size_t)(number + gc64 - ir->first) * IR_BYTES, gc64);
}

static uint64_t object_at(const struct ir *ir, uint32_t number, enum lj_type type)
{
	return (instruction_at(ir, number).type & IR_TYPE_MASK) == type
		       ? address_at(ir, number, IR_KGC)
		       : 0;
}

static struct callee callee_of(const struct heap *heap, uint64_t function)
{
	const bool gc64 = heap_is_gc64(heap);
	struct callee callee = {
		.object = function,
		.id = (uint8_t)memory_integer(heap->memory, function + LJ_FUNCTION_ID(gc64), 1),
	};

	if (callee.id == LJ_ID_LUA)
		callee.proto = heap_ref(heap, function + LJ_FUNCTION_BYTECODE(gc64)) -
			       LJ_PROTO_BYTES(gc64);
	return callee;
}

static bool add_constant(struct ir *ir, uint32_t number)
{
	const uint64_t object = address_at(ir, number, IR_KGC);
	const uint64_t proto =
		object_at(ir, number, LJ_FUNCTION) ? callee_of(ir->heap, object).proto : 0;

	return (!object || u64map_set(&ir->objects, object, 1)) &&
	       (!proto || u64map_set(&ir->closures, proto, object));
}

static uint64_t key_behind(const struct ir *ir, uint32_t number)
{
	for (int hop = 0; hop < MAX_HOPS && number >= IR_BIAS; hop++) {
		const struct ir_instruction in = instruction_at(ir, number);
		const struct ir_instruction slot = instruction_at(ir, in.right);
		const uint64_t key =
			object_at(ir, slot.opcode == IR_KSLOT ? slot.left : in.right, LJ_STRING);

		if (key)
			return key;
		number = in.left;
	}
	return 0;
}

/*
 * Where a prototype has many closures, a trace checks only for its bytecode. It also checks its own
 * function, to take the upvalues for constants, and that is no call.
 */
static bool add_lookup(struct ir *ir, uint32_t number)
{
	const struct ir_instruction in = instruction_at(ir, number);
	const uint64_t function = object_at(ir, in.right, LJ_FUNCTION);
	const uint64_t proto =
		address_at(ir, in.right, IR_KPTR) - LJ_PROTO_BYTES(heap_is_gc64(ir->heap));
	struct ir_lookup lookup = { .number = number, .callee.proto = proto };

	if (in.opcode != IR_EQ || !(function || ir_has_object(ir, proto)))
		return true;
	lookup.key = key_behind(ir, in.left);
	if (function)
		lookup.callee = callee_of(ir->heap, function);
	return (!lookup.key && lookup.callee.proto == ir->start_proto) ||
	       vec_push(&ir->lookups, lookup);
}

bool ir_read(struct ir *ir, const struct heap *heap, const uint8_t *trace_header)
{
	const bool gc64 = heap_is_gc64(heap);
	const uint64_t address = lj_u64(trace_header + LJ_TRACE_IR(gc64));
	const uint32_t first = lj_u32(trace_header + LJ_TRACE_IR_FIRST(gc64));
	const uint32_t end = lj_u32(trace_header + LJ_TRACE_IR_END(gc64));
	bool is_whole = true;

	*ir = (struct ir){ .heap = heap,
			   .start_proto = lj_ref(trace_header + LJ_TRACE_START_PROTO(gc64), gc64) };
	if (first >= IR_BIAS || end <= IR_BIAS || end > UINT16_MAX)
		return false;
	ir->bytes = memory_copy(heap->memory, address + (uint64_t)first * IR_BYTES,
				(size_t)(end - first) * IR_BYTES);
	if (!ir->bytes)
		return false;
	ir->first = first;
	ir->end = end;
	for (uint32_t at = first; at < IR_BIAS;
	     at += 1 + is_wide(ir, instruction_at(ir, at).opcode))
		is_whole &= add_constant(ir, at);
	for (uint32_t at = IR_BIAS; at < end && ir->lookups.count < MAX_LOOKUPS; at++)
		is_whole &= add_lookup(ir, at);
	return is_whole;
}

void ir_deinit(struct ir *ir)
{
	free(ir->bytes);
	u64map_deinit(&ir->objects);
	u64map_deinit(&ir->closures);
	vec_deinit(&ir->lookups);
}

bool ir_has_object(const struct ir *ir, uint64_t address)
{
	return u64map_find(&ir->objects, address);
}

bool ir_starts_loop(const struct ir *ir, uint32_t number)
{
	return instruction_at(ir, number).opcode == IR_LOOP;
}

bool ir_is_comparison(const struct ir *ir, uint32_t number)
{
	return number > IR_BIAS && instruction_at(ir, number).opcode <= IR_LAST_COMPARISON;
}

bool ir_is_branch(const struct ir *ir, uint32_t first, uint32_t end)
{
	uint32_t guards = 0;

	for (uint32_t at = first; at < end && guards < 2; at++) {
		const struct ir_instruction in = instruction_at(ir, at);

		if (in.type & IR_IS_GUARD && in.opcode != IR_NOP)
			guards += ir_is_comparison(ir, at) ? 1 : 2;
	}
	return guards == 1;
}

bool ir_may_add_key(const struct ir *ir, uint64_t key, uint32_t first, uint32_t end)
{
	for (uint32_t at = first; at < end; at++) {
		const struct ir_instruction in = instruction_at(ir, at);

		if ((in.opcode == IR_NEWREF || in.opcode == IR_OLD_NEWREF) &&
		    (instruction_at(ir, in.left).type & IR_TYPE_MASK) == LJ_TABLE &&
		    (!key || object_at(ir, in.right, LJ_STRING) == key))
			return true;
	}
	return false;
}

uint64_t ir_return_pc(const struct ir *ir, uint32_t first, uint32_t end)
{
	for (uint32_t at = first; at < end; at++) {
		const struct ir_instruction in = instruction_at(ir, at);

		if (in.opcode == IR_RETF)
			return address_at(ir, in.right, IR_KPTR);
	}
	return 0;
}

static bool find_only(const struct ir *ir, uint64_t key, uint32_t first, uint32_t end,
		      struct callee *callee)
{
	const struct callee *found = NULL;

	vec_for_each(lookup, &ir->lookups) {
		if (lookup->key != key || lookup->number < first || lookup->number >= end)
			continue;
		if (found && found->proto != lookup->callee.proto)
			return false;
		found = &lookup->callee;
	}
	if (found)
		*callee = *found;
	return found;
}

struct callee ir_callee_by_key(const struct ir *ir, uint64_t key, uint32_t first, uint32_t end)
{
	struct callee callee = { 0 };

	if (!find_only(ir, key, first, end, &callee))
		find_only(ir, key, 0, ir->end, &callee);
	return callee;
}

struct callee ir_callee_without_key(const struct ir *ir, uint32_t first, uint32_t end)
{
	struct callee callee = { 0 };

	find_only(ir, 0, first, end, &callee);
	return callee;
}

bool ir_callee_by_upvalue(const struct ir *ir, uint64_t proto, uint32_t index,
			  struct callee *callee)
{
	const struct heap *heap = ir->heap;
	const bool gc64 = heap_is_gc64(heap);
	const uint64_t *closure = u64map_find(&ir->closures, proto);
	const uint64_t value = closure ? heap_upvalue(heap, *closure, index) : 0;
	struct callee held;

	*callee = (struct callee){ 0 };
	if (lj_value_type(value, gc64) != LJ_FUNCTION)
		return true;
	held = callee_of(heap, lj_value_object(value, gc64));
	if (!ir_has_object(ir, held.object) && !ir_has_object(ir, held.proto))
		return false;
	*callee = held;
	return true;
}
