/*
 * Reads offsets out of the interpreter's machine code (vm_arm64.dasc). There x22 points at the
 * global state, and each of its fields is an offset from that.
 */
#include "perfmap-gen/luajit/discover/layout.h"

#include "lib/luajit/arm64/cframe.h"

#define REGISTER_MASK 0x1fU
/* Of a load or store with an unsigned offset, which counts in units of its size. */
#define OFFSET_SHIFT 10
#define OFFSETS 4096U
#define OFFSET_MASK ((OFFSETS - 1) << OFFSET_SHIFT)

#define LOAD_HANDLER 0xf9400128U	     /* ldr x8, [x9, DISPATCH] */
#define LOAD_TRACES 0xf94002c0U		     /* ldr x0, [x22, OFFSET] */
#define LOAD_TRACE 0xf87c781cU		     /* ldr x28, [x0, x28, lsl 3] */
#define STORE_BASE 0xf90002d3U		     /* str x19, [x22, OFFSET] */
#define STORE_THREAD 0xf90002d7U	     /* str x23, [x22, OFFSET] */
#define STORE_WORD 0xb90002c0U		     /* str wN, [x22, OFFSET] */
#define STORE_INTERPRETING (STORE_WORD | 26) /* w26 always holds -1, the interpreter's state */
#define MOVE_NOT 0x12800000U		     /* movn wN, NUMBER, for a number below 16 */
#define MOVE_NOT_NUMBER (0xfU << 5)
#define RESERVE_CFRAME 0xd10343ffU /* sub sp, sp, 208 */
#define SAVE_RECORD 0xa90c7bfdU	   /* stp x29, x30, [sp, 192] */
/* lj_vm_ffi_call() comes last, and keeps an ordinary frame: stp x20, x19, [sp, -32]! */
#define FFI_CALL 0xa9be4ff4U

/* Without the FFI, what follows the last built-in is shorter than this. */
#define TAIL_BYTES 1536U

struct instructions {
	const uint8_t *bytes;
	size_t count;
};

/* 0, which is no instruction, outside the code. */
static uint32_t instruction_at(struct instructions code, size_t index)
{
	uint32_t instruction = 0;

	if (index < code.count)
		memcpy(&instruction, code.bytes + index * sizeof(instruction), sizeof(instruction));
	return instruction;
}

/* The index of the next that is `wanted` but for the `ignored` bits; code.count if there is none.
 */
static size_t find(struct instructions code, size_t from, uint32_t wanted, uint32_t ignored)
{
	while (from < code.count && (instruction_at(code, from) & ~ignored) != wanted)
		from++;
	return MIN(from, code.count);
}

static uint32_t offset_of(uint32_t instruction)
{
	const uint32_t size_shift = instruction >> 30;

	return (instruction & OFFSET_MASK) >> OFFSET_SHIFT << size_shift;
}

/* 0 if the instruction does not occur. */
static uint32_t commonest_offset(struct instructions code, uint32_t access)
{
	uint16_t counts[OFFSETS] = { 0 }, most = 0;
	uint32_t commonest = 0;

	for (size_t i = 0; (i = find(code, i, access, OFFSET_MASK)) < code.count; i++) {
		const uint32_t instruction = instruction_at(code, i);
		const uint16_t count = ++counts[(instruction & OFFSET_MASK) >> OFFSET_SHIFT];

		if (count > most) {
			most = count;
			commonest = offset_of(instruction);
		}
	}
	return commonest;
}

/* BC_JLOOP loads the array of traces, takes one from it, and stores the base. */
static void find_compiler(struct instructions code, struct layout *layout)
{
	for (size_t i = 0; (i = find(code, i, LOAD_TRACES, OFFSET_MASK)) < code.count; i++) {
		if (instruction_at(code, i + 1) != LOAD_TRACE &&
		    instruction_at(code, i + 2) != LOAD_TRACE)
			continue;
		layout->traces = offset_of(instruction_at(code, i));
		layout->jit_base =
			offset_of(instruction_at(code, find(code, i, STORE_BASE, OFFSET_MASK)));
		return;
	}
}

/* The lowest state that the interpreter itself stores is the exit's, or C's with no compiler. */
static void find_state(struct instructions code, struct layout *layout)
{
	int32_t held[REGISTER_MASK + 1] = { 0 }, lowest = -1;

	layout->state = commonest_offset(code, STORE_INTERPRETING);
	for (size_t i = 0; i < code.count; i++) {
		const uint32_t instruction = instruction_at(code, i);
		const uint32_t operation = instruction & ~REGISTER_MASK;

		if ((operation & ~MOVE_NOT_NUMBER) == MOVE_NOT)
			held[instruction & REGISTER_MASK] =
				~(int32_t)((operation & MOVE_NOT_NUMBER) >> 5);
		else if ((operation & ~OFFSET_MASK) == STORE_WORD &&
			 offset_of(instruction) == layout->state)
			lowest = MIN(lowest, held[instruction & REGISTER_MASK]);
	}
	layout->state_in_c = lowest + (layout->traces ? LJ_STATES_FROM_C_TO_EXIT : 0);
}

bool layout_read_interpreter(const uint8_t *bytes, size_t size, size_t last_entry,
			     struct layout *layout)
{
	struct instructions code = { bytes, size / sizeof(uint32_t) };
	const size_t end = find(code, last_entry / sizeof(uint32_t), FFI_CALL, 0);

	code.count = end < code.count ? end : MIN(size, last_entry + TAIL_BYTES) / sizeof(uint32_t);
	layout->interpreter = (struct luajit_interpreter){
		.start = layout->interpreter.start,
		.size = (uint32_t)(code.count * sizeof(uint32_t)),
		.gc64 = layout->interpreter.gc64,
		.cframe_size = LJ_CFRAME_SIZE,
		.cframe_locals = LJ_CFRAME_MAX_LOCALS,
	};
	find_compiler(code, layout);
	find_state(code, layout);
	layout->current_thread = commonest_offset(code, STORE_THREAD);
	return layout->interpreter.gc64 && layout->state && layout->current_thread &&
	       commonest_offset(code, LOAD_HANDLER) == layout->dispatch &&
	       instruction_at(code, find(code, 0, RESERVE_CFRAME, 0) + 1) == SAVE_RECORD;
}
