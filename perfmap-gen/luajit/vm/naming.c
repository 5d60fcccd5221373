#include "perfmap-gen/luajit/vm/naming.h"

#define OBJECTS_PER_STEP 32
/* A long array is data. A short one may be a list of plugins or handlers. */
#define MAX_ARRAY_SLOTS 256U
#define MAX_STACK_SLOTS 1024U
/* CTState, in lj_ctype.h. Since 2024 it has one table. */
#define FFI_STATE_GLOBAL 24U
#define FFI_STATE_TABLES 2U

/* How a value is held. */
struct label {
	struct span name;
	struct span module;
	const struct function *closure; /* whose upvalue it is, or NULL in a table */
};

struct table {
	uint64_t array;
	uint64_t nodes;
	uint64_t metatable;
	uint32_t array_size;
	uint32_t node_count;
};

struct node {
	uint64_t value;
	uint64_t key; /* the string's address, or 0 for another kind of key */
};

void naming_deinit(struct naming *naming)
{
	vec_deinit(&naming->queue);
	u64map_deinit(&naming->queued);
	naming->next = naming->slots = 0;
}

static void enqueue(struct naming *naming, struct holder holder)
{
	uint64_t *queued;

	if (!holder.address || naming->queue.count >= NAMING_MAX_OBJECTS)
		return;
	queued = u64map_entry(&naming->queued, holder.address);
	if (queued && !*queued)
		*queued = vec_push(&naming->queue, holder);
}

static void enqueue_table(struct naming *naming, uint64_t address)
{
	enqueue(naming, (struct holder){ .address = address, .type = LJ_TABLE });
}

static bool read_table(const struct heap *heap, uint64_t address, struct table *table)
{
	const bool gc64 = heap_is_gc64(heap);
	OBJECT_ALIGNED uint8_t bytes[LJ_TABLE_BYTES(true)];

	if (!memory_read(heap->memory, address, bytes, LJ_TABLE_BYTES(gc64)) ||
	    bytes[LJ_TYPE(gc64)] != LJ_TABLE)
		return false;
	*table = (struct table){
		.array = lj_ref(bytes + LJ_TABLE_ARRAY(gc64), gc64),
		.nodes = lj_ref(bytes + LJ_TABLE_NODES(gc64), gc64),
		.metatable = lj_ref(bytes + LJ_TABLE_METATABLE(gc64), gc64),
		.array_size = MIN(lj_u32(bytes + LJ_TABLE_ARRAY_SIZE(gc64)), MAX_ARRAY_SLOTS),
		.node_count =
			MIN(lj_u32(bytes + LJ_TABLE_HASH_MASK(gc64)), NAMING_MAX_SLOTS - 1) + 1,
	};
	return true;
}

/* The object, if the value is one of this type; else 0. */
static uint64_t object_of(const struct heap *heap, uint64_t value, enum lj_type type)
{
	const bool gc64 = heap_is_gc64(heap);

	return lj_value_type(value, gc64) == type ? lj_value_object(value, gc64) : 0;
}

static struct node read_node(const struct heap *heap, const struct table *table, uint32_t index)
{
	const uint64_t address = table->nodes + (uint64_t)index * LJ_NODE_BYTES;
	const uint64_t key = memory_integer(heap->memory, address + LJ_NODE_KEY, LJ_SLOT_SIZE);

	return (struct node){ memory_integer(heap->memory, address, LJ_SLOT_SIZE),
			      object_of(heap, key, LJ_STRING) };
}

static struct function *learn_closure(struct naming *naming, const struct heap *heap,
				      uint64_t address)
{
	const bool gc64 = heap_is_gc64(heap);
	const uint64_t bytecode = heap_ref(heap, address + LJ_FUNCTION_BYTECODE(gc64));

	return functions_learn(naming->functions, heap, bytecode - LJ_PROTO_BYTES(gc64));
}

static enum name_source source_of(const struct label *label, const struct function *function)
{
	if (!label->closure)
		return label->module.size ? NAME_EXPORT : NAME_FIELD;
	/* A nested closure may hold its parent's parameter, whose name says nothing. */
	if (label->closure->is_nested || function_is_builtin(function))
		return NAME_NONE;
	return strcmp(label->closure->chunk, function->chunk) == 0 ? NAME_LOCAL : NAME_IMPORT;
}

static void name_lua_function(struct naming *naming, struct function *function, uint64_t closure,
			      const struct label *label)
{
	char name[FUNCTION_MAX_NAME];

	if (function_is_builtin(function) && builtins_is_library(label->module)) {
		snprintf(name, sizeof(name), "%.*s.%.*s", SPAN_ARGS(label->module),
			 SPAN_ARGS(label->name));
		functions_offer_name(naming->functions, function, span_of(name), NAME_DEFINED);
	} else {
		functions_offer_closure(naming->functions, function, closure, label->name,
					source_of(label, function));
	}
}

/* Built-ins that are written in C share the global state's stubs; the others have their own. */
static void name_builtin(struct naming *naming, const struct heap *heap, uint64_t address,
			 uint8_t id, const struct label *label)
{
	const uint64_t stub = heap_ref(heap, address + LJ_FUNCTION_BYTECODE(heap_is_gc64(heap)));

	if (!is_identifier(label->name))
		return;
	builtins_offer_name(naming->builtins, id, label->module, label->name);
	if (!naming->builtins->by_id[id].stub)
		naming->builtins->by_id[id].stub = stub;
}

/* Modules are visited first, so the first name is the best. */
static void name_c_function(struct c_functions *known, uint64_t address, const struct label *label)
{
	const bool is_global = !label->module.size || span_is(label->module, "_G");
	char name[2 * FUNCTION_MAX_NAME];
	uint32_t id;

	if (!known || !is_identifier(label->name) || u64map_find(&known->by_closure, address))
		return;
	snprintf(name, sizeof(name), "%.*s%s%.*s", is_global ? 0 : (int)label->module.size,
		 is_global ? "" : label->module.data, is_global ? "" : ".", SPAN_ARGS(label->name));
	if (strset_intern(&known->names, span_of(name), &id))
		u64map_set(&known->by_closure, address, id);
}

static void visit_userdata(struct naming *naming, const struct heap *heap, uint64_t address)
{
	enqueue_table(naming, heap_ref(heap, address + LJ_USERDATA_METATABLE(heap_is_gc64(heap))));
	enqueue_table(naming, heap_ref(heap, address + LJ_USERDATA_ENV(heap_is_gc64(heap))));
}

static void name_function(struct naming *naming, const struct heap *heap, uint64_t address,
			  const struct label *label)
{
	const uint64_t field = address + LJ_FUNCTION_ID(heap_is_gc64(heap));
	const uint8_t id = (uint8_t)memory_integer(heap->memory, field, 1);
	struct function *function;

	if (!heap_holds(heap, address, LJ_FUNCTION))
		return;
	enqueue(naming, (struct holder){ .address = address, .type = LJ_FUNCTION });
	if (id == LJ_ID_C)
		name_c_function(naming->c_functions, address, label);
	else if (id != LJ_ID_LUA)
		name_builtin(naming, heap, address, id, label);
	else if ((function = learn_closure(naming, heap, address)))
		name_lua_function(naming, function, address, label);
}

static void visit_value(struct naming *naming, const struct heap *heap, uint64_t value,
			const struct label *label)
{
	const uint64_t function = object_of(heap, value, LJ_FUNCTION);
	const uint64_t userdata = object_of(heap, value, LJ_USERDATA);
	const uint64_t thread = object_of(heap, value, LJ_THREAD);

	naming->slots++;
	if (function)
		name_function(naming, heap, function, label);
	else if (userdata)
		visit_userdata(naming, heap, userdata);
	else if (thread)
		enqueue(naming, (struct holder){ .address = thread, .type = LJ_THREAD });
	else
		enqueue_table(naming, object_of(heap, value, LJ_TABLE));
}

/* A script may keep all of its code in local variables. Stale slots fail the checks of type. */
static void visit_thread(struct naming *naming, const struct heap *heap, uint64_t address)
{
	const bool gc64 = heap_is_gc64(heap);
	const uint64_t start = heap_ref(heap, address + LJ_THREAD_STACK(gc64));
	const uint64_t size = heap_ref(heap, address + LJ_THREAD_MAXSTACK(gc64)) - start;
	const struct label label = { 0 };

	if (!heap_holds(heap, address, LJ_THREAD))
		return;
	for (uint64_t slot = 0; slot < MIN(size / LJ_SLOT_SIZE, MAX_STACK_SLOTS); slot++) {
		const uint64_t value =
			memory_integer(heap->memory, start + slot * LJ_SLOT_SIZE, LJ_SLOT_SIZE);

		/* Without GC64, a frame's link lies where its function's tag would. */
		if (!gc64 && lj_value_type(value, gc64) > LJ_USERDATA + 1 &&
		    heap_holds(heap, (uint32_t)value, LJ_FUNCTION))
			name_function(naming, heap, (uint32_t)value, &label);
		visit_value(naming, heap, value, &label);
	}
}

static void visit_table(struct naming *naming, const struct heap *heap, const struct holder *holder)
{
	char module[FUNCTION_MAX_NAME], key[FUNCTION_MAX_NAME];
	struct label label = { .module =
				       heap_string(heap, holder->module, module, sizeof(module)) };
	struct table table;

	if (!read_table(heap, holder->address, &table))
		return;
	for (uint32_t i = 0; i < table.array_size; i++)
		visit_value(naming, heap,
			    memory_integer(heap->memory, table.array + i * 8ULL, LJ_SLOT_SIZE),
			    &label);
	for (uint32_t i = 0; i < table.node_count; i++) {
		const struct node node = read_node(heap, &table, i);

		if (object_of(heap, node.value, LJ_FUNCTION))
			label.name = heap_string(heap, node.key, key, sizeof(key));
		visit_value(naming, heap, node.value, &label);
	}
	enqueue_table(naming, table.metatable);
}

/* A C function or a built-in may be all that holds a coroutine, a callback or a class. */
static void visit_c_closure(struct naming *naming, const struct heap *heap, uint64_t address)
{
	const bool gc64 = heap_is_gc64(heap);
	const uint64_t count =
		memory_integer(heap->memory, address + LJ_FUNCTION_UPVALUE_COUNT(gc64), 1);
	const uint64_t values = address + LJ_C_FUNCTION_UPVALUES(gc64);

	for (uint64_t i = 0; i < count; i++)
		visit_value(naming, heap,
			    memory_integer(heap->memory, values + i * LJ_SLOT_SIZE, LJ_SLOT_SIZE),
			    &(struct label){ 0 });
}

static void visit_closure(struct naming *naming, const struct heap *heap, uint64_t address)
{
	const bool gc64 = heap_is_gc64(heap);
	struct label label = { .closure = learn_closure(naming, heap, address) };
	CLEANUP(proto_deinit) struct proto proto = { 0 };

	if (!label.closure || !proto_init(&proto, heap, label.closure->address) ||
	    !proto_load(&proto, heap))
		return;
	for (uint32_t i = 0; i < proto.header[LJ_PROTO_UPVALUE_COUNT(gc64)]; i++) {
		label.name = proto_upvalue_name(&proto, i);
		visit_value(naming, heap, heap_upvalue(heap, address, i), &label);
	}
	enqueue_table(naming, heap_ref(heap, address + LJ_FUNCTION_ENV(gc64)));
}

/* package.loaded, if this table is the registry; else 0. */
static uint64_t find_loaded(const struct heap *heap, uint64_t address)
{
	char key[FUNCTION_MAX_NAME];
	struct table table;

	for (uint32_t i = 0; read_table(heap, address, &table) && i < table.node_count; i++) {
		const struct node node = read_node(heap, &table, i);
		const uint64_t value = object_of(heap, node.value, LJ_TABLE);

		if (value && span_is(heap_string(heap, node.key, key, sizeof(key)), "_LOADED"))
			return value;
	}
	return 0;
}

static void add_modules(struct naming *naming, const struct heap *heap, uint64_t loaded)
{
	struct table table;

	for (uint32_t i = 0; read_table(heap, loaded, &table) && i < table.node_count; i++) {
		const struct node node = read_node(heap, &table, i);

		enqueue(naming, (struct holder){ object_of(heap, node.value, LJ_TABLE), node.key,
						 LJ_TABLE });
	}
}

/*
 * After the current thread, the global state refers to the metatables of the basic types, and to
 * the FFI's state. That points back to it, and then to the tables that hold the metatables of
 * ffi.metatype(), callbacks and finalizers.
 */
static void add_roots(struct naming *naming, const struct heap *heap, const struct vm_address *vm)
{
	const uint64_t roots = vm->global + heap->layout->current_thread;

	for (uint32_t offset = 0; offset < LAYOUT_GLOBAL_HEAD; offset += LJ_REF_SIZE(vm->gc64)) {
		const uint64_t root = heap_ref(heap, roots + offset);

		enqueue_table(naming, heap_holds(heap, root, LJ_TABLE) ? root : 0);
		if (memory_integer(heap->memory, root + FFI_STATE_GLOBAL, 8) != vm->global)
			continue;
		for (uint64_t i = 1; i <= FFI_STATE_TABLES; i++)
			enqueue_table(naming, memory_integer(heap->memory,
							     root + FFI_STATE_GLOBAL + 8 * i, 8));
	}
}

/* The registry's place varies, so each table that the global state holds as a value is tried. */
void naming_add_vm(struct naming *naming, const struct heap *heap, const struct vm_address *vm)
{
	for (uint32_t offset = 0; offset < LAYOUT_GLOBAL_HEAD; offset += LJ_SLOT_SIZE) {
		const uint64_t value = memory_integer(heap->memory, vm->global + offset, 8);
		const uint64_t table = object_of(heap, value, LJ_TABLE);

		add_modules(naming, heap, find_loaded(heap, table));
		enqueue_table(naming, table);
	}
	enqueue_table(naming, heap_ref(heap, vm->main_thread + LJ_THREAD_ENV(vm->gc64)));
	add_roots(naming, heap, vm);
	enqueue(naming, (struct holder){ .address = vm->main_thread, .type = LJ_THREAD });
	enqueue(naming, (struct holder){ .address = heap_ref(
						 heap, vm->global + heap->layout->current_thread),
					 .type = LJ_THREAD });
}

static bool has_more(const struct naming *naming)
{
	return naming->next < naming->queue.count && naming->slots < NAMING_MAX_TOTAL_SLOTS;
}

bool naming_step(struct naming *naming, const struct heap *heap)
{
	for (unsigned int i = 0; i < OBJECTS_PER_STEP && has_more(naming); i++) {
		const struct holder holder = naming->queue.items[naming->next++];

		if (holder.type == LJ_TABLE)
			visit_table(naming, heap, &holder);
		else if (holder.type == LJ_THREAD)
			visit_thread(naming, heap, holder.address);
		else if (memory_integer(heap->memory,
					holder.address + LJ_FUNCTION_ID(heap_is_gc64(heap)),
					1) != LJ_ID_LUA)
			visit_c_closure(naming, heap, holder.address);
		else
			visit_closure(naming, heap, holder.address);
	}
	if (!has_more(naming))
		builtins_name_hidden(naming->builtins);
	return has_more(naming);
}
