#include "inject/agent/v8/reader.h"

#include "inject/agent/sys/syscalls.h"
#include "inject/exports.h"

#include <dlfcn.h>

/* No page is smaller. */
#define GRANULE (4 * KIB)
/* A description is built in the hook, and may be held twice over meanwhile. */
#define MIN_ROOM (4 * V8_DESCRIPTION_MAX)

static struct v8_heap heap;
static struct v8_described described;
static const char *failure;
static bool is_allowed;
static pid_t self;
static uint64_t v8_base; /* of the program or library that holds V8 */

static bool read_safely(const void *unused, uint64_t address, void *out, size_t size)
{
	(void)unused;
	return sys_read_memory(self, address, out, size);
}

/* Not dlsym(), which calls malloc() when it fails. */
static uint64_t find_symbol(const void *unused, const char *name)
{
	return find_export((struct memory_reader){ read_safely, unused }, v8_base, name);
}

void reader_init(bool allowed, uint64_t room)
{
	Dl_info library = { 0 };

	is_allowed = allowed;
	self = sys_getpid();
	memset(&described, 0, sizeof(described));
	dladdr((void *)v8_version, &library);
	v8_base = (uintptr_t)library.dli_fbase;
	if (room < MIN_ROOM)
		failure = "the process has too little memory left";
	else if (allowed && read_safely(NULL, v8_base, &library, sizeof(library)))
		failure = v8_heap_init(
			&heap, (struct v8_memory){ .read = read_safely, .find = find_symbol });
	else
		failure = "the process may not call process_vm_readv";
}

bool reader_is_allowed(void)
{
	return is_allowed;
}

void reader_add_caveat(struct text *journal)
{
	if (failure)
		v8_describe_failure(failure, journal);
}

/* A later Worker may get the same address, so the thread is part of an isolate's number. */
struct v8_describer reader_describer(const struct isolate *isolate, pid_t tid)
{
	return (struct v8_describer){ failure ? NULL : &heap, &described,
				      (uintptr_t)isolate ^ (uint64_t)tid << 40 };
}

void reader_merge(const struct v8_described *by_child)
{
	for (size_t i = 0; i < ARRAY_SIZE(described.scripts); i++) {
		uint64_t vacant = 0;

		atomic_compare_exchange_strong(&described.scripts[i], &vacant,
					       by_child->scripts[i]);
	}
	if (by_child->map_bytes > described.map_bytes)
		described.map_bytes = by_child->map_bytes;
}

void reader_forget(void)
{
	for (size_t i = 0; i < ARRAY_SIZE(described.scripts); i++)
		atomic_store_explicit(&described.scripts[i], 0, memory_order_relaxed);
}

static bool is_readable(uint64_t address)
{
	static uint64_t readable[4096]; /* a cache of page numbers, plus one */
	const uint64_t page = address / GRANULE;
	uint64_t *slot = &readable[page % ARRAY_SIZE(readable)];
	char byte;

	if (*slot != page + 1 && sys_read_memory(self, address, &byte, 1))
		*slot = page + 1;
	return *slot == page + 1;
}

/* No read of lib/v8's spans more than one object or two of V8's pages, so both ends tell. */
static bool read_directly(const void *unused, uint64_t address, void *out, size_t size)
{
	(void)unused;
	if (size && !(is_readable(address) && is_readable(address + size - 1)))
		return false;
	memcpy(out, (const void *)address, size);
	return true;
}

void reader_enter_child(void)
{
	self = sys_getpid();
	heap.memory.read = read_directly;
}
