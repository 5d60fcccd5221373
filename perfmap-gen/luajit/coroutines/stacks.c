/* --stacks: where every coroutine of some processes stands. A Tarantool fiber has one too. */
#include "lib/base/output.h"
#include "lib/cli/message.h"
#include "lib/luajit/cpu.h"
#include "lib/remote/registers.h"
#include "perfmap-gen/luajit/coroutines/unwind.h"
#include "perfmap-gen/luajit/discover/look.h"

/* The process runs on, so a stack may be caught while it changes. */
#define TRIES 5

struct inspection {
	struct look look;
	struct c_functions c_functions;
	struct unwinder unwinder;
	VEC(uint64_t) threads; /* what looks like one */
	uint64_t thread;       /* the one at hand */
};

static void inspection_deinit(struct inspection *inspection)
{
	look_deinit(&inspection->look);
	strset_deinit(&inspection->c_functions.names);
	u64map_deinit(&inspection->c_functions.by_closure);
	vec_deinit(&inspection->threads);
}

/* A thread's type is followed by the id of a C function, for the frame at the bottom of its stack.
 */
static void find_threads(void *context, const uint8_t *bytes, size_t size, uint64_t address)
{
	struct inspection *inspection = context;
	const uint32_t type = LJ_TYPE(heap_is_gc64(&inspection->unwinder.heap));

	for (size_t at = type % LJ_SLOT_SIZE; at + 1 < size; at += LJ_SLOT_SIZE) {
		if (bytes[at] == LJ_THREAD && bytes[at + 1] == LJ_ID_C)
			(void)vec_push(&inspection->threads, address + at - type);
	}
}

/* In LuaJIT's own allocator (lj_alloc.c), the word before a block has its size and these flags. */
#define PREVIOUS_IN_USE 1U
#define IN_USE 2U
#define BLOCK_SIZE(head) ((head) & ~(uint64_t)7)

static uint64_t head_of(const struct heap *heap, uint64_t block)
{
	return memory_integer(heap->memory, block - sizeof(uint64_t), sizeof(uint64_t));
}

/*
 * A block that was merged into a free one before it keeps its head, but the block after it knows.
 * If that was free too, it no longer ends in its own size.
 */
static bool was_freed(const struct heap *heap, const struct vm *vm, uint64_t block)
{
	const uint64_t first = head_of(heap, vm->at.main_thread), head = head_of(heap, block);
	const uint64_t next = head_of(heap, block + BLOCK_SIZE(head));
	const uint64_t end = block + BLOCK_SIZE(head) + BLOCK_SIZE(next) - sizeof(uint64_t);

	/* The program may have given the VM another allocator. */
	if (!(first & IN_USE) ||
	    BLOCK_SIZE(first) - heap->layout->dispatch > 2 * LJ_DISPATCH_AND_STUBS)
		return false;
	return !(head & IN_USE) || !(next & PREVIOUS_IN_USE) ||
	       (!(next & IN_USE) && head_of(heap, end) != BLOCK_SIZE(next));
}

/* The first slot of its stack holds the thread itself, until the allocator takes that stack back.
 */
static const struct vm *vm_of(const struct unwinder *unwinder, uint64_t thread)
{
	const struct heap *heap = &unwinder->heap;
	const bool gc64 = heap_is_gc64(heap);
	const uint64_t first = memory_integer(
		heap->memory, heap_ref(heap, thread + LJ_THREAD_STACK(gc64)), LJ_SLOT_SIZE);

	if (lj_value_object(first, gc64) != thread ||
	    memory_integer(heap->memory, thread + LJ_THREAD_STATUS(gc64), 1) > LJ_STATUS_YIELDED)
		return NULL;
	return model_find_vm(unwinder->model, heap_ref(heap, thread + LJ_THREAD_GLOBAL(gc64)));
}

static bool count_stack(struct inspection *inspection, struct lua_position at, const char *mark)
{
	bool is_whole;

	if (mark)
		census_add_mark(inspection->unwinder.census, mark);
	is_whole = unwind_coroutine(&inspection->unwinder, inspection->thread, at);
	census_end_stack(inspection->unwinder.census, is_whole);
	return is_whole;
}

static bool count_by_registers(void *context, const uint64_t *registers)
{
	struct inspection *inspection = context;
	const struct lua_position at = { registers[LJ_REGISTER_BASE], registers[LJ_REGISTER_PC] };

	target_look(&inspection->look.target, inspection->look.memory);
	return luajit_is_interpreter(&inspection->unwinder.heap.layout->interpreter,
				     registers[LJ_REGISTER_IP]) &&
	       count_stack(inspection, at, "[running]");
}

/* A trace makes no frames for what it has inlined, so it stands where it starts. */
static bool count_in_trace(struct inspection *inspection, const struct vm *vm, uint32_t number)
{
	const struct heap *heap = &inspection->unwinder.heap;
	const bool gc64 = heap_is_gc64(heap);
	const uint64_t traces = heap_ref(heap, vm->at.global + heap->layout->traces);
	const uint64_t trace = heap_ref(heap, traces + (uint64_t)number * LJ_REF_SIZE(gc64));
	const uint64_t pc = heap_ref(heap, trace + LJ_TRACE_START_PC(gc64)) + LJ_INSTRUCTION_SIZE;
	const uint64_t base = heap_ref(heap, vm->at.global + heap->layout->jit_base);

	return count_stack(inspection, (struct lua_position){ base, pc }, "[running]") ||
	       count_stack(inspection, (struct lua_position){ base, 0 }, "[running]");
}

/* A thread writes its base down only when it calls C. While it runs Lua, that lies elsewhere. */
static bool count_thread(struct inspection *inspection, const struct vm *vm)
{
	const struct heap *heap = &inspection->unwinder.heap;
	const struct layout *layout = heap->layout;
	const uint64_t thread = inspection->thread, global = vm->at.global;
	const bool gc64 = heap_is_gc64(heap);
	const int32_t state = (int32_t)memory_integer(heap->memory, global + layout->state, 4);
	const struct lua_position written = {
		memory_integer(heap->memory, thread + LJ_THREAD_BASE(gc64), 8), 0
	};
	const bool is_current = heap_ref(heap, global + layout->current_thread) == thread &&
				memory_integer(heap->memory, thread + LJ_THREAD_CFRAME(gc64), 8);

	if (is_current && state >= 0)
		return count_in_trace(inspection, vm, (uint32_t)state);
	if (is_current && state > layout->state_in_c &&
	    sample_registers(&inspection->look.process, LJ_INTERPRETER_REGISTERS,
			     count_by_registers, inspection))
		return true;
	return count_stack(inspection, written, NULL);
}

static void inspect_thread(struct inspection *inspection)
{
	for (int tries = 0; tries < TRIES; tries++) {
		const struct vm *vm;

		target_look(&inspection->look.target, inspection->look.memory);
		vm = vm_of(&inspection->unwinder, inspection->thread);
		if (!vm ||
		    (inspection->thread != vm->at.main_thread &&
		     was_freed(&inspection->unwinder.heap, vm, inspection->thread)) ||
		    count_thread(inspection, vm))
			return;
	}
	census_add_mark(inspection->unwinder.census, "[changing]");
	census_end_stack(inspection->unwinder.census, true);
}

static int inspect(pid_t pid, const struct settings *settings, struct census *census)
{
	CLEANUP(inspection_deinit) struct inspection inspection = { 0 };
	CLEANUP(scan_deinit) struct scan scan = { 0 };
	struct look *look = &inspection.look;
	struct error err;

	look->target.survey.naming.c_functions = &inspection.c_functions;
	if (!look_open(look, pid, settings, &err) || !look_around(look, &err) ||
	    !scan_init(&scan, &look->process, &err))
		return cli_fail(&err);
	inspection.unwinder =
		(struct unwinder){ target_look(&look->target, look->memory), &look->target.model,
				   &inspection.c_functions, census };
	while (scan_step(&scan, &look->remote, find_threads, &inspection) &&
	       (!look->target.survey.is_capped || scan.bytes < look->target.survey.bytes))
		;
	vec_for_each(thread, &inspection.threads) {
		inspection.thread = *thread;
		inspect_thread(&inspection);
	}
	return look_report_gaps(look);
}

int print_stacks(const struct settings *settings)
{
	CLEANUP(census_deinit) struct census census = { 0 };
	CLEANUP(output_deinit) struct output out = { 0 };
	bool any = false, all = true;
	struct error err;

	if (!output_open(&out, settings->common.output, 0666, &err))
		return cli_fail(&err);
	vec_for_each(pid, &settings->common.pids) {
		const int status = inspect(*pid, settings, &census);

		any |= status != STATUS_FAILED;
		all &= status == STATUS_DONE;
	}
	if (!any)
		return STATUS_FAILED;
	if (!census.stacks.weights.count)
		cli_say("no coroutine is running Lua, or waiting to go on");
	if (!census_print(&census, settings->folded, out.file, &err) || !output_commit(&out, &err))
		return cli_fail(&err);
	return all ? STATUS_DONE : STATUS_PARTIAL;
}
