#ifndef PERFMAP_LUA_DISCOVER_X86_64_CODE_H
#define PERFMAP_LUA_DISCOVER_X86_64_CODE_H

#include "lib/base/span.h"

#define INSTRUCTION_ALIGNMENT 1

enum {
	LEA = 0x8d,
	MOV_ESI = 0xbe,
	CALL = 0xe8,
	JUMP = 0xe9,
	MODRM_MASK = 0xc7,
	MODRM_RIP = 0x05
};

/* The signed 32 bits at an offset. */
static inline uint64_t immediate(struct span code, size_t at)
{
	int32_t value;

	memcpy(&value, code.data + at, sizeof(value));
	return (uint64_t)(int64_t)value;
}

/* Position-independent code has a lea; other code moves the address into the second argument. */
static inline uint64_t data_address(struct span code, uint64_t address)
{
	if (code.size < 6)
		return 0;
	if ((uint8_t)code.data[0] == LEA && (code.data[1] & MODRM_MASK) == MODRM_RIP)
		return address + 6 + immediate(code, 2);
	return (uint8_t)code.data[0] == MOV_ESI ? immediate(code, 1) : 0;
}

static inline uint64_t branch_target(struct span code, uint64_t address)
{
	if (code.size < 5 || ((uint8_t)code.data[0] != CALL && (uint8_t)code.data[0] != JUMP))
		return 0;
	return address + 5 + immediate(code, 1);
}

#endif
