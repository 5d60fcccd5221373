/* Decodes the part of arm64 that LuaJIT's compiler emits (lj_target_arm64.h, lj_emit_arm64.h). */
#include "perfmap-gen/luajit/trace/traces.h"

#define SIZE 4U
#define REGISTERS 32U
#define BASE_GLOBAL 22U
#define BASE_SP 31U
#define NO_RESULT 31U
/* It follows the call of the collector, whose result says whether the trace must be left. */
#define AFTER_COLLECTION 0xaa1f03ffU /* mov xzr, xzr */

const uint32_t machine_code_unit = SIZE;

struct pattern {
	uint32_t mask;
	uint32_t bits;
};

static const struct pattern call = { 0xfc000000, 0x94000000 },
			    call_register = { 0xfffffc1f, 0xd63f0000 },
			    branch_if = { 0xff000010, 0x54000000 },
			    branch_if_zero = { 0x7e000000, 0x34000000 }, /* or if not */
	branch_if_bit = { 0x7e000000, 0x36000000 }, store_one = { 0x3a400000, 0x38000000 },
			    store_pair = { 0x3a400000, 0x28000000 },
			    sign_extending_load = { 0x3e800000, 0x38800000 },
			    compare = { 0xffe0fc1f, 0xeb00001f }, /* two whole registers */
	move_zero = { 0x7f800000, 0x52800000 },			  /* movz */
	move_keep = { 0x7f800000, 0x72800000 },			  /* movk */
	move_not = { 0x7f800000, 0x12800000 },			  /* movn */
	add_constant = { 0x3f800000, 0x11000000 };		  /* or subtract one */

/* On doubles, and on integers with a check for overflow. */
static const struct {
	struct pattern pattern;
	enum arithmetic kind;
} arithmetic[] = {
	{ { 0xffe0fc00, 0x1e602800 }, ARITHMETIC_ADD },	     /* fadd */
	{ { 0xffe0fc00, 0x1e603800 }, ARITHMETIC_SUBTRACT }, /* fsub */
	{ { 0xffe0fc00, 0x1e600800 }, ARITHMETIC_MULTIPLY }, /* fmul */
	{ { 0xffe0fc00, 0x1e601800 }, ARITHMETIC_DIVIDE },   /* fdiv */
	{ { 0xffc00000, 0x1f400000 }, ARITHMETIC_MULTIPLY }, /* fmadd, fmsub */
	{ { 0xff000000, 0x2b000000 }, ARITHMETIC_ADD },	     /* adds */
	{ { 0xff000000, 0x31000000 }, ARITHMETIC_ADD },	     /* adds, with a constant */
	{ { 0xff000000, 0x6b000000 }, ARITHMETIC_SUBTRACT }, /* subs */
	{ { 0xff000000, 0x71000000 }, ARITHMETIC_SUBTRACT }, /* subs, with a constant */
	{ { 0xffe0fc00, 0x9b207c00 }, ARITHMETIC_MULTIPLY }, /* smull */
};

struct decoder {
	const struct machine_code *code;
	uint32_t at;
	uint32_t instruction;
	uint32_t next;
	bool past_head; /* a trace starts by loading constants that it uses much later */
	uint32_t constants[REGISTERS]; /* the low half of each register, or 0 if it is not known */
};

static bool is(uint32_t instruction, struct pattern pattern)
{
	return (instruction & pattern.mask) == pattern.bits;
}

static uint32_t field(uint32_t instruction, unsigned int lowest, unsigned int bits)
{
	return instruction >> lowest & ((1U << bits) - 1);
}

/* From the start of the trace. The instruction has a signed number of instructions to go. */
static uint32_t target_of(const struct decoder *in, unsigned int lowest, unsigned int bits)
{
	const uint32_t sign = 1U << (bits - 1);

	return in->at + ((field(in->instruction, lowest, bits) ^ sign) - sign) * SIZE;
}

/* A guard leaves the trace: for one of the stubs behind it, or for a side trace. */
static bool is_guard(const struct decoder *in)
{
	if (is(in->instruction, branch_if) || is(in->instruction, branch_if_zero))
		return target_of(in, 5, 19) >= in->code->size;
	return is(in->instruction, branch_if_bit) && target_of(in, 5, 14) >= in->code->size;
}

static bool is_store(uint32_t instruction)
{
	return (is(instruction, store_one) && !is(instruction, sign_extending_load)) ||
	       is(instruction, store_pair);
}

/* An address is built 16 bits at a time, or from a near one that another register holds. */
static uint32_t constant_after(const struct decoder *in)
{
	const uint32_t instruction = in->instruction, shift = field(instruction, 21, 2) * 16;
	const uint64_t piece = (uint64_t)field(instruction, 5, 16) << shift;
	const uint32_t before = in->constants[field(instruction, 0, 5)];
	const uint32_t near = in->constants[field(instruction, 5, 5)];
	const uint32_t distance = field(instruction, 10, 12) << field(instruction, 22, 1) * 12;

	if (is(instruction, move_zero))
		return (uint32_t)piece;
	if (is(instruction, move_not))
		return (uint32_t)~piece;
	if (is(instruction, move_keep))
		return (uint32_t)((before & ~((uint64_t)UINT16_MAX << shift)) | piece);
	if (is(instruction, add_constant) && near)
		return field(instruction, 30, 1) ? near - distance : near + distance;
	return 0;
}

/* For an instruction that is no branch and no store, and so writes its first register. */
static void mark_result(struct decoder *in, struct mark *mark)
{
	const uint32_t result = field(in->instruction, 0, 5), constant = constant_after(in);

	for (size_t i = 0; i < ARRAY_SIZE(arithmetic); i++) {
		if (is(in->instruction, arithmetic[i].pattern) && result != NO_RESULT) {
			mark->kind = MARK_ARITHMETIC;
			mark->value = arithmetic[i].kind;
			return;
		}
	}
	in->constants[result] = constant;
	if (in->past_head && constant >= LJ_LOWEST_ADDRESS &&
	    !(is(in->next, move_keep) && field(in->next, 0, 5) == result)) {
		mark->kind = MARK_CONSTANT;
		mark->value = constant;
	}
}

static struct mark mark_of(struct decoder *in)
{
	struct mark mark = { .start = in->at, .end = in->at + SIZE };
	const uint32_t instruction = in->instruction, base = field(instruction, 5, 5);

	if (is(instruction, call) || is(instruction, call_register)) {
		mark.kind = MARK_CALL;
		mark.may_collect = in->next == AFTER_COLLECTION;
		if (is(instruction, call))
			mark.value = (uint32_t)in->code->address + target_of(in, 0, 26);
	} else if (is_guard(in)) {
		mark.kind = MARK_GUARD;
		in->past_head = true;
	} else if (is(instruction, compare)) {
		mark.value = in->constants[field(instruction, 16, 5)];
		mark.kind = mark.value >= LJ_LOWEST_ADDRESS ? MARK_CONSTANT : MARK_NONE;
	} else if (is_store(instruction)) {
		mark.kind = base == BASE_SP || base == BASE_GLOBAL ? MARK_NONE : MARK_STORE;
	} else {
		mark_result(in, &mark);
	}
	return mark;
}

void marks_find(const struct machine_code *code, mark_vec *marks)
{
	for (struct decoder in = { .code = code }; code->size - in.at >= SIZE; in.at += SIZE) {
		struct mark mark;

		in.next = 0;
		memcpy(&in.instruction, code->bytes + in.at, SIZE);
		if (code->size - in.at >= 2 * SIZE)
			memcpy(&in.next, code->bytes + in.at + SIZE, SIZE);
		mark = mark_of(&in);
		if (mark.kind != MARK_NONE && !vec_push(marks, mark))
			return;
	}
}

/* Every VM whose C frame we know also records where each snapshot's code is. */
void trace_find_guards(const struct decoding *decoding, uint32_t *offsets, uint32_t count)
{
	(void)decoding;
	for (uint32_t i = 0; i < count; i++)
		offsets[i] = i ? TRACE_NO_OFFSET : 0;
}

void trace_move_places_back(const struct decoding *decoding)
{
	(void)decoding;
}
