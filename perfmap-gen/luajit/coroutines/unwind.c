#include "perfmap-gen/luajit/coroutines/unwind.h"

static void add_c_function(const struct unwinder *unwinder, uint64_t closure, uint8_t id)
{
	const struct c_functions *known = unwinder->c_functions;
	const uint64_t *name = u64map_find(&known->by_closure, closure);
	struct lua_function function = { span_of(unwinder->model->builtins.by_id[id].name),
					 span_of(""), 0 };

	if (name)
		function.name = strset_get(&known->names, (uint32_t)*name);
	if (function.name.size)
		census_add_function(unwinder->census, &function, 0);
	else
		census_add_mark(unwinder->census, "[C function]");
}

static bool add_lua_function(const struct unwinder *unwinder, uint64_t closure, uint64_t pc)
{
	const struct heap *heap = &unwinder->heap;
	const bool gc64 = heap_is_gc64(heap);
	const uint64_t bytecode = heap_ref(heap, closure + LJ_FUNCTION_BYTECODE(gc64));
	const struct function *function =
		functions_learn(&unwinder->model->functions, heap, bytecode - LJ_PROTO_BYTES(gc64));
	const uint64_t next = pc ? (pc - bytecode) / LJ_INSTRUCTION_SIZE : 0;
	struct lua_function parts;

	if (!function || next > function->instructions)
		return false;
	parts = function_spelling(function);
	census_add_function(unwinder->census, &parts, function_line(function, (uint32_t)next - 1));
	return true;
}

/* In some states the thread itself stands in for a function. */
static bool add_frame(const struct unwinder *unwinder, uint64_t thread, struct lua_position at)
{
	const struct heap *heap = &unwinder->heap;
	const bool gc64 = heap_is_gc64(heap);
	const uint64_t closure = lj_value_object(
		memory_integer(heap->memory, at.base - LJ_FRAME_BYTES(gc64), LJ_SLOT_SIZE), gc64);
	const uint8_t id = (uint8_t)memory_integer(heap->memory, closure + LJ_FUNCTION_ID(gc64), 1);

	if (!heap_holds(heap, closure, LJ_FUNCTION))
		return closure == thread;
	if (id == LJ_ID_LUA)
		return add_lua_function(unwinder, closure, at.pc);
	add_c_function(unwinder, closure, id);
	return true;
}

static struct lua_position caller_of(const struct heap *heap, struct lua_position at, uint64_t link)
{
	const bool gc64 = heap_is_gc64(heap);
	const uint64_t type = link & LJ_LINK_TYPE_MASK;

	if (lj_link_is_lua(link)) {
		const uint64_t call = memory_integer(heap->memory, link - LJ_INSTRUCTION_SIZE, 4);

		return (struct lua_position){
			at.base - OPERAND_A(call) * LJ_SLOT_SIZE - LJ_FRAME_BYTES(gc64), link
		};
	}
	if (type == LJ_LINK_CONTINUATION &&
	    heap_ref(heap, at.base - 2ULL * LJ_FRAME_BYTES(gc64)) != LJ_CONTINUATION_FFI_CALLBACK)
		at.pc = heap_ref(heap, at.base - 2ULL * LJ_FRAME_BYTES(gc64) + LJ_REF_SIZE(gc64));
	else if (type != LJ_LINK_VARARG)
		at.pc = 0;
	at.base -= lj_link_distance(link);
	return at;
}

bool unwind_coroutine(const struct unwinder *unwinder, uint64_t thread, struct lua_position at)
{
	const struct heap *heap = &unwinder->heap;
	const bool gc64 = heap_is_gc64(heap);
	const uint64_t bottom =
		heap_ref(heap, thread + LJ_THREAD_STACK(gc64)) + LJ_FRAME_BYTES(gc64);

	if (at.base > heap_ref(heap, thread + LJ_THREAD_MAXSTACK(gc64)) + LJ_STACK_SLACK)
		return false;
	while (at.base > bottom) {
		const uint64_t link = heap_ref(heap, at.base - LJ_REF_SIZE(gc64));
		const struct lua_position caller = caller_of(heap, at, link);

		/* A vararg function has two frames, of which the lower one counts. */
		if (caller.base >= at.base || ((link & LJ_LINK_TYPE_MASK) != LJ_LINK_VARARG &&
					       !add_frame(unwinder, thread, at)))
			return false;
		at = caller;
	}
	return at.base == bottom;
}
