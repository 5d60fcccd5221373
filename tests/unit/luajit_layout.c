/* Discovery on a made-up VM in the shapes of builds that the test machines do not have. */
#include "lib/luajit/objects.h"
#include "perfmap-gen/luajit/discover/layout.h"
#include "tests/unit/unit.h"

#define HEAP 0x7f0000000000ULL
#define CODE 0x550000000000ULL
#define GLOBAL 96
#define NAME 7168
#define DISPATCH 0x1010
#define ENTRIES 100

static uint8_t heap[2 * MEMORY_PAGE];
static struct memory memory;

/* Tarantool 3 with GC64: a larger C frame, more states, and other stores of the thread. */
static const char code[] =
	"\x49\x81\xc6\x10\x10\x00\x00"				       /* add r14, DISPATCH */
	"\x49\x89\xae\x70\xf0\xff\xff"				       /* mov [r14 - 0xf90], rbp */
	"\x49\x89\xae\x70\xf0\xff\xff"				       /* and again */
	"\x49\x89\xae\xd0\xf1\xff\xff"				       /* mov [cur_L], rbp */
	"\x49\x8b\x8e\xc0\xf4\xff\xff\x48\x8b\x04\xc1\x48\x8b\x40\x58" /* the trace's code */
	"\x49\x89\x96\xe0\xf1\xff\xff"				       /* mov [jit_base], rdx */
	"\x41\xc7\x86\xa8\xf1\xff\xff\xff\xff\xff\xff"		       /* the interpreter's state */
	"\x41\xc7\x86\xa8\xf1\xff\xff\xfa\xff\xff\xff"		       /* the exit's */
	"\x55\x53\x41\x57\x41\x56\x48\x83\xec\x38"		       /* a prologue */
	"\x55\x48\x89\xe5\x53\x48\x89\xfb";			       /* lj_vm_ffi_call */

static bool read_page(void *context, uint64_t address, uint8_t *page)
{
	(void)context;
	return address - HEAP < sizeof(heap) && memcpy(page, heap + (address - HEAP), MEMORY_PAGE);
}

static size_t read_code(void *context, uint64_t address, uint8_t *out, size_t size)
{
	(void)context;
	size = address == CODE ? MIN(size, sizeof(code)) : 0;
	memcpy(out, code, size);
	return size;
}

static void put(size_t offset, uint64_t value)
{
	memcpy(heap + offset, &value, sizeof(value));
}

static bool discover(struct string_shape string, struct layout *layout)
{
	struct vm_address vm;

	memset(heap, 0, sizeof(heap));
	put(LJ_MARKED(true), LJ_MARK_MAIN_THREAD | LJ_THREAD << 8 | LJ_ID_C << 16);
	put(LJ_THREAD_GLOBAL(true), HEAP + GLOBAL);
	put(GLOBAL + 320, HEAP);
	put(GLOBAL + 520, HEAP + NAME);
	for (size_t i = 0; i < ENTRIES; i++)
		put(GLOBAL + DISPATCH + 8 * i, CODE + i / 2);
	heap[NAME + LJ_TYPE(true)] = LJ_STRING;
	put(NAME + string.key, (uint64_t)strlen("__index") << 32 | 0x1234);
	memcpy(heap + NAME + string.text, "__index", sizeof("__index"));
	memory_begin(&memory, (struct memory_source){ read_page, read_code, NULL });
	return layout_check_vm(&memory, HEAP, true, &vm) && layout_discover(&memory, &vm, layout);
}

static void the_interpreter_gives_the_offsets(void)
{
	struct layout layout;

	REQUIRE(discover((struct string_shape){ 16, 24 }, &layout));
	CHECK_EQUAL(layout.dispatch, DISPATCH);
	CHECK_EQUAL(layout.state, DISPATCH - 0xe58);
	CHECK_EQUAL(layout.current_thread, DISPATCH - 0xe30);
	CHECK_EQUAL(layout.jit_base, DISPATCH - 0xe20);
	CHECK_EQUAL(layout.traces, DISPATCH - 0xb40);
	CHECK(layout.state_in_c == -4);
	CHECK_EQUAL(layout.interpreter.cframe_size, 96);
	CHECK_EQUAL(layout.interpreter.size, sizeof(code) - 9);
}

static void a_string_may_have_padding_after_its_length(void)
{
	struct layout layout;

	REQUIRE(discover((struct string_shape){ 12, 24 }, &layout));
	CHECK_EQUAL(layout.string.key, 12);
	CHECK_EQUAL(layout.string.text, 24);
}

int main(void)
{
#ifndef __x86_64__
	/* The made-up interpreter is x86-64's, and a build reads only its own CPU's. */
	return unit_finish();
#endif
	RUN(the_interpreter_gives_the_offsets);
	RUN(a_string_may_have_padding_after_its_length);
	return unit_finish();
}
