/* When memory runs out here, some names are missed, and nothing else. */
#include "perfmap-gen/lua/vm/naming.h"

#include "lib/luastack/names.h"
#include "perfmap-gen/lua/vm/redis.h"

#define NAME_SIZE_MAX 128
/* A larger table holds data, not functions. The second limit is for the whole heap. */
#define TABLE_LOG_SIZE_MAX 14
#define NODES_MAX (1U << 20)
#define STACK_BYTES_MAX (64 * KIB)

/* A LocVar is a name, and the first and last PCs at which it lives. */
#define LOCAL_SIZE 16
#define LOCAL_PCS 8
#define CLOSURE_UPVALUE_COUNT(is_51) ((is_51) ? 11 : 10)
#define OPERAND_A_BITS 8

/* In 5.1's Table, from the pointer to its nodes: its array, and that one's length. */
#define TABLE_51_ARRAY (-8)
#define TABLE_51_ARRAY_SIZE 24
#define LUA_51_NUMBER 3

#define NO_NAME UINT32_MAX

struct pending {
	uint64_t address;
	uint32_t type; /* LUA_TABLE or LUA_CLOSURE */
	uint32_t name; /* of a table, which its C functions go by */
};

void naming_deinit(struct naming *naming)
{
	vec_deinit(&naming->protos);
	strset_deinit(&naming->names);
	u64map_deinit(&naming->by_function);
	u64map_deinit(&naming->registered);
	u64map_deinit(&naming->seen);
	vec_deinit(&naming->queue);
	text_deinit(&naming->key);
}

struct span naming_find(const struct naming *naming, uint64_t function)
{
	const uint64_t *name = u64map_find(&naming->registered, function);

	if (!name || (uint32_t)*name == NO_NAME)
		name = u64map_find(&naming->by_function, function);
	return name ? strset_get(&naming->names, (uint32_t)*name) : span_of("");
}

void naming_set_library(const struct naming *naming, uint64_t function, struct proto *proto)
{
	const uint64_t *names = u64map_find(&naming->registered, function);

	if (!names)
		return;
	text_truncate(&proto->chunk, 0);
	lua_add_safe_chunk(&proto->chunk, span_of(REDIS_LIBRARY_CHUNK "#"));
	text_add(&proto->chunk, strset_get(&naming->names, (uint32_t)(*names >> 32)));
}

/* Only an identifier will do: a key may be anything, a secret too. */
static uint32_t read_name(struct naming *naming, uint64_t string)
{
	struct text *key = &naming->key;
	uint32_t id;

	return read_string(&naming->reader, string, NAME_SIZE_MAX, key) &&
			       strspn(key->data, IDENTIFIER_CHARACTERS) == key->size &&
			       strset_intern(&naming->names, text_span(key), &id)
		       ? id
		       : NO_NAME;
}

static bool is_new(struct naming *naming, uint64_t address)
{
	return address && !u64map_find(&naming->seen, address) &&
	       u64map_entry(&naming->seen, address);
}

static void enqueue(struct naming *naming, struct pending pending)
{
	if (is_new(naming, pending.address) && !vec_push(&naming->queue, pending))
		naming->nodes = NODES_MAX;
}

/* The name of the local that lives in a register at a PC. Registers go to the live ones in order.
 */
static uint32_t local_name(struct naming *naming, uint64_t proto, uint32_t reg, uint32_t pc)
{
	struct reader *reader = &naming->reader;
	const uint32_t count = peek_int(reader, proto + reader->version->local_count);
	uint64_t local = peek(reader, proto + reader->version->locals);

	for (uint32_t i = 0; i < MIN(count, PROTO_ITEMS_MAX); i++, local += LOCAL_SIZE) {
		const uint64_t pcs = peek(reader, local + LOCAL_PCS);

		if ((uint32_t)pcs > pc)
			break;
		if (pc < pcs >> 32 && !reg--)
			return read_name(naming, peek(reader, local));
	}
	return NO_NAME;
}

/* Each OP_CLOSURE makes the child numbered Bx in register A. In 5.1 its upvalues follow it. */
static void name_children(struct naming *naming, uint64_t proto)
{
	struct reader *reader = &naming->reader;
	const struct version *version = reader->version;
	const uint64_t children = peek(reader, proto + version->children);
	const uint32_t count = peek_int(reader, proto + version->child_count);
	const uint32_t size = peek_int(reader, proto + version->calls.code_size);
	AUTO_FREE uint32_t *code = NULL;

	if (count && size <= PROTO_CODE_MAX)
		code = memory_copy(reader->memory, peek(reader, proto + version->calls.code),
				   size * sizeof(*code));
	for (uint32_t pc = 0; code && pc < size; pc++) {
		const uint32_t operands = code[pc] >> version->opcode_bits,
			       index = operands >> OPERAND_A_BITS;
		uint32_t next = pc + 1, name;
		uint64_t child;

		if ((code[pc] & ((1U << version->opcode_bits) - 1)) != version->op_closure ||
		    index >= count)
			continue;
		child = peek(reader, children + index * sizeof(child));
		if (version->number < 520)
			next += peek_int(reader, child + version->upvalue_count);
		name = local_name(naming, proto, (uint8_t)operands, next);
		if ((name != NO_NAME && !u64map_set(&naming->by_function, child, name)) ||
		    (is_new(naming, child) && !vec_push(&naming->protos, child)))
			return;
	}
}

static void visit_proto(struct naming *naming, uint64_t proto)
{
	size_t next = naming->protos.count;

	if (is_new(naming, proto) && vec_push(&naming->protos, proto))
		for (; next < MIN(naming->protos.count, NODES_MAX); next++)
			name_children(naming, naming->protos.items[next]);
}

/* All results of coroutine.wrap() or string.gmatch() are one C function, so none of them names it.
 */
static bool is_made_at_run_time(struct reader *reader, uint64_t closure)
{
	const struct version *version = reader->version;
	const uint32_t first = type_at(reader, closure + version->closure_upvalues) & 0xf;

	return closure &&
	       memory_integer(reader->memory,
			      closure + CLOSURE_UPVALUE_COUNT(version->number < 520), 1) &&
	       (first == LUA_THREAD || first == LUA_STRING);
}

static uint32_t qualify(struct naming *naming, uint32_t table, uint32_t key)
{
	const struct span library = strset_get(&naming->names, table);
	uint32_t id;

	if (span_is(library, "_G") || span_is(library, "__index"))
		return key;
	text_truncate(&naming->key, 0);
	text_printf(&naming->key, "%s.%s", library.data, strset_get(&naming->names, key).data);
	return strset_intern(&naming->names, text_span(&naming->key), &id) ? id : NO_NAME;
}

/* `key` is the string under which the value is held, or 0, and `table` the holder's name. */
static void visit_value(struct naming *naming, uint64_t value, uint64_t key, uint32_t table)
{
	struct reader *reader = &naming->reader;
	struct walker_call function;
	uint32_t name;

	if (type_at(reader, value) == LUA_TABLE && !u64map_find(&naming->seen, peek(reader, value)))
		enqueue(naming,
			(struct pending){ peek(reader, value), LUA_TABLE, read_name(naming, key) });
	if (!read_function(reader, &reader->version->calls, value, &function))
		return;
	if (function.kind == CALL_LUA)
		enqueue(naming, (struct pending){ function.closure, LUA_CLOSURE, NO_NAME });
	else if (table == NO_NAME || is_made_at_run_time(reader, function.closure))
		return;
	if (u64map_find(&naming->by_function, function.function))
		return;
	name = read_name(naming, key);
	if (name != NO_NAME && function.kind == CALL_C)
		name = qualify(naming, table, name);
	if (name != NO_NAME)
		u64map_set(&naming->by_function, function.function, name);
}

/* The number of a table's nodes, and in `*node` the first. A node starts with its value. */
static uint32_t nodes_of(struct naming *naming, uint64_t table, uint64_t *node)
{
	struct reader *reader = &naming->reader;
	const uint64_t log_size =
		memory_integer(reader->memory, table + naming->tables->log_size, 1);

	*node = peek(reader, table + naming->tables->nodes);
	return type_at(reader, table) == LUA_TABLE && log_size <= TABLE_LOG_SIZE_MAX
		       ? 1U << log_size
		       : 0;
}

/* A node's key if that is a string, else 0. */
static uint64_t string_key(struct reader *reader, uint64_t node)
{
	const uint64_t type = memory_integer(reader->memory, node + reader->version->key_type, 1);

	return (type & 0xf) == LUA_STRING ? peek(reader, node + reader->version->key_value) : 0;
}

static void visit_table(struct naming *naming, struct pending table)
{
	struct reader *reader = &naming->reader;
	uint64_t node;
	uint32_t count = nodes_of(naming, table.address, &node);

	naming->nodes += count + 1;
	if (count)
		enqueue(naming,
			(struct pending){ peek(reader, table.address + naming->tables->metatable),
					  LUA_TABLE, NO_NAME });
	for (; count; count--, node += reader->version->node_size)
		visit_value(naming, node, string_key(reader, node), table.name);
}

static void visit_closure(struct naming *naming, uint64_t closure)
{
	struct reader *reader = &naming->reader;
	const struct version *version = reader->version;
	const uint64_t proto = peek(reader, closure + version->calls.closure_function);
	const uint64_t names = peek(reader, proto + version->upvalues);
	const uint8_t count = (uint8_t)peek_int(reader, proto + version->upvalue_count);

	visit_proto(naming, proto);
	naming->nodes += count + 1U;
	for (size_t i = 0; i < count; i++) {
		const uint64_t upvalue =
			peek(reader, closure + version->closure_upvalues + i * sizeof(upvalue));

		visit_value(naming, peek(reader, upvalue + version->upvalue_pointer),
			    peek(reader, names + i * version->upvalue_name_size), NO_NAME);
	}
}

static void visit_pending(struct naming *naming)
{
	while (naming->next < naming->queue.count && naming->nodes < NODES_MAX) {
		const struct pending pending = naming->queue.items[naming->next++];

		if (pending.type == LUA_CLOSURE)
			visit_closure(naming, pending.address);
		else if (naming->tables)
			visit_table(naming, pending);
	}
}

/* A script that never returns keeps its tables in its own locals. */
static void visit_stack(struct naming *naming, uint64_t thread)
{
	struct reader *reader = &naming->reader;
	const struct call_layout *layout = &reader->version->calls;
	const uint64_t bottom =
		peek(reader, base_call(reader, layout, thread) + layout->call_function);
	const uint64_t top =
		peek(reader, peek(reader, thread + layout->call) + layout->call_function);

	for (uint64_t at = 0; at < MIN(top - bottom, STACK_BYTES_MAX); at += LUA_VALUE_SIZE)
		visit_value(naming, bottom + at, 0, NO_NAME);
}

/*
 * Whether `tables` fits the registry. Its `lastfree`, which follows the pointer to its nodes, must
 * point among them, and every state that has opened a library has the key _LOADED there.
 */
static bool has_libraries(struct naming *naming, uint64_t registry)
{
	struct reader *reader = &naming->reader;
	uint64_t node;
	uint32_t count = nodes_of(naming, registry, &node);

	if (peek(reader, registry + naming->tables->nodes + sizeof(node)) - node >
	    (uint64_t)count * reader->version->node_size)
		return false;
	for (; count; count--, node += reader->version->node_size)
		if (read_string(reader, string_key(reader, node), NAME_SIZE_MAX, &naming->key) &&
		    span_is(text_span(&naming->key), "_LOADED"))
			return true;
	return false;
}

/* The value that luaL_ref() has put in the registry of a Lua 5.1, or 0. */
static uint64_t referenced_value(struct naming *naming, uint32_t reference)
{
	struct reader *reader = &naming->reader;
	const uint64_t fields = naming->registry + naming->tables->nodes;
	const double number = reference;
	uint64_t node, key;

	if (reference - 1 < peek_int(reader, fields + TABLE_51_ARRAY_SIZE))
		return peek(reader, fields + TABLE_51_ARRAY) +
		       (uint64_t)(reference - 1) * LUA_VALUE_SIZE;
	memcpy(&key, &number, sizeof(key));
	for (uint32_t count = nodes_of(naming, naming->registry, &node); count;
	     count--, node += reader->version->node_size)
		if (peek_int(reader, node + reader->version->key_type) == LUA_51_NUMBER &&
		    peek(reader, node + reader->version->key_value) == key)
			return node;
	return 0;
}

static void add_registered(void *context, const struct redis_function *registered)
{
	struct naming *naming = context;
	struct reader *reader = &naming->reader;
	struct walker_call function;
	const uint64_t *earlier;
	uint32_t name, library;

	if (!read_function(reader, &reader->version->calls,
			   referenced_value(naming, registered->reference), &function) ||
	    function.kind != CALL_LUA || !registered->library.size ||
	    !strset_intern(&naming->names, registered->name, &name) ||
	    !strset_intern(&naming->names, registered->library, &library))
		return;
	/* A stack does not show by which of several names a function was called. */
	earlier = u64map_find(&naming->registered, function.function);
	if (!registered->name.size || (earlier && (uint32_t)*earlier != name))
		name = NO_NAME;
	u64map_set(&naming->registered, function.function, (uint64_t)library << 32 | name);
	enqueue(naming, (struct pending){ function.closure, LUA_CLOSURE, NO_NAME });
}

bool naming_add_state(struct naming *naming, uint64_t global)
{
	const struct version *version = naming->reader.version;
	const uint64_t registry = global + version->registry;

	if (type_at(&naming->reader, registry) != LUA_TABLE)
		return false;
	naming->registry = peek(&naming->reader, registry);
	naming->tables = &version->tables[0];
	if (version->tables[1].nodes && !has_libraries(naming, naming->registry))
		naming->tables = &version->tables[1];
	visit_value(naming, registry, 0, NO_NAME);
	visit_pending(naming);
	redis_visit_functions(&naming->reader, global, add_registered, naming);
	visit_stack(naming, main_thread_of(&version->calls, global));
	visit_pending(naming);
	return true;
}

void naming_add_function(struct naming *naming, uint64_t proto, uint64_t closure)
{
	struct reader *reader = &naming->reader;

	visit_proto(naming, proto);
	if (type_at(reader, closure) == LUA_CLOSURE &&
	    peek(reader, closure + reader->version->calls.closure_function) == proto)
		enqueue(naming, (struct pending){ closure, LUA_CLOSURE, NO_NAME });
	visit_pending(naming);
}
