#include "perfmap-gen/luajit/vm/proto.h"

#include "lib/base/cursor.h"

/* In place of a name, a variable that the compiler made has one byte below this (VARNAME__MAX). */
#define FIRST_NAME_BYTE 7
#define MAX_BYTECODE_BYTES (4 * MIB)
/* How many instructions back a search goes. */
#define MAX_SOURCE_DISTANCE 256U
#define MAX_LOOP_LENGTH 1024U

static uint64_t string_key(const struct heap *heap, uint64_t address)
{
	return memory_integer(heap->memory, address + heap->layout->string.key, sizeof(uint64_t));
}

uint32_t heap_string_length(const struct heap *heap, uint64_t address)
{
	return lj_string_length(string_key(heap, address));
}

struct span heap_string(const struct heap *heap, uint64_t address, char *buffer, size_t size)
{
	const uint64_t text = address + heap->layout->string.text;

	size = MIN(size, heap_string_length(heap, address));
	if (!heap_holds(heap, address, LJ_STRING) || !memory_read(heap->memory, text, buffer, size))
		return (struct span){ 0 };
	return (struct span){ buffer, size };
}

uint64_t heap_upvalue(const struct heap *heap, uint64_t closure, uint32_t index)
{
	const bool gc64 = heap_is_gc64(heap);
	const uint64_t upvalue = heap_ref(heap, closure + LJ_FUNCTION_UPVALUES(gc64) +
							(uint64_t)index * LJ_REF_SIZE(gc64));

	return memory_integer(heap->memory, heap_ref(heap, upvalue + LJ_UPVALUE_POINTER(gc64)),
			      LJ_SLOT_SIZE);
}

/* The bytecode and the objects end where the numbers start, and the upvalues follow those. */
bool proto_is_plausible(const uint8_t *header, uint64_t address, bool gc64)
{
	const uint64_t instructions = lj_u32(header + LJ_PROTO_INSTRUCTIONS(gc64));
	const uint64_t objects = lj_u32(header + LJ_PROTO_OBJECT_COUNT(gc64));
	const uint64_t numbers = lj_u32(header + LJ_PROTO_NUMBER_COUNT(gc64));
	const uint64_t size = lj_u32(header + LJ_PROTO_TOTAL_SIZE(gc64));
	const uint64_t constants =
		roundup(LJ_PROTO_BYTES(gc64) + instructions * LJ_INSTRUCTION_SIZE +
				objects * LJ_REF_SIZE(gc64),
			(uint64_t)LJ_SLOT_SIZE);
	const uint64_t upvalues = constants + numbers * LJ_SLOT_SIZE;

	return header[LJ_TYPE(gc64)] == LJ_PROTO && instructions && upvalues <= size &&
	       lj_ref(header + LJ_PROTO_CONSTANTS(gc64), gc64) == address + constants &&
	       lj_ref(header + LJ_PROTO_UPVALUES(gc64), gc64) == address + upvalues;
}

bool proto_init(struct proto *proto, const struct heap *heap, uint64_t address)
{
	const bool gc64 = heap_is_gc64(heap);
	const uint8_t *header = proto->header;
	uint64_t chunk;

	*proto = (struct proto){ .address = address, .gc64 = gc64 };
	if (!memory_read(heap->memory, address, proto->header, LJ_PROTO_BYTES(gc64)) ||
	    !proto_is_plausible(header, address, gc64))
		return false;
	chunk = lj_ref(header + LJ_PROTO_CHUNK(gc64), gc64);
	proto->identity =
		lj_proto_identity(lj_proto_shape(address, header, gc64), string_key(heap, chunk));
	proto->size = lj_u32(header + LJ_PROTO_TOTAL_SIZE(gc64));
	proto->instructions = lj_u32(header + LJ_PROTO_INSTRUCTIONS(gc64));
	proto->first_line = lj_u32(header + LJ_PROTO_FIRST_LINE(gc64));
	return heap_holds(heap, chunk, LJ_STRING);
}

void proto_deinit(struct proto *proto)
{
	free(proto->bytes);
	proto->bytes = NULL;
}

uint64_t proto_around(const struct heap *heap, uint64_t pc)
{
	const bool gc64 = heap_is_gc64(heap);
	const uint32_t size = LJ_PROTO_BYTES(gc64);
	OBJECT_ALIGNED uint8_t header[LJ_PROTO_MAX_BYTES];

	for (uint64_t at = (pc - size) & ~7ULL; pc - at <= MAX_BYTECODE_BYTES; at -= 8) {
		if (!memory_read(heap->memory, at + LJ_TYPE(gc64), header, 1))
			break;
		if (header[0] == LJ_PROTO && memory_read(heap->memory, at, header, size) &&
		    proto_is_plausible(header, at, gc64)) {
			const uint64_t count = lj_u32(header + LJ_PROTO_INSTRUCTIONS(gc64));

			return pc - at - size <= count * LJ_INSTRUCTION_SIZE ? at : 0;
		}
	}
	return 0;
}

bool proto_load(struct proto *proto, const struct heap *heap)
{
	if (!proto->bytes && proto->size <= PROTO_MAX_BYTES)
		proto->bytes = memory_copy(heap->memory, proto->address, proto->size);
	return proto->bytes;
}

/* From an offset to the end. */
static struct cursor rest_from(const struct proto *proto, uint64_t offset)
{
	offset = MIN(offset, proto->size);
	return cursor_over(proto->bytes + offset, proto->size - offset, offset);
}

/* Stripped bytecode has null pointers, which give an offset past the end. */
static uint64_t offset_in_field(const struct proto *proto, uint32_t field)
{
	return MIN(lj_ref(proto->header + field, proto->gc64) - proto->address, proto->size);
}

static uint64_t integer_at(const struct proto *proto, uint64_t offset, size_t size)
{
	uint64_t value = 0;

	if (offset <= proto->size && size <= proto->size - offset)
		memcpy(&value, proto->bytes + offset, size);
	return value;
}

static uint32_t raw_instruction(const struct proto *proto, uint32_t index)
{
	const uint64_t offset = LJ_PROTO_BYTES(proto->gc64) + (uint64_t)index * LJ_INSTRUCTION_SIZE;

	return index < proto->instructions ? (uint32_t)integer_at(proto, offset, 4) : 0;
}

/* Every header that a function of 2.0 can start with has a lower opcode than 2.1's first. */
bool proto_is_of_2_0(const struct proto *proto)
{
	return OPCODE(raw_instruction(proto, 0)) < OP_FUNCF;
}

uint32_t proto_instruction(const struct proto *proto, uint32_t index)
{
	const uint32_t instruction = raw_instruction(proto, index);

	return proto_is_of_2_0(proto) ? instruction_from_2_0(instruction) : instruction;
}

/* The table skips the function's header, and its entries are as wide as the line count needs. */
uint32_t proto_line(const struct proto *proto, uint32_t index)
{
	const uint32_t lines = lj_u32(proto->header + LJ_PROTO_LINE_COUNT(proto->gc64));
	const uint64_t table = offset_in_field(proto, LJ_PROTO_LINE_INFO(proto->gc64));
	const uint64_t width = lines <= UINT8_MAX ? 1 : lines <= UINT16_MAX ? 2 : 4;

	if (!index || table == proto->size)
		return 0;
	return proto->first_line + (uint32_t)integer_at(proto, table + (index - 1) * width, width);
}

/* The objects are numbered downwards from the pointer to the constants. */
uint64_t proto_object(const struct proto *proto, uint32_t index)
{
	const uint64_t size = LJ_REF_SIZE(proto->gc64);
	const uint64_t constants = offset_in_field(proto, LJ_PROTO_CONSTANTS(proto->gc64));

	if (index >= lj_u32(proto->header + LJ_PROTO_OBJECT_COUNT(proto->gc64)))
		return 0;
	return integer_at(proto, constants - (index + 1ULL) * size, size);
}

uint64_t proto_operand_object(const struct proto *proto, uint32_t index)
{
	const uint32_t instruction = proto_instruction(proto, index);

	switch (OPCODE(instruction)) {
	case OP_KSTR:
	case OP_TDUP:
	case OP_GGET:
	case OP_GSET:
		return proto_object(proto, OPERAND_D(instruction));
	case OP_TGETS:
	case OP_TSETS:
		return proto_object(proto, OPERAND_C(instruction));
	default:
		return 0;
	}
}

uint32_t proto_source(const struct proto *proto, uint32_t index, uint32_t slot)
{
	for (uint32_t at = index; at-- > 1 && index - at <= MAX_SOURCE_DISTANCE;) {
		const uint32_t instruction = proto_instruction(proto, at);

		if (!opcode_sets_slot(OPCODE(instruction)) || OPERAND_A(instruction) != slot)
			continue;
		if (OPCODE(instruction) != OP_MOV)
			return at;
		slot = OPERAND_D(instruction);
	}
	return 0;
}

static uint32_t jump_target(const struct proto *proto, uint32_t index)
{
	return index + 1 + OPERAND_D(proto_instruction(proto, index)) - JUMP_BIAS;
}

/*
 * Once a loop is compiled, its last instruction has the trace's number in place of a distance. The
 * jump with which the loop starts remains: past that instruction, or to the iterator before it.
 */
static uint32_t compiled_loop_body(const struct proto *proto, uint32_t index, bool is_numeric)
{
	for (uint32_t at = index - MIN(index, MAX_LOOP_LENGTH); at < index; at++) {
		const uint32_t opcode = OPCODE(proto_instruction(proto, at));

		if (is_numeric ? (opcode == OP_FORI || opcode == OP_JFORI) &&
					 jump_target(proto, at) == index + 1
			       : (opcode == OP_JMP || opcode == OP_ISNEXT) &&
					 jump_target(proto, at) == index - 1)
			return at + 1;
	}
	return index + 1;
}

struct successors proto_successors(const struct proto *proto, uint32_t index)
{
	const uint32_t opcode = OPCODE(proto_instruction(proto, index));

	if (opcode <= OP_LAST_TEST)
		return (struct successors){ 2, { index + 2, jump_target(proto, index + 1) } };
	if (opcode == OP_JFORL || opcode == OP_JITERL)
		return (struct successors){
			2, { index + 1, compiled_loop_body(proto, index, opcode == OP_JFORL) }
		};
	if (opcode >= OP_FORI && opcode < OP_JITERL)
		return (struct successors){ 2, { index + 1, jump_target(proto, index) } };
	if (opcode == OP_JMP || opcode == OP_ISNEXT || opcode == OP_UCLO)
		return (struct successors){ 1, { jump_target(proto, index) } };
	if (opcode_is_tail_call(opcode) || (opcode >= OP_FIRST_RETURN && opcode <= OP_LAST_RETURN))
		return (struct successors){ 0 };
	return (struct successors){ 1, { index + 1 } };
}

struct span proto_upvalue_name(const struct proto *proto, uint32_t index)
{
	struct cursor in =
		rest_from(proto, offset_in_field(proto, LJ_PROTO_UPVALUE_INFO(proto->gc64)));
	struct error ignored;
	struct span name;

	if (index >= proto->header[LJ_PROTO_UPVALUE_COUNT(proto->gc64)])
		return (struct span){ 0 };
	do {
		if (!cursor_cstring(&in, &name, &ignored))
			return (struct span){ 0 };
	} while (index--);
	return name;
}

/* A name, the distance of its first instruction from the last variable's, and its extent. */
static bool read_variable(struct cursor *in, struct span *name, uint64_t *step, uint64_t *extent)
{
	struct error ignored;

	if (!cursor_left(in) || !*in->at)
		return false;
	*name = (struct span){ 0 };
	return (*in->at < FIRST_NAME_BYTE ? cursor_skip(in, 1, &ignored)
					  : cursor_cstring(in, name, &ignored)) &&
	       cursor_uleb(in, step, &ignored) && cursor_uleb(in, extent, &ignored);
}

/* Variables take slots in the order in which they came to life. */
struct span proto_variable_name(const struct proto *proto, uint32_t slot, uint32_t index)
{
	struct cursor in =
		rest_from(proto, offset_in_field(proto, LJ_PROTO_VARIABLE_INFO(proto->gc64)));
	uint64_t start = 0, step, extent;
	struct span name;

	while (read_variable(&in, &name, &step, &extent)) {
		start += step;
		if (start > index)
			break;
		if (index - start < extent && slot-- == 0)
			return name;
	}
	return (struct span){ 0 };
}
