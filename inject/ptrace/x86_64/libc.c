#include "inject/ptrace/libc.h"

#include "inject/exports.h"

#define CHUNK (64 * KIB)
#define CHUNK_OVERLAP 16

/* "mov $15, %rax; syscall", through which signal handlers return: musl may also use %eax. */
#define SIGRETURN_WIDE "\x48\xc7\xc0\x0f\x00\x00\x00\x0f\x05"
#define SIGRETURN_NARROW "\xb8\x0f\x00\x00\x00\x0f\x05"
/* "pop %rdi; ret", which is the tail of every "pop %r15; ret". */
#define POP_ARGUMENT "\x5f\xc3"
/* "xchg %eax, %edi; ret". No compiler means it, but two bytes turn up by chance. */
#define RESULT_TO_ARGUMENT "\x97\xc3"

#define BYTES(literal) ((struct span){ literal, sizeof(literal) - 1 })

/* Before 2.34 glibc had its version in these names, and dlopen() in a library of its own. */
static const char *const libc_names[] = { "libc.so",  "libc-2.",  "libdl.so",
					  "libdl-2.", "ld-musl-", "libc.musl-" };

static bool read_memory(const void *process, uint64_t address, void *out, size_t size)
{
	return process_read_memory(process, address, out, size) == size;
}

uint64_t library_export(const struct target *target, const char *prefix, const char *name)
{
	const struct memory_reader memory = { read_memory, &target->process };
	uint64_t address = 0;

	vec_for_each(mapping, &target->mappings) {
		const char *slash = strrchr(mapping->path, '/');

		if (!address && slash && !mapping->offset && !mapping->shared &&
		    span_starts(span_of(slash + 1), prefix))
			address = find_export(memory, mapping->start, name);
	}
	return address;
}

static const struct mapping *code_at(const struct target *target, uint64_t address)
{
	const struct mapping *mapping = mappings_find(&target->mappings, address);

	return mapping && mapping->executable ? mapping : NULL;
}

static uint64_t find_function(const struct target *target, const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(libc_names); i++) {
		uint64_t address = library_export(target, libc_names[i], name);

		if (code_at(target, address))
			return address;
	}
	return 0;
}

/* Only musl has the loader's own stages among its exports. */
bool libc_is_musl(const struct target *target)
{
	return find_function(target, "__dls3") != 0;
}

static uint64_t find_bytes(const struct target *target, const struct mapping *code,
			   struct span bytes)
{
	char chunk[CHUNK + CHUNK_OVERLAP];

	for (uint64_t at = code->start; at < code->end; at += CHUNK) {
		size_t size = process_read_memory(&target->process, at, chunk,
						  MIN(sizeof(chunk), code->end - at));
		const char *found = memmem(chunk, size, bytes.data, bytes.size);

		if (found)
			return at + (uint64_t)(found - chunk);
		if (!size)
			break;
	}
	return 0;
}

/* The first files are Node's own, which is never unloaded and is large enough to hold any pair. */
static uint64_t find_bytes_anywhere(const struct target *target, const struct mapping *libc,
				    struct span bytes)
{
	uint64_t address = find_bytes(target, libc, bytes);

	vec_for_each(mapping, &target->mappings)
		if (!address && mapping->executable && mapping->inode && !mapping->writable)
			address = find_bytes(target, mapping, bytes);
	return address;
}

static void find_instructions(struct libc *libc, const struct target *target)
{
	const struct mapping *code = code_at(target, libc->syscall);

	libc->sigreturn = find_bytes(target, code, BYTES(SIGRETURN_WIDE));
	if (!libc->sigreturn)
		libc->sigreturn = find_bytes(target, code, BYTES(SIGRETURN_NARROW));
	libc->pop_argument = find_bytes_anywhere(target, code, BYTES(POP_ARGUMENT));
	libc->result_to_argument = find_bytes_anywhere(target, code, BYTES(RESULT_TO_ARGUMENT));
}

bool libc_find(struct libc *libc, const struct target *target, struct error *err)
{
	*libc = (struct libc){ .dlopen = find_function(target, "dlopen"),
			       .syscall = find_function(target, "syscall"),
			       .close = find_function(target, "close") };
	if (libc->dlopen && libc->syscall && libc->close)
		find_instructions(libc, target);
	if (libc->sigreturn && libc->pop_argument)
		return true;
	error_set(err, "%d: it has no shared glibc or musl, and so cannot load the agent",
		  target->pid);
	return error_hint(err, "restart it with node --perf-basic-prof");
}
