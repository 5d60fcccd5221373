/* Decodes the part of x86-64 that LuaJIT's compiler emits (lj_target_x86.h, lj_emit_x86.h). */
#include "perfmap-gen/luajit/trace/marks.h"

/* Opcodes have the escape bytes that lead to their table above their own. */
#define ESCAPE 0x0fU
#define ESCAPED(opcode) (ESCAPE << 8 | (opcode))
#define TABLE_38 0x3800U
#define TABLE_3A 0x3a00U
#define VEX_PREFIX 0xc4U
#define WORD_PREFIX 0x66U
#define REX_WIDE 8U
#define REX_BASE 1U
#define LONGEST_INSTRUCTION 16U

#define BASE_RSP 4U
#define BASE_DISPATCH 14U
#define BASE_RIP 16U
#define BASE_NONE 17U
#define IN_REGISTER 18U

#define OPCODE_LEA 0x8dU
#define OPCODE_CALL 0xe8U
#define OPCODE_INDIRECT 0xffU
#define INDIRECT_CALL 2U
/* test eax, eax; jnz: the collector says whether the trace must be left (asm_gc_check). */
#define AFTER_COLLECTION "\x85\xc0\x0f\x85"

const uint32_t machine_code_unit = 1;

struct instruction {
	uint8_t bytes[2 * LONGEST_INSTRUCTION]; /* with zeros past the end of the code */
	uint32_t size;
	uint32_t rex;
	bool is_word;
	uint32_t opcode;
	uint32_t extension; /* of the opcode, or the register operand */
	uint32_t base;
	int32_t displacement;
	uint32_t immediate_size;
	uint32_t immediate;
};

static uint32_t take(struct instruction *in, uint32_t size)
{
	uint32_t value = 0;

	memcpy(&value, in->bytes + in->size, MIN(size, sizeof(value)));
	in->size += size;
	return value;
}

static void read_opcode(struct instruction *in)
{
	uint32_t byte = take(in, 1);

	for (int i = 0; i < 2 && (byte == WORD_PREFIX || byte == 0xf2 || byte == 0xf3); i++) {
		in->is_word |= byte == WORD_PREFIX;
		byte = take(in, 1);
	}
	if ((byte & 0xf0) == 0x40) {
		in->rex = byte;
		byte = take(in, 1);
	}
	if (byte == VEX_PREFIX) {
		byte = (take(in, 2) & 3) == 3 ? TABLE_3A : TABLE_38;
		byte |= take(in, 1);
	} else if (byte == ESCAPE) {
		byte = take(in, 1);
		byte = byte == 0x38 || byte == 0x3a ? byte << 8 | take(in, 1) : ESCAPED(byte);
	}
	in->opcode = byte;
}

static void read_operand(struct instruction *in)
{
	const uint32_t byte = take(in, 1), mode = byte >> 6;
	const bool has_index = (byte & 7) == 4;
	uint32_t base;

	in->extension = byte >> 3 & 7;
	if (mode == 3)
		return;
	base = (has_index ? take(in, 1) : byte) & 7;
	in->base = base | (in->rex & REX_BASE) << 3;
	if (mode == 0 && base == 5)
		in->base = has_index ? BASE_NONE : BASE_RIP;
	if (mode == 1)
		in->size++;
	else if (mode == 2 || in->base >= BASE_RIP)
		in->displacement = (int32_t)take(in, 4);
}

/*
 * What follows each opcode, sixteen to a row: 'm' an operand; 'b' and 'd' an immediate of one byte
 * or four; 'B' and 'D' both; 'q' an immediate as wide as its register; 't' an operand, and an
 * immediate if it is a test; '.' nothing. A space is what no trace has.
 */
static const char plain_forms[] =
	"mmmmbd  mmmmbd  mmmmbd  mmmmbd  mmmmbd  mmmmbd  mmmmbd  mmmmbd  "
	"                ................   m    dDbB    bbbbbbbbbbbbbbbb"
	"BD Bmmmmmmmm m  ..........    ..        bd      bbbbbbbbqqqqqqqq"
	"BB .  BD        mmmm    mmmmmmmm        dd b          tt      mm";

static char form_of(uint32_t opcode)
{
	if (opcode <= UINT8_MAX)
		return plain_forms[opcode];
	if ((opcode & ~0xfU) == ESCAPED(0x80))
		return 'd';
	if ((opcode & ~7U) == ESCAPED(0xc8))
		return '.';
	return opcode >= TABLE_3A || (opcode & ~3U) == ESCAPED(0x70) || opcode == ESCAPED(0xba)
		       ? 'B'
		       : 'm';
}

static bool read_operands(struct instruction *in)
{
	const uint32_t full = in->is_word ? 2 : 4;
	const char form = form_of(in->opcode);

	if (strchr("mBDt", form))
		read_operand(in);
	if (form == 'b' || form == 'B')
		in->immediate_size = 1;
	else if (form == 'd' || form == 'D' || form == 'q')
		in->immediate_size = form == 'q' && in->rex & REX_WIDE ? 8 : full;
	else if (form == 't' && !in->extension)
		in->immediate_size = in->opcode & 1 ? full : 1;
	in->immediate = take(in, in->immediate_size);
	return form != ' ';
}

static bool is_store(const struct instruction *in, const struct machine_code *code)
{
	const uint32_t opcode = in->opcode;

	if (in->base >= BASE_RIP || in->base == BASE_RSP ||
	    (code->dispatch && in->base == BASE_DISPATCH))
		return false;
	return opcode == 0x88 || opcode == 0x89 || opcode == 0xc6 || opcode == 0xc7 ||
	       opcode == ESCAPED(0x11);
}

/* The address that it puts in a register or compares with, or 0. */
static uint32_t constant_of(const struct instruction *in, const struct machine_code *code,
			    uint32_t end)
{
	if (in->opcode == OPCODE_LEA && in->base == BASE_RIP)
		return (uint32_t)(code->address + end) + (uint32_t)in->displacement;
	if (in->opcode == OPCODE_LEA && in->base == BASE_DISPATCH && code->dispatch)
		return (uint32_t)code->dispatch + (uint32_t)in->displacement;
	return in->immediate_size >= 4 && in->immediate >= LJ_LOWEST_ADDRESS ? in->immediate : 0;
}

static struct mark mark_of(const struct instruction *in, const struct machine_code *code,
			   uint32_t start)
{
	static const uint32_t arithmetic[] = {
		[ARITHMETIC_ADD] = ESCAPED(0x58),
		[ARITHMETIC_SUBTRACT] = ESCAPED(0x5c),
		[ARITHMETIC_MULTIPLY] = ESCAPED(0x59),
		[ARITHMETIC_DIVIDE] = ESCAPED(0x5e),
	};
	struct mark mark = { .start = start, .end = start + in->size };

	for (uint32_t i = 0; i < ARRAY_SIZE(arithmetic); i++) {
		if (in->opcode == arithmetic[i])
			return (struct mark){ mark.start, mark.end, MARK_ARITHMETIC, i, false };
	}
	if (in->opcode == OPCODE_CALL)
		mark.value = (uint32_t)code->address + mark.end + in->immediate;
	mark.may_collect =
		memcmp(in->bytes + in->size, AFTER_COLLECTION, sizeof(AFTER_COLLECTION) - 1) == 0;
	if (in->opcode == OPCODE_CALL ||
	    (in->opcode == OPCODE_INDIRECT && in->extension == INDIRECT_CALL))
		mark.kind = MARK_CALL;
	else if ((in->opcode & ~0xfU) == ESCAPED(0x80))
		mark.kind = MARK_GUARD;
	else if (is_store(in, code))
		mark.kind = MARK_STORE;
	else if ((mark.value = constant_of(in, code, mark.end)))
		mark.kind = MARK_CONSTANT;
	return mark;
}

void marks_find(const struct machine_code *code, mark_vec *marks)
{
	for (uint32_t at = 0; at < code->size;) {
		struct instruction in = { .base = IN_REGISTER };
		struct mark mark;

		memcpy(in.bytes, code->bytes + at, MIN(code->size - at, sizeof(in.bytes)));
		read_opcode(&in);
		if (!read_operands(&in) || in.size > code->size - at)
			return;
		mark = mark_of(&in, code, at);
		if (mark.kind != MARK_NONE && !vec_push(marks, mark))
			return;
		at = mark.end;
	}
}
