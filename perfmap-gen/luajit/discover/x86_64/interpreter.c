/*
 * Reads offsets out of the interpreter's machine code (vm_x64.dasc with GC64, else vm_x86.dasc).
 * There r14 points at the dispatch table, and each field of the global state is an offset from it.
 */
#include "perfmap-gen/luajit/discover/layout.h"

#include "lib/luajit/x86_64/cframe.h"

#define BYTES(text) ((struct span){ text, sizeof(text) - 1 })

/* With GC64 an instruction on a reference starts with the first prefix, else with the second. */
#define WITH_REF(gc64, rest) ((gc64) ? BYTES("\x49" rest) : BYTES("\x41" rest))

#define ADD_TO_R14(gc64) WITH_REF(gc64, "\x81\xc6")  /* add r14, imm32 */
#define STORE_RBP(gc64) WITH_REF(gc64, "\x89\xae")   /* mov [r14 + disp32], rbp */
#define STORE_RDX(gc64) WITH_REF(gc64, "\x89\x96")   /* mov [r14 + disp32], rdx */
#define LOAD_RCX(gc64) WITH_REF(gc64, "\x8b\x8e")    /* mov rcx, [r14 + disp32] */
#define STORE_CONSTANT BYTES("\x41\xc7\x86")	     /* mov dword [r14 + disp32], imm32 */
#define SAVE_REGISTERS BYTES("\x53\x41\x57\x41\x56") /* push rbx; push r15; push r14 */
#define SAVE_MORE BYTES("\x41\x55\x41\x54")	     /* push r13; push r12 */
#define RESERVE_LOCALS BYTES("\x48\x83\xec")	     /* sub rsp, imm8 */
#define RESTORE_REGISTERS                                                       \
	BYTES("\x41\x5e\x41\x5f\x5b\x5d") /* pop r14; pop r15; pop rbx; pop rbp \
					   */
#define EXIT_HANDLER BYTES("\x41\x55\x41\x54\x41\x53\x41\x52") /* push r13 ... push r10 */
#define BACK_TO_CFRAME BYTES("\x48\x89\xcc")		       /* mov rsp, rcx */
/* lj_vm_ffi_call() comes last, and keeps an ordinary frame: push rbp; ... mov rbx, rdi */
#define FFI_CALL BYTES("\x55\x48\x89\xe5\x53\x48\x89\xfb")
/* In BC_JLOOP, after the load of the array: mov rax, [rcx + rax * size]; mov rax, [rax + disp8] */
#define LOAD_TRACE(gc64) \
	((gc64) ? BYTES("\x48\x8b\x04\xc1\x48\x8b\x40") : BYTES("\x8b\x04\x81\x48\x8b\x40"))

/* Without the FFI, what follows the last built-in is shorter than this. */
#define TAIL_BYTES 1536U
/* Tarantool has one more reference between the two. */
#define THREAD_TO_JIT_BASE 16U
/* The states are ~0 for the interpreter, some more in Tarantool, then C, the collector and exit. */
#define STATE_INTERPRETER (-1)
#define LOWEST_STATE (-16)

/* Moves past the next occurrence of `pattern`. */
static bool seek(struct span *code, struct span pattern)
{
	const char *found = memmem(code->data, code->size, pattern.data, pattern.size);

	if (found)
		span_advance(code, (size_t)(found - code->data) + pattern.size);
	return found;
}

static bool skip(struct span *code, struct span pattern)
{
	if (code->size < pattern.size || memcmp(code->data, pattern.data, pattern.size) != 0)
		return false;
	span_advance(code, pattern.size);
	return true;
}

static bool take_operand(struct span *code, int32_t *operand)
{
	if (code->size < sizeof(*operand))
		return false;
	memcpy(operand, code->data, sizeof(*operand));
	span_advance(code, sizeof(*operand));
	return true;
}

static bool next_operand(struct span *code, struct span opcode, int32_t *operand)
{
	return seek(code, opcode) && take_operand(code, operand);
}

static size_t count_operand(struct span code, struct span opcode, int32_t wanted)
{
	size_t count = 0;
	int32_t operand;

	while (next_operand(&code, opcode, &operand))
		count += operand == wanted;
	return count;
}

/* 0 if the instruction does not occur. */
static int32_t commonest_operand(struct span code, struct span opcode)
{
	int32_t operand, commonest = 0;
	size_t most = 0;

	for (struct span rest = code; next_operand(&rest, opcode, &operand);) {
		const size_t count =
			operand == commonest ? 0 : count_operand(code, opcode, operand);

		if (count > most) {
			most = count;
			commonest = operand;
		}
	}
	return commonest;
}

/* Turns an offset from the dispatch table into one from the global state, which precedes it. */
static bool to_field(const struct layout *layout, int32_t displacement, uint32_t *field)
{
	*field = layout->dispatch + (uint32_t)displacement;
	return displacement < 0 && *field < layout->dispatch;
}

static bool find_compiler(struct span code, struct layout *layout)
{
	const bool gc64 = layout->interpreter.gc64;
	int32_t traces, jit_base;

	while (next_operand(&code, LOAD_RCX(gc64), &traces)) {
		if (skip(&code, LOAD_TRACE(gc64)))
			return next_operand(&code, STORE_RDX(gc64), &jit_base) &&
			       to_field(layout, traces, &layout->traces) &&
			       to_field(layout, jit_base, &layout->jit_base);
	}
	return true;
}

/* The interpreter stores its thread in several fields. Only this one lies just before jit_base. */
static bool find_current_thread(struct span code, struct layout *layout)
{
	const struct span store = STORE_RBP(layout->interpreter.gc64);
	int32_t displacement;

	for (struct span rest = code; next_operand(&rest, store, &displacement);) {
		if (to_field(layout, displacement, &layout->current_thread) &&
		    layout->jit_base - layout->current_thread <= THREAD_TO_JIT_BASE)
			return true;
	}
	return to_field(layout, commonest_operand(code, store), &layout->current_thread);
}

/* The lowest state that the interpreter itself stores is the exit's, or C's with no compiler. */
static bool find_state(struct span code, struct layout *layout)
{
	const int32_t field = commonest_operand(code, STORE_CONSTANT);
	int32_t displacement, value, lowest = STATE_INTERPRETER;

	while (next_operand(&code, STORE_CONSTANT, &displacement) && take_operand(&code, &value)) {
		if (displacement == field && value >= LOWEST_STATE)
			lowest = MIN(lowest, value);
	}
	layout->state_in_c = lowest + (layout->traces ? LJ_STATES_FROM_C_TO_EXIT : 0);
	return to_field(layout, field, &layout->state);
}

/* Each entry from C saves the same registers, and reserves the same locals. */
static bool find_prologues(struct span code, struct luajit_interpreter *interpreter)
{
	const uint32_t saved = 4, more = 2, return_address = 1;

	for (struct span rest = code; seek(&rest, SAVE_REGISTERS);) {
		const size_t offset = code.size - rest.size - SAVE_REGISTERS.size;
		const uint32_t words = saved + (skip(&rest, SAVE_MORE) ? more : 0) + return_address;

		if (!skip(&rest, RESERVE_LOCALS) || !rest.size ||
		    interpreter->prologue_count == LUAJIT_MAX_EDGES)
			continue;
		interpreter->cframe_locals = (uint8_t)rest.data[0];
		interpreter->cframe_size = interpreter->cframe_locals + words * 8;
		interpreter->prologues[interpreter->prologue_count++] = (uint32_t)offset;
	}
	return lj_cframe_shape_is_sound(interpreter->cframe_size, interpreter->cframe_locals);
}

static void find_epilogues(struct span code, struct luajit_interpreter *interpreter)
{
	for (struct span rest = code;
	     interpreter->epilogue_count < LUAJIT_MAX_EDGES && seek(&rest, RESTORE_REGISTERS);)
		interpreter->epilogues[interpreter->epilogue_count++] =
			(uint32_t)(code.size - rest.size - RESTORE_REGISTERS.size);
}

/* The offset of `pattern` at or after `from`, or else `otherwise`. */
static size_t offset_of(struct span code, size_t from, struct span pattern, size_t otherwise)
{
	struct span rest = { code.data + from, code.size - from };

	return seek(&rest, pattern) ? code.size - rest.size - pattern.size : otherwise;
}

static void find_exit_handler(struct span code, struct luajit_interpreter *interpreter)
{
	const size_t start = offset_of(code, 0, EXIT_HANDLER, code.size);
	const size_t last = offset_of(code, start, BACK_TO_CFRAME, code.size);

	if (last == code.size)
		return;
	interpreter->exit_start = (uint32_t)start;
	interpreter->exit_end = (uint32_t)(last + BACK_TO_CFRAME.size);
}

bool layout_read_interpreter(const uint8_t *bytes, size_t size, size_t last_entry,
			     struct layout *layout)
{
	struct luajit_interpreter *interpreter = &layout->interpreter;
	const bool gc64 = interpreter->gc64;
	struct span code = { (const char *)bytes, size };

	code.size = offset_of(code, last_entry, FFI_CALL, MIN(size, last_entry + TAIL_BYTES));
	*interpreter = (struct luajit_interpreter){
		.start = interpreter->start,
		.size = (uint32_t)code.size,
		.gc64 = gc64,
	};
	find_exit_handler(code, interpreter);
	find_epilogues(code, interpreter);
	return count_operand(code, ADD_TO_R14(gc64), (int32_t)layout->dispatch) &&
	       find_prologues(code, interpreter) && find_compiler(code, layout) &&
	       find_state(code, layout) && find_current_thread(code, layout);
}
