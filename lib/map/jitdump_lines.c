/* A jitdump's line tables, less the faults of those who write them. */
#include "lib/map/jitdump.h"
#include "lib/map/jitdump_format.h"

#include <elf.h>

#define TABLE_SIZE_MAX (16 * MIB)

/*
 * `perf inject --jit` puts the code after an ELF header and forgets to shift its lines, so V8, LLVM
 * and Wasmtime add that header's size to every address.
 */
#define PERF_INJECT_BIAS sizeof(Elf64_Ehdr)

/*
 * V8 in Node 18 to 24 often writes a file's name from memory that it has freed. The length is
 * right, but this much of the start is the allocator's, NULs included.
 */
#define FREED_SIZE 16

struct table_reader {
	struct jitdump *dump;
	const struct code *code;
	struct cursor in;
	struct span own_file; /* as the code's name has it, if that is V8's */
	const char *file;     /* of the entry before */
	bool file_known;
	uint64_t base;	   /* the address by which entries mean the code's start */
	size_t first_line; /* of this table, in the dump's lines */
};

static bool could_be_entry(const struct table_reader *reader, struct cursor in)
{
	struct error ignored;
	uint64_t address;

	return cursor_u64(&in, &address, &ignored) &&
	       address - reader->code->start <= reader->code->size + PERF_INJECT_BIAS;
}

/* A NUL among the first bytes ends the name only if the next entry, or padding, comes after it. */
static bool read_file_name(struct table_reader *reader, struct span *name, struct error *err)
{
	const char *start = (const char *)reader->in.at;

	do {
		if (!cursor_cstring(&reader->in, name, err))
			return false;
		*name = span_between(start, name->data + name->size);
	} while (reader->dump->from_v8 && name->size < FREED_SIZE &&
		 cursor_left(&reader->in) >= sizeof(uint64_t) &&
		 !could_be_entry(reader, reader->in));
	return true;
}

static bool starts_as_text(struct span name)
{
	for (size_t i = 0; i < MIN(name.size, FREED_SIZE); i++)
		if ((unsigned char)name.data[i] < ' ')
			return false;
	return name.size > 0;
}

static bool is_own_file(struct span name, struct span own)
{
	if (starts_as_text(name))
		return span_equal(name, own);
	return name.size == own.size &&
	       (own.size <= FREED_SIZE ||
		memcmp(name.data + FREED_SIZE, own.data + FREED_SIZE, own.size - FREED_SIZE) == 0);
}

static bool take_file(struct table_reader *reader, struct span name, struct error *err)
{
	uint32_t id;

	if (span_is(name, JITDUMP_SAME_FILE))
		return true;
	reader->file = NULL;
	reader->file_known = reader->own_file.size && is_own_file(name, reader->own_file);
	if (reader->file_known || !starts_as_text(name))
		return true;
	if (!strset_intern(&reader->dump->files, name, &id))
		return error_nomem(err);
	reader->file = strset_get(&reader->dump->files, id).data;
	reader->file_known = true;
	return true;
}

static bool read_entry(struct table_reader *reader, bool first, struct error *err)
{
	struct jitdump *dump = reader->dump;
	struct jitdump_debug_entry entry;
	struct jitdump_line line = { 0 };
	struct span name;

	if (!cursor_copy(&reader->in, &entry, sizeof(entry), err) ||
	    !read_file_name(reader, &name, err) || !take_file(reader, name, err))
		return false;
	if (first && (dump->from_v8 || entry.address == reader->base + PERF_INJECT_BIAS))
		reader->base += PERF_INJECT_BIAS;
	if (entry.address - reader->base >= MIN(reader->code->size, UINT32_MAX))
		return true;
	line.offset = (uint32_t)(entry.address - reader->base);
	line.file = reader->file;
	line.line = reader->file_known ? (uint32_t)MAX(entry.line, 0) : 0;
	line.column = dump->from_v8 ? (uint32_t)MAX(entry.column, 0) : 0;
	/* Of several entries for one address, the last is the one for its instruction. */
	if (dump->lines.count > reader->first_line &&
	    dump->lines.items[dump->lines.count - 1].offset == line.offset)
		dump->lines.count--;
	return vec_push(&dump->lines, line) || error_nomem(err);
}

/* For baseline code (^) and the interpreter's (~), V8 writes the offsets of the bytecode instead.
 */
static bool has_bytecode_offsets(const struct jitdump *dump, struct span name)
{
	span_cut(&name, ':');
	return dump->from_v8 && (span_starts(name, "^") || span_starts(name, "~"));
}

static void *read_body(const struct jitdump *dump, uint64_t offset, size_t *size)
{
	struct jitdump_prefix prefix;
	void *body;

	if (pread(dump->in.fd, &prefix, sizeof(prefix), (off_t)offset) != sizeof(prefix) ||
	    prefix.size <= sizeof(prefix) || prefix.size > TABLE_SIZE_MAX)
		return NULL;
	*size = prefix.size - sizeof(prefix);
	body = malloc(*size);
	if (body &&
	    pread(dump->in.fd, body, *size, (off_t)(offset + sizeof(prefix))) == (ssize_t)*size)
		return body;
	free(body);
	return NULL;
}

static bool read_table(struct jitdump *dump, const struct code *code, struct span own_file,
		       struct error *err)
{
	size_t size = 0;
	AUTO_FREE void *body = read_body(dump, code->tag, &size);
	struct table_reader reader = {
		.dump = dump,
		.code = code,
		.in = cursor_over(body, body ? size : 0, code->tag),
		.own_file = own_file,
		.base = code->start,
		.first_line = dump->lines.count,
	};
	struct jitdump_debug_info info;

	if (!cursor_copy(&reader.in, &info, sizeof(info), err))
		return false;
	for (uint64_t i = 0; i < info.count; i++)
		if (!read_entry(&reader, i == 0, err))
			return false;
	return true;
}

static int compare_lines(const void *left, const void *right)
{
	const struct jitdump_line *a = left, *b = right;

	return COMPARE(a->offset, b->offset);
}

/* Gives the table's first line in the high half, and its length in the low. A damaged one is empty.
 */
static uint64_t load_table(struct jitdump *dump, const struct code *code, struct span own_file)
{
	size_t first = dump->lines.count;
	struct error ignored;

	if (has_bytecode_offsets(dump, code->name) || !read_table(dump, code, own_file, &ignored) ||
	    dump->lines.count > UINT32_MAX)
		dump->lines.count = first;
	if (dump->lines.count > first)
		qsort(dump->lines.items + first, dump->lines.count - first,
		      sizeof(*dump->lines.items), compare_lines);
	return (uint64_t)first << 32 | (dump->lines.count - first);
}

bool jitdump_find_line(struct jitdump *dump, const struct code *code, struct span own_file,
		       uint64_t offset, struct jitdump_line *out)
{
	const uint64_t *table;
	size_t first, low, high;

	if (!code->tag || (!u64map_find(&dump->tables, code->tag) &&
			   !u64map_set(&dump->tables, code->tag, load_table(dump, code, own_file))))
		return false;
	table = u64map_find(&dump->tables, code->tag);
	first = low = *table >> 32;
	high = first + (uint32_t)*table;
	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (dump->lines.items[middle].offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	if (low == first)
		return false;
	*out = dump->lines.items[low - 1];
	return out->line > 0;
}
