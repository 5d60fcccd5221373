/*
 * Works out where this build keeps things. Node exports most offsets and all instance types as
 * v8dbg_ constants, for debuggers. The rest is set here, as found in Node 16 to 26.
 */
#include "lib/v8/heap.h"

/*
 * interpreter::Bytecodes::kBytecodeSizes has a row for each operand width. From Node 24 it is not
 * exported, but it lies near HeapProfiler::kUnknownObjectId, which is.
 */
#define SIZES_SYMBOL "_ZN2v88internal11interpreter9Bytecodes14kBytecodeSizesE"
#define SIZES_NEIGHBOUR "_ZN2v812HeapProfiler16kUnknownObjectIdE"
#define SIZES_DISTANCE_MAX (4 * MIB)
#define SIZES_CHUNK (4 * KIB)

/* Each row starts with the four prefixes, then DebugBreak0 to 4, which have 0 to 4 operands. */
static const uint8_t row_starts[3][9] = {
	{ 1, 1, 1, 1, 1, 2, 3, 4, 5 },
	{ 1, 1, 1, 1, 1, 3, 5, 7, 9 },
	{ 1, 1, 1, 1, 1, 5, 9, 13, 17 },
};

static const struct {
	const char *name;
	enum v8_kind kind;
} types[] = {
	{ "type_Oddball__ODDBALL_TYPE", V8_ODDBALL },
	{ "type_FixedArray__FIXED_ARRAY_TYPE", V8_ARRAY },
	{ "type_WeakFixedArray__WEAK_FIXED_ARRAY_TYPE", V8_ARRAY },
	{ "type_TrustedFixedArray__TRUSTED_FIXED_ARRAY_TYPE", V8_ARRAY },
	{ "type_TrustedWeakFixedArray__TRUSTED_WEAK_FIXED_ARRAY_TYPE", V8_ARRAY },
	{ "type_ProtectedFixedArray__PROTECTED_FIXED_ARRAY_TYPE", V8_ARRAY },
	{ "type_WeakArrayList__WEAK_ARRAY_LIST_TYPE", V8_WEAK_LIST },
	{ "type_ByteArray__BYTE_ARRAY_TYPE", V8_BYTES },
	{ "type_TrustedByteArray__TRUSTED_BYTE_ARRAY_TYPE", V8_BYTES },
	{ "type_BytecodeArray__BYTECODE_ARRAY_TYPE", V8_BYTECODE_ARRAY },
	{ "type_Code__CODE_TYPE", V8_CODE },
	{ "type_CodeWrapper__CODE_WRAPPER_TYPE", V8_CODE_WRAPPER },
	{ "type_InstructionStream__INSTRUCTION_STREAM_TYPE", V8_INSTRUCTION_STREAM },
	{ "type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE", V8_SHARED },
	{ "type_SharedFunctionInfoWrapper__SHARED_FUNCTION_INFO_WRAPPER_TYPE", V8_SHARED_WRAPPER },
	{ "type_ScopeInfo__SCOPE_INFO_TYPE", V8_SCOPE_INFO },
	{ "type_Script__SCRIPT_TYPE", V8_SCRIPT },
	{ "type_DebugInfo__DEBUG_INFO_TYPE", V8_DEBUG_INFO },
	{ "type_InterpreterData__INTERPRETER_DATA_TYPE", V8_INTERPRETER_DATA },
	{ "type_BaselineData__BASELINE_DATA_TYPE", V8_BASELINE_DATA },
	{ "type_UncompiledDataWithPreparseData__UNCOMPILED_DATA_WITH_PREPARSE_DATA_TYPE",
	  V8_UNCOMPILED_DATA },
	{ "type_UncompiledDataWithoutPreparseData__UNCOMPILED_DATA_WITHOUT_PREPARSE_DATA_TYPE",
	  V8_UNCOMPILED_DATA },
	{ "type_UncompiledDataWithPreparseDataAndJob__UNCOMPILED_DATA_WITH_PREPARSE_DATA_AND_JOB_TYPE",
	  V8_UNCOMPILED_DATA },
	{ "type_UncompiledDataWithoutPreparseDataWithJob__"
	  "UNCOMPILED_DATA_WITHOUT_PREPARSE_DATA_WITH_JOB_TYPE",
	  V8_UNCOMPILED_DATA },
	{ "type_IrRegExpData__IR_REG_EXP_DATA_TYPE", V8_REGEXP_DATA },
};

/* Leaves `out` alone if there is no such symbol. */
static bool read_symbol(const struct v8_heap *heap, const char *name, uint32_t *out)
{
	uint64_t address = heap->memory.find(heap->memory.context, name);
	uint32_t value;

	if (!address || !v8_read(heap, address, &value, sizeof(value)))
		return false;
	*out = value;
	return true;
}

bool v8_constant(const struct v8_heap *heap, const char *name, uint32_t *out)
{
	char symbol[160];

	snprintf(symbol, sizeof(symbol), "v8dbg_%s", name);
	return read_symbol(heap, symbol, out);
}

static uint32_t constant_or(const struct v8_heap *heap, const char *name, uint32_t otherwise)
{
	v8_constant(heap, name, &otherwise);
	return otherwise;
}

/* A field's constant ends in the field's C++ type, which changes between versions. */
static uint32_t field_or(const struct v8_heap *heap, const char *field, uint32_t otherwise)
{
	static const char *const spellings[] = {
		"Object",  "Tagged_Object_",  "HeapObject",	    "Tagged_HeapObject_",
		"Context", "Tagged_Context_", "SharedFunctionInfo", "Tagged_SharedFunctionInfo_",
		"int",	   "uint32_t",	      "uintptr_t",	    "Tagged_NameOrScopeInfoT_",
		"Address",
	};
	char name[128];

	for (size_t i = 0; i < ARRAY_SIZE(spellings); i++) {
		snprintf(name, sizeof(name), "class_%s__%s", field, spellings[i]);
		if (v8_constant(heap, name, &otherwise))
			break;
	}
	return otherwise;
}

static void read_types(struct v8_heap *heap)
{
	struct v8_layout *layout = &heap->layout;

	layout->first_nonstring_type = -constant_or(heap, "IsNotStringMask", 0);
	for (uint32_t type = 0; type < MIN(layout->first_nonstring_type, V8_INTERNAL_TYPES); type++)
		layout->kinds[type] = V8_STRING;
	for (size_t i = 0; i < ARRAY_SIZE(types); i++) {
		uint32_t type = constant_or(heap, types[i].name, UINT32_MAX);

		if (type < V8_INTERNAL_TYPES)
			layout->kinds[type] = (uint8_t)types[i].kind;
	}
}

static void read_functions(struct v8_heap *heap)
{
	struct v8_layout *layout = &heap->layout;

	layout->function_shared = field_or(heap, "JSFunction__shared", 0);
	layout->function_context = field_or(heap, "JSFunction__context", 0);
	layout->shared_name = field_or(heap, "SharedFunctionInfo__name_or_scope_info", 0);
	layout->shared_script =
		field_or(heap, "SharedFunctionInfo__script",
			 field_or(heap, "SharedFunctionInfo__script_or_debug_info", 0));
	layout->shared_literal_id = field_or(heap, "SharedFunctionInfo__flags", 0) + 4;
	layout->scope_locals = (constant_or(heap, "scopeinfo_idx_first_vars", 0) + 1) * V8_WORD;
	layout->script_source_url = layout->major >= V8_OF_NODE_20 ? 112 : 104;
	layout->bytecode_header = field_or(heap, "BytecodeArray__data", 54);
	layout->bytecode_positions = layout->major >= V8_OF_NODE_22 ? 24 : 32;
}

static void read_code(struct v8_heap *heap)
{
	struct v8_layout *layout = &heap->layout;

	if (layout->major >= V8_OF_NODE_20) {
		layout->code_header = field_or(heap, "InstructionStream__instruction_start", 0);
		layout->code_start = field_or(heap, "Code__instruction_start", 40);
	} else {
		layout->code_header = field_or(heap, "Code__instruction_start", 0);
	}
	layout->code_alignment = 32; /* on every CPU; some have a multiple of it */
	layout->code_size = field_or(heap, "Code__instruction_size", 56);
	layout->code_flags = field_or(heap, "Code__flags", 48);
	layout->code_deopt_data = layout->major >= V8_OF_NODE_22 ? 8 : 16;
	layout->code_positions = layout->code_deopt_data + V8_WORD;
	layout->baseline_kind = constant_or(heap, "CodeKindBaseline", 11);
	/* Node 26 has one more kind before it than Node 22 to 25, whose baseline kind is 10. */
	layout->regexp_kind = layout->major >= V8_OF_NODE_22 ? layout->baseline_kind - 7 : 3;
	layout->deopt_literals = constant_or(heap, "DeoptimizationDataLiteralArrayIndex", 2);
	layout->deopt_shared =
		constant_or(heap, "DeoptimizationDataWrappedSharedFunctionInfoIndex",
			    constant_or(heap, "DeoptimizationDataSharedFunctionInfoIndex", 6));
	layout->deopt_inlinings = constant_or(heap, "DeoptimizationDataInliningPositionsIndex", 7);
}

static bool take_sizes(struct v8_heap *heap, uint64_t address)
{
	uint8_t table[sizeof(heap->layout.bytecode_sizes)];
	const uint8_t *second;
	size_t count;

	if (!v8_read(heap, address, table, sizeof(table)))
		return false;
	second = memmem(table, sizeof(table) / 3, row_starts[1], sizeof(row_starts[1]));
	count = second ? (size_t)(second - table) : 0;
	for (size_t row = 0; row < 3; row++)
		if (memcmp(table + row * count, row_starts[row], sizeof(row_starts[row])) != 0)
			return false;
	for (size_t row = 0; row < 3; row++)
		memcpy(heap->layout.bytecode_sizes[row], table + row * count, count);
	return true;
}

static bool take_sizes_from_chunk(struct v8_heap *heap, uint64_t start)
{
	uint8_t chunk[SIZES_CHUNK + sizeof(row_starts[0])];
	const uint8_t *found;

	if (!v8_read(heap, start, chunk, sizeof(chunk)))
		return false;
	found = memmem(chunk, sizeof(chunk), row_starts[0], sizeof(row_starts[0]));
	return found && take_sizes(heap, start + (uint64_t)(found - chunk));
}

static void find_sizes(struct v8_heap *heap)
{
	uint64_t address = heap->memory.find(heap->memory.context, SIZES_SYMBOL);

	if (address && take_sizes(heap, address))
		return;
	address = heap->memory.find(heap->memory.context, SIZES_NEIGHBOUR);
	for (uint64_t distance = 0; address && distance < SIZES_DISTANCE_MAX;
	     distance += SIZES_CHUNK)
		if (take_sizes_from_chunk(heap, address + distance) ||
		    take_sizes_from_chunk(heap, address - distance - SIZES_CHUNK))
			return;
}

/* Whether a field was found, in the part of its object that we copy. */
static bool is_sound(uint32_t offset, uint32_t size)
{
	return offset >= V8_WORD && offset <= V8_HEADER_MAX - size && offset % size == 0;
}

static bool is_complete(const struct v8_layout *layout)
{
	return layout->first_nonstring_type && layout->code_header && layout->function_shared &&
	       is_sound(layout->shared_name, V8_WORD) && is_sound(layout->shared_script, V8_WORD) &&
	       is_sound(layout->shared_literal_id, 4) && is_sound(layout->code_size, 4) &&
	       is_sound(layout->code_flags, 4) && layout->scope_locals > V8_WORD &&
	       (!layout->code_start || is_sound(layout->code_start, V8_WORD)) &&
	       memchr(layout->kinds, V8_SHARED, sizeof(layout->kinds));
}

const char *v8_heap_init(struct v8_heap *heap, struct v8_memory memory)
{
	struct v8_layout *layout = &heap->layout;
	uint32_t word;

	memset(heap, 0, sizeof(*heap));
	heap->memory = memory;
	if (!read_symbol(heap, "_ZN2v88internal7Version6major_E", &layout->major) ||
	    !read_symbol(heap, "_ZN2v88internal7Version6minor_E", &layout->minor) ||
	    !v8_constant(heap, "TaggedSize", &word))
		return "this V8 does not export its layouts";
	if (layout->major < V8_OF_NODE_16)
		return "this V8 is older than Node 16's";
	if (word != V8_WORD)
		return "this V8 is built with pointer compression";
	read_types(heap);
	read_functions(heap);
	read_code(heap);
	if (!is_complete(layout))
		return "this V8 lays its objects out in an unknown way";
	find_sizes(heap);
	return NULL;
}
