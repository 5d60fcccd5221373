/* LuaJIT's bytecode (lj_bc.h). These opcodes have kept their numbers through all of LuaJIT 2.1. */
#ifndef PERFMAP_LUAJIT_VM_OPCODES_H
#define PERFMAP_LUAJIT_VM_OPCODES_H

#include <stdbool.h>
#include <stdint.h>

enum opcode {
	OP_LAST_COMPARISON = 9, /* of values; those with nil, true and false go by type */
	OP_LAST_TEST = 15,	/* each is followed by the jump that it decides */
	OP_MOV = 18,
	OP_LEN = 21,
	OP_FIRST_ARITHMETIC = 22,
	OP_POW = 37,
	OP_CAT = 38,
	OP_KSTR = 39,
	OP_UGET = 45,
	OP_USETV = 46,
	OP_UCLO = 50,
	OP_FNEW = 51,
	OP_TNEW = 52,
	OP_TDUP = 53,
	OP_GGET = 54,
	OP_GSET = 55,
	OP_TGETS = 57,
	OP_FIRST_STORE = 60,
	OP_TSETS = 61,
	OP_LAST_STORE = 64,
	OP_CALLM = 65,
	OP_CALL = 66,
	OP_CALLMT = 67,
	OP_CALLT = 68,
	OP_ITERC = 69,
	OP_ITERN = 70,
	OP_ISNEXT = 72,
	OP_FIRST_RETURN = 73,
	OP_LAST_RETURN = 76,
	OP_FORI = 77,
	OP_JFORI = 78,
	OP_IFORL = 80,
	OP_JFORL = 81,
	OP_IITERL = 83,
	OP_JITERL = 84,
	OP_ILOOP = 86,
	OP_JMP = 88,
	/* A function's first instruction. In 2026 seven bit operators were put before these. */
	OP_FUNCF = 89,
	OP_IFUNCF = 90,
	OP_IFUNCF_2026 = 97,
};

#define OPCODE(instruction) ((instruction)&0xff)
#define OPERAND_A(instruction) ((instruction) >> 8 & 0xff)
#define OPERAND_B(instruction) ((instruction) >> 24)
#define OPERAND_C(instruction) ((instruction) >> 16 & 0xff)
#define OPERAND_D(instruction) ((instruction) >> 16)
#define JUMP_BIAS 0x8000U

/* LuaJIT 2.0 lacks four of 2.1's: ISTYPE and ISNUM, which precede MOV, TGETR and TSETR. */
static inline uint32_t instruction_from_2_0(uint32_t instruction)
{
	const uint32_t opcode = OPCODE(instruction);

	return instruction + (opcode >= OP_CALLM - 4	     ? 4
			      : opcode >= OP_FIRST_STORE - 3 ? 3
			      : opcode >= OP_MOV - 2	     ? 2
							     : 0);
}

/* In the order of their opcodes, which repeats for each kind of operands. */
enum arithmetic {
	ARITHMETIC_ADD,
	ARITHMETIC_SUBTRACT,
	ARITHMETIC_MULTIPLY,
	ARITHMETIC_DIVIDE,
	ARITHMETIC_MODULO,
	ARITHMETIC_POWER,
};

static inline enum arithmetic opcode_arithmetic(uint32_t opcode)
{
	return opcode == OP_POW
		       ? ARITHMETIC_POWER
		       : (enum arithmetic)((opcode - OP_FIRST_ARITHMETIC) % ARITHMETIC_POWER);
}

/* Whether the compiler takes a snapshot for it. */
static inline bool opcode_compares(uint32_t opcode)
{
	return opcode <= OP_LAST_COMPARISON || (opcode >= OP_FORI && opcode <= OP_JFORL);
}

static inline bool opcode_is_call(uint32_t opcode)
{
	return opcode >= OP_CALLM && opcode <= OP_CALLT;
}

static inline bool opcode_is_tail_call(uint32_t opcode)
{
	return opcode == OP_CALLMT || opcode == OP_CALLT;
}

static inline bool opcode_stores(uint32_t opcode)
{
	return (opcode >= OP_USETV && opcode < OP_UCLO) || opcode == OP_GSET ||
	       (opcode >= OP_FIRST_STORE && opcode <= OP_LAST_STORE);
}

/* Whether operand A is a slot that gets a value. */
static inline bool opcode_sets_slot(uint32_t opcode)
{
	return opcode >= OP_MOV && opcode <= OP_CALL && opcode != OP_UCLO && !opcode_stores(opcode);
}

/* Whether it leaves no machine code of its own: copies, constants, jumps and returns. */
static inline bool opcode_is_free(uint32_t opcode)
{
	return opcode == OP_MOV || (opcode >= OP_KSTR && opcode <= OP_UGET) ||
	       (opcode >= OP_FIRST_RETURN && opcode <= OP_LAST_RETURN) ||
	       (opcode > OP_JFORL && opcode <= OP_JMP);
}

#endif
