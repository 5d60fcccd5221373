#include "inject/ptrace/libc.h"

#include "inject/exports.h"
#include "inject/ptrace/call_cpu.h"

#define CHUNK (64 * KIB)
#define CHUNK_OVERLAP 16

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
			   struct span bytes, size_t alignment)
{
	char chunk[CHUNK + CHUNK_OVERLAP];

	for (uint64_t at = code->start; at < code->end; at += CHUNK) {
		size_t size = process_read_memory(&target->process, at, chunk,
						  MIN(sizeof(chunk), code->end - at));
		const char *found = memmem(chunk, size, bytes.data, bytes.size);

		if (found && (size_t)(found - chunk) % alignment == 0)
			return at + (uint64_t)(found - chunk);
		if (!size)
			break;
	}
	return 0;
}

/*
 * The vDSO is tiny, so it goes next. Of the files, the first are Node's own, which is never
 * unloaded and is large enough to hold any short sequence.
 */
uint64_t libc_find_code(const struct libc *libc, const struct target *target, const void *bytes,
			size_t size, size_t alignment)
{
	const struct span wanted = { bytes, size };
	uint64_t address = find_bytes(target, code_at(target, libc->syscall), wanted, alignment);

	vec_for_each(mapping, &target->mappings)
		if (!address && strcmp(mapping->path, "[vdso]") == 0)
			address = find_bytes(target, mapping, wanted, alignment);
	vec_for_each(mapping, &target->mappings)
		if (!address && mapping->executable && mapping->inode && !mapping->writable)
			address = find_bytes(target, mapping, wanted, alignment);
	return address;
}

bool libc_find(struct libc *libc, const struct target *target, struct error *err)
{
	*libc = (struct libc){ .dlopen = find_function(target, "dlopen"),
			       .syscall = find_function(target, "syscall"),
			       .close = find_function(target, "close") };
	if (libc->dlopen && libc->syscall && libc->close && cpu_find_instructions(libc, target))
		return true;
	error_set(err, "%d: it has no shared glibc or musl, and so cannot load the agent",
		  target->pid);
	return error_hint(err, "restart it with node --perf-basic-prof");
}
