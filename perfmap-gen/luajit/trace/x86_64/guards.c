/*
 * A guard is a jump out of the trace: to a stub that pushes its snapshot's number (lj_asm_x86.h),
 * or, once that exit has become hot, to the side trace that was compiled for it.
 */
#include "perfmap-gen/luajit/trace/traces.h"

#define TWO_BYTE_OPCODE 0x0f
#define JUMP_IF 0x80 /* with the condition in the low four bits */
#define JUMP 0xe9
#define PUSH_BYTE 0x6a
#define JUMP_SHORT 0xeb
/* A stub pushes the low byte of the number; its group pushes the rest. */
#define STUB_NUMBERS 256U

/* The length of the opcode, if these bytes start a jump with a 32-bit distance; else 0. */
static uint32_t jump_opcode_size(const uint8_t *code)
{
	if (code[0] == TWO_BYTE_OPCODE && (code[1] & 0xf0) == JUMP_IF)
		return 2;
	return code[0] == JUMP;
}

/* Guards come in the order of their snapshots, so the number is the first to fit from `last`. */
static uint32_t exit_at(const struct traces *traces, struct memory *memory, uint64_t target,
			uint32_t last)
{
	uint8_t stub[3];

	if (!memory_read(memory, target, stub, sizeof(stub)))
		return 0;
	if (stub[0] == PUSH_BYTE && (stub[2] == JUMP_SHORT || stub[2] == PUSH_BYTE))
		return last + (stub[1] - last) % STUB_NUMBERS;
	vec_for_each(side, &traces->by_number) {
		if (*side && (*side)->code == target)
			return (*side)->parent_exit;
	}
	return 0;
}

void trace_find_guards(const struct decoding *decoding, uint32_t *offsets, uint32_t count)
{
	const struct trace *trace = decoding->trace;
	const uint8_t *code = decoding->code;
	uint32_t last = 0;
	int32_t distance;

	for (uint32_t i = 0; i < count; i++)
		offsets[i] = i ? TRACE_NO_OFFSET : 0;
	for (uint32_t at = 0; at + 1 + sizeof(distance) <= trace->size; at++) {
		const uint32_t operand = at + jump_opcode_size(code + at);
		uint32_t number;

		if (operand == at || operand + sizeof(distance) > trace->size)
			continue;
		memcpy(&distance, code + operand, sizeof(distance));
		number =
			exit_at(decoding->traces, decoding->heap->memory,
				trace->code + operand + sizeof(distance) + (int64_t)distance, last);
		if (number > last && number < count) {
			offsets[number] = at;
			last = number;
		}
	}
	/* The last snapshot says where a trace goes on, so it needs no guard. */
	if (!trace->loop && offsets[count - 1] == TRACE_NO_OFFSET)
		offsets[count - 1] = trace->size - 1;
}

/*
 * A snapshot is taken just before a comparison, just after one, or just after a store or a call
 * with effects. Another of these before its first guard would have replaced it.
 */
static uint32_t taken_at(const struct decoding *decoding, const struct trace_place *place,
			 size_t marks_before)
{
	const bool after_comparison = ir_is_comparison(&decoding->ir, place->first_ir - 1U);
	uint32_t call = 0;

	while (marks_before--) {
		const struct mark *mark = &decoding->marks.items[marks_before];

		if (mark->kind == MARK_GUARD)
			return call ? call : mark->end;
		if (after_comparison)
			continue;
		if (mark->kind == MARK_STORE)
			return mark->end;
		if (mark->kind == MARK_CALL && place->after_call)
			call = mark->end;
	}
	return call ? call : place->offset;
}

void trace_move_places_back(const struct decoding *decoding)
{
	const struct trace *trace = decoding->trace;
	size_t before = 0;

	for (size_t i = 1; i < trace->places.count; i++) {
		struct trace_place *place = &trace->places.items[i];

		while (before < decoding->marks.count &&
		       decoding->marks.items[before].end <= place->offset)
			before++;
		if (!place->is_branch && place->offset != trace->loop)
			place->offset = MAX(taken_at(decoding, place, before), place[-1].offset);
	}
}
