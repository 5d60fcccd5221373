#include "perfmap-gen/luajit/vm/functions.h"

#include <ctype.h>

#define MAX_NESTING 200 /* LJ_MAX_XLEVEL, the parser's own limit */
/* nginx keeps its handlers under keys that end in an MD5 digest. */
#define DIGEST_DIGITS 32

static void function_free(struct function *function)
{
	free(function->lines);
	free(function->chunk);
	free(function->name);
	free(function);
}

static struct function *function_at(uint64_t value)
{
	return (struct function *)(uintptr_t)value;
}

struct function *functions_next(const struct functions *functions, size_t *at)
{
	struct u64map_slot slot;

	return u64map_next(&functions->by_identity, at, &slot) ? function_at(slot.value) : NULL;
}

void functions_deinit(struct functions *functions)
{
	struct function *function;

	for (size_t at = 0; (function = functions_next(functions, &at));)
		function_free(function);
	u64map_deinit(&functions->by_identity);
	vec_deinit(&functions->changes);
}

struct function *functions_find(const struct functions *functions, uint64_t identity)
{
	const uint64_t *value = u64map_find(&functions->by_identity, identity);

	return value ? function_at(*value) : NULL;
}

static void note_change(struct functions *functions, struct function *function)
{
	if (!function->is_changed)
		function->is_changed = vec_push(&functions->changes, function);
}

bool is_identifier(struct span name)
{
	size_t digits = 0;

	for (size_t i = 0; i < name.size; i++) {
		const unsigned char byte = (unsigned char)name.data[i];

		if (byte < 0x80 && !isalnum(byte) && byte != '_' && byte != '.' && byte != '-')
			return false;
		digits = isxdigit(byte) ? digits + 1 : 0;
	}
	return name.size && name.size < FUNCTION_MAX_NAME && digits < DIGEST_DIGITS &&
	       !isdigit((unsigned char)name.data[0]);
}

/* A method that also serves as a metamethod is known by its own name. */
static bool is_better(const struct function *function, struct span name, enum name_source source)
{
	if (source != function->name_source || !function->name)
		return source > function->name_source;
	return source != NAME_DEFINED && span_starts(span_of(function->name), "__") &&
	       !span_starts(name, "__");
}

void functions_offer_name(struct functions *functions, struct function *function, struct span name,
			  enum name_source source)
{
	const bool is_whole_file = !function->first_line && function->lines;
	char *copy;

	if (is_whole_file || !name.data || !is_better(function, name, source) ||
	    !is_identifier(name))
		return;
	copy = strndup(name.data, name.size);
	if (!copy)
		return;
	if (!function->name || strcmp(copy, function->name) != 0)
		note_change(functions, function);
	free(function->name);
	function->name = copy;
	function->name_source = source;
}

void functions_offer_closure(struct functions *functions, struct function *function,
			     uint64_t closure, struct span name, enum name_source source)
{
	if (source == NAME_NONE || function->name_source >= NAME_SHARED || !is_identifier(name))
		return;
	if (function->name && function->closure && function->closure != closure &&
	    !span_is(name, function->name)) {
		free(function->name);
		function->name = NULL;
		function->name_source = NAME_SHARED;
		note_change(functions, function);
	} else if (is_better(function, name, source)) {
		functions_offer_name(functions, function, name, source);
		function->closure = closure;
	}
}

struct function *functions_add_lost(struct functions *functions, uint64_t identity,
				    struct span chunk, uint32_t first_line)
{
	CLEANUP(text_deinit) struct text safe = { 0 };
	struct function *function;

	if (functions->by_identity.count >= FUNCTIONS_MAX)
		return NULL;
	function = calloc(1, sizeof(*function));
	if (!function)
		return NULL;
	function->identity = identity;
	function->first_line = first_line;
	lua_add_safe_chunk(&safe, chunk);
	function->chunk = safe.failed ? NULL : strdup(text_string(&safe));
	if (!function->chunk ||
	    !u64map_set(&functions->by_identity, identity, (uintptr_t)function)) {
		function_free(function);
		return NULL;
	}
	/* Such a chunk's name is the built-in's own, without its library. */
	if (function_is_builtin(function))
		functions_offer_name(functions, function, chunk, NAME_IMPORT);
	return function;
}

void functions_retire(struct functions *functions, struct function *function)
{
	function->since = 0;
	function->is_listed = false;
	if (function->is_pinned || function->is_changed)
		return;
	u64map_remove(&functions->by_identity, function->identity);
	function_free(function);
}

static void copy_lines(struct function *function, const struct proto *proto)
{
	if (!proto_line(proto, proto->instructions - 1))
		return;
	function->lines = calloc(proto->instructions, sizeof(*function->lines));
	for (uint32_t i = 0; function->lines && i < proto->instructions; i++)
		function->lines[i] = proto_line(proto, i);
}

/* The name under which the closure made at `index` is stored, by that instruction or the next. */
static struct span defined_name(const struct proto *proto, const struct heap *heap, uint32_t index,
				char buffer[FUNCTION_MAX_NAME])
{
	const uint32_t slot = OPERAND_A(proto_instruction(proto, index));
	const uint32_t next = proto_instruction(proto, index + 1);
	const struct span variable = proto_variable_name(proto, slot, index + 1);
	uint32_t key;

	if (variable.size)
		return variable;
	if (OPCODE(next) == OP_MOV && OPERAND_D(next) == slot)
		return proto_variable_name(proto, OPERAND_A(next), index + 1);
	if (OPCODE(next) == OP_USETV && OPERAND_D(next) == slot)
		return proto_upvalue_name(proto, OPERAND_A(next));
	if ((OPCODE(next) != OP_GSET && OPCODE(next) != OP_TSETS) || OPERAND_A(next) != slot)
		return (struct span){ 0 };
	key = OPCODE(next) == OP_GSET ? OPERAND_D(next) : OPERAND_C(next);
	return heap_string(heap, proto_object(proto, key), buffer, FUNCTION_MAX_NAME);
}

/*
 * A search also finds prototypes that were freed, and other functions may since have taken the
 * addresses of their children. A true child is of the same chunk, and is made on one of its lines.
 */
static bool defines(const struct proto *parent, const struct heap *heap, uint32_t index,
		    uint64_t address)
{
	const bool gc64 = parent->gc64;
	struct proto child;

	return proto_init(&child, heap, address) &&
	       lj_ref(child.header + LJ_PROTO_CHUNK(gc64), gc64) ==
		       lj_ref(parent->header + LJ_PROTO_CHUNK(gc64), gc64) &&
	       proto_line(parent, index) - child.first_line <=
		       lj_u32(child.header + LJ_PROTO_LINE_COUNT(gc64));
}

static struct function *learn(struct functions *functions, const struct heap *heap,
			      uint64_t address, unsigned int depth);

static void learn_children(struct functions *functions, const struct heap *heap,
			   const struct proto *proto, unsigned int depth)
{
	char buffer[FUNCTION_MAX_NAME];

	for (uint32_t i = 0; depth < MAX_NESTING && i < proto->instructions; i++) {
		const uint32_t instruction = proto_instruction(proto, i);
		const uint64_t address = proto_object(proto, OPERAND_D(instruction));
		struct function *child;

		if (OPCODE(instruction) != OP_FNEW || !defines(proto, heap, i, address))
			continue;
		child = learn(functions, heap, address, depth + 1);
		if (!child || child->is_nested)
			continue;
		child->is_nested = true;
		functions_offer_name(functions, child, defined_name(proto, heap, i, buffer),
				     NAME_DEFINED);
	}
}

static struct function *add_proto(struct functions *functions, const struct heap *heap,
				  const struct proto *proto)
{
	const uint64_t string = lj_ref(proto->header + LJ_PROTO_CHUNK(proto->gc64), proto->gc64);
	const size_t size = MIN(heap_string_length(heap, string), LUA_MAX_CHUNK_BYTES);
	AUTO_FREE char *buffer = malloc(size + 1);
	const struct span chunk =
		buffer ? heap_string(heap, string, buffer, size) : (struct span){ 0 };

	return chunk.data ? functions_add_lost(functions, proto->identity, chunk, proto->first_line)
			  : NULL;
}

static struct function *learn(struct functions *functions, const struct heap *heap,
			      uint64_t address, unsigned int depth)
{
	CLEANUP(proto_deinit) struct proto proto = { 0 };
	struct function *function;

	if (!proto_init(&proto, heap, address))
		return NULL;
	function = functions_find(functions, proto.identity);
	if (!function)
		function = add_proto(functions, heap, &proto);
	if (!function)
		return NULL;
	function->seen = MAX(function->seen, functions->now);
	if (!function->since) {
		function->since = functions->now;
		note_change(functions, function);
	}
	if (function->size)
		return function;
	function->address = address;
	function->size = proto.size;
	function->instructions = proto.instructions;
	if (proto_load(&proto, heap)) {
		copy_lines(function, &proto);
		learn_children(functions, heap, &proto, depth);
	}
	return function;
}

struct function *functions_learn(struct functions *functions, const struct heap *heap,
				 uint64_t address)
{
	return learn(functions, heap, address, 0);
}
