/* The figures are offsetof() in lstate.h and lobject.h, and the opcodes of lopcodes.h. */
#include "perfmap-gen/lua/discover/versions.h"

#include "lib/base/compiler.h"

#define OLD_FOR_ERROR "'for' initial value must be a number"
#define NEW_FOR_ERROR "'for' step is zero"

/* clang-format off */
#define LUA_53 \
	.message = OLD_FOR_ERROR, \
	.calls = { .global = 24, .call = 32, .base_call = 96, .error_jump = 88, \
		   .global_to_main = -208, .call_pc = 40, .previous = 16, .closure_function = 24, \
		   .code = 56, .code_size = 24, .first_line = 40, .source = 104 }, \
	.yielded_function = 56, .registry = 64, \
	.children = 64, .child_count = 32, .lines = 72, .line_count = 28, \
	.locals = 80, .local_count = 36, .upvalues = 88, .upvalue_count = 16, \
	.upvalue_name_size = 16, .closure_upvalues = 32, .upvalue_pointer = 0, \
	.tables = { { 11, 40, 24 } }, .node_size = 32, .key_value = 16, .key_type = 24, \
	.opcode_bits = 6, .op_call = 36, .op_closure = 44

#define SINCE_54(jump, to_main, metatable) \
	.message = NEW_FOR_ERROR, \
	.calls = { .global = 24, .call = 32, .base_call = (jump) + 8, .error_jump = (jump), \
		   .global_to_main = (to_main), .call_pc = 32, .previous = 16, .closure_function = 24, \
		   .code = 64, .code_size = 24, .first_line = 44, .source = 112 }, \
	.registry = 64, \
	.children = 72, .child_count = 32, .lines = 88, .line_count = 28, \
	.locals = 104, .local_count = 36, .upvalues = 80, .upvalue_count = 16, \
	.absolute_lines = 96, .absolute_line_count = 40, \
	.upvalue_name_size = 16, .closure_upvalues = 32, .upvalue_pointer = 16, \
	.tables = { { 11, (metatable), 24 } }, .node_size = 24, .key_value = 16, .key_type = 9, \
	.opcode_bits = 7, .op_call = 68, .op_closure = 79

static const struct version versions[] = {
	{
		510, .message = OLD_FOR_ERROR,
		.calls = { .global = 32, .call = 40, .base_call = 80, .error_jump = 168, .thread_pc = 48,
			   .global_to_main = -184, .call_function = 8, .call_pc = 24, .call_size = 40,
			   .closure_function = 32, .code = 24, .code_size = 80, .first_line = 96,
			   .source = 64 },
		.status = 10, .registry = 160,
		.children = 32, .child_count = 88, .lines = 40, .line_count = 84,
		.locals = 48, .local_count = 92, .upvalues = 56, .upvalue_count = 72,
		.upvalue_name_size = 8, .closure_upvalues = 40, .upvalue_pointer = 16,
		/* Redis, from 6.2.7 on, and Valkey have put `int readonly` before a Table's size. */
		.tables = { { 11, 16, 32 }, { 16, 24, 40 } },
		.node_size = 40, .key_value = 16, .key_type = 24,
		.opcode_bits = 6, .op_call = 28, .op_closure = 36,
	}, {
		520, .message = OLD_FOR_ERROR,
		.calls = { .global = 24, .call = 32, .base_call = 128, .error_jump = 112,
			   .global_to_main = -208, .call_pc = 56, .previous = 16, .closure_function = 24,
			   .code = 24, .code_size = 88, .first_line = 104, .source = 72 },
		.status = 10, .yielded_function = 40, .registry = 64,
		.children = 32, .child_count = 96, .lines = 40, .line_count = 92,
		.locals = 48, .local_count = 100, .upvalues = 56, .upvalue_count = 80,
		.upvalue_name_size = 16, .closure_upvalues = 32, .upvalue_pointer = 16,
		/* 5.2.4 has its Table in the order of 5.3. */
		.tables = { { 11, 16, 32 }, { 11, 40, 24 } },
		.node_size = 40, .key_value = 16, .key_type = 24,
		.opcode_bits = 6, .op_call = 29, .op_closure = 37,
	},
	{ 531, LUA_53, .status = 10 },
	{ 532, LUA_53, .status = 12 },
	{ 540, SINCE_54(88, -200, 40), .status = 10 },
	{ 541, SINCE_54(80, -192, 40), .status = 10 },
	{ 543, SINCE_54(88, -200, 40), .status = 10 },
	{ 550, SINCE_54(88, 1416, 32), .status = 11 },
};
/* clang-format on */

const struct version *version_find(unsigned int number)
{
	for (size_t i = ARRAY_SIZE(versions); i--;)
		if (versions[i].number <= number && versions[i].number / 10 == number / 10)
			return &versions[i];
	return NULL;
}
