#include "perfmap-gen/luajit/discover/layout.h"

#include "lib/luajit/objects.h"

/* The compiler's state lies between the global state and the dispatch table. */
#define MAX_DISPATCH_OFFSET 16384U
#define MAX_ALLOCATOR_OFFSET 128U
#define MIN_DISPATCH_ENTRIES 64U
#define MAX_DISPATCH_ENTRIES 512U
#define MAX_INTERPRETER_BYTES 32768U

struct dispatch_table {
	uint64_t lowest;
	uint64_t highest;
	uint32_t count;
};

static bool points_back(struct memory *memory, const struct vm_address *vm)
{
	const uint32_t step = LJ_REF_SIZE(vm->gc64);

	for (uint32_t offset = 0; offset < LAYOUT_GLOBAL_HEAD; offset += step) {
		if (memory_integer(memory, vm->global + offset, step) == vm->main_thread)
			return true;
	}
	return false;
}

bool layout_check_vm(struct memory *memory, uint64_t main_thread, bool gc64, struct vm_address *vm)
{
	OBJECT_ALIGNED uint8_t thread[LJ_THREAD_BYTES(true)];

	if (!memory_read(memory, main_thread, thread, sizeof(thread)) ||
	    (thread[LJ_MARKED(gc64)] & LJ_MARK_MAIN_THREAD) != LJ_MARK_MAIN_THREAD ||
	    thread[LJ_TYPE(gc64)] != LJ_THREAD || thread[LJ_THREAD_DUMMY_ID(gc64)] != LJ_ID_C)
		return false;
	*vm = (struct vm_address){ main_thread, lj_ref(thread + LJ_THREAD_GLOBAL(gc64), gc64),
				   gc64 };
	return vm->global - main_thread >= LAYOUT_MIN_THREAD_BYTES &&
	       vm->global - main_thread < LAYOUT_MAX_THREAD_BYTES && points_back(memory, vm);
}

/* The run of pointers at `address` that all lie within one interpreter's size. */
static struct dispatch_table measure_run(struct memory *memory, uint64_t address)
{
	struct dispatch_table table = { .lowest = UINT64_MAX };

	for (; table.count < MAX_DISPATCH_ENTRIES; table.count++) {
		const uint64_t entry = memory_integer(memory, address + table.count * 8ULL, 8);
		const uint64_t lowest = MIN(table.lowest, entry);
		const uint64_t highest = MAX(table.highest, entry);

		if (!lj_is_address(entry) || highest - lowest >= MAX_INTERPRETER_BYTES)
			break;
		table.lowest = lowest;
		table.highest = highest;
	}
	return table;
}

static bool read_interpreter(struct memory *memory, const struct dispatch_table *table,
			     struct layout *layout)
{
	const struct memory_source *source = &memory->source;
	AUTO_FREE uint8_t *code = malloc(MAX_INTERPRETER_BYTES);
	size_t size;

	if (!code)
		return false;
	size = source->read_code(source->context, table->lowest, code, MAX_INTERPRETER_BYTES);
	layout->interpreter.start = table->lowest;
	return table->highest - table->lowest < size &&
	       layout_read_interpreter(code, size, table->highest - table->lowest, layout);
}

static bool find_interpreter(struct memory *memory, uint64_t global, struct layout *layout)
{
	for (uint32_t offset = 0; offset < MAX_DISPATCH_OFFSET;) {
		const struct dispatch_table table = measure_run(memory, global + offset);

		layout->dispatch = offset;
		if (table.count >= MIN_DISPATCH_ENTRIES && read_interpreter(memory, &table, layout))
			return true;
		offset += 8 * (table.count < MIN_DISPATCH_ENTRIES ? 1 : table.count);
	}
	return false;
}

/* If the string at `address` is "__index", it shows the shape of all strings. */
static bool measure_string(struct memory *memory, uint64_t address, struct layout *layout)
{
	/* Without GC64 and with, before strings got an id in 2020 and after. */
	static const struct string_shape shapes[] = {
		{ 8, 16 }, { 12, 24 }, { 12, 20 }, { 16, 24 }
	};
	static const char name[] = "__index";
	char text[sizeof(name)];

	if (memory_integer(memory, address + LJ_TYPE(layout->interpreter.gc64), 1) != LJ_STRING)
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		layout->string = shapes[i];
		if (lj_string_length(memory_integer(memory, address + shapes[i].key, 8)) ==
			    strlen(name) &&
		    memory_read(memory, address + shapes[i].text, text, sizeof(text)) &&
		    memcmp(text, name, sizeof(name)) == 0)
			return true;
	}
	return false;
}

/* The names of the metamethods are the first of the roots, which follow the current thread. */
static bool find_string_shape(struct memory *memory, const struct vm_address *vm,
			      struct layout *layout)
{
	const uint32_t step = LJ_REF_SIZE(vm->gc64);
	const uint64_t roots = vm->global + layout->current_thread;

	for (uint32_t at = 0; at < LAYOUT_GLOBAL_HEAD; at += step) {
		if (measure_string(memory, memory_integer(memory, roots + at, step), layout))
			return true;
	}
	return false;
}

/* It is the global state's first pointer to code, though the table of strings may come before it.
 */
static void find_allocator(struct memory *memory, const struct vm_address *vm,
			   struct layout *layout)
{
	const struct memory_source *source = &memory->source;
	uint8_t first;

	for (; layout->allocator < MAX_ALLOCATOR_OFFSET; layout->allocator += sizeof(uint64_t)) {
		const uint64_t word = memory_integer(memory, vm->global + layout->allocator, 8);

		if (lj_is_address(word) && source->read_code(source->context, word, &first, 1))
			return;
	}
}

bool layout_discover(struct memory *memory, const struct vm_address *vm, struct layout *layout)
{
	*layout = (struct layout){ .interpreter.gc64 = vm->gc64 };
	find_allocator(memory, vm, layout);
	return find_interpreter(memory, vm->global, layout) &&
	       find_string_shape(memory, vm, layout);
}

bool layout_fits(struct memory *memory, const struct vm_address *vm, const struct layout *layout)
{
	return vm->gc64 == layout->interpreter.gc64 &&
	       luajit_is_interpreter(&layout->interpreter,
				     memory_integer(memory, vm->global + layout->dispatch, 8));
}
