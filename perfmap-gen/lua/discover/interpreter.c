#include "perfmap-gen/lua/discover/interpreter.h"

#include "lib/elf/file.h"
#include "perfmap-gen/lua/discover/cpu.h"

#include <ctype.h>

/* Version 1, and the encodings that every linker uses: a count, then pairs of 32-bit offsets. */
#define EH_FRAME_HDR_START "\x01\x1b\x03\x3b"
#define EH_FRAME_HDR_SIZE 12

/* No compiler makes the interpreter smaller than this. */
#define EXECUTE_SIZE_MIN 2048

struct section {
	struct span bytes;
	uint64_t address;
	uint64_t size; /* in memory */
};

struct image {
	struct elf_file file;
	struct section text, constants, functions;
};

static void image_deinit(struct image *image)
{
	elf_file_close(&image->file);
}

static struct section section_of(const struct elf_file *file, const char *name)
{
	size_t names = 0;
	GElf_Shdr header;

	elf_getshdrstrndx(file->elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));) {
		const char *own = gelf_getshdr(section, &header)
					  ? elf_strptr(file->elf, names, header.sh_name)
					  : NULL;

		if (own && strcmp(own, name) == 0)
			return (struct section){ elf_file_section(file, name), header.sh_addr,
						 header.sh_size };
	}
	return (struct section){ span_of(""), 0, 0 };
}

/* The table of unwinding information has the start of every function, also in a stripped file. */
static struct code_range function_at(const struct image *image, uint64_t address)
{
	const struct section *table = &image->functions, *text = &image->text;
	uint64_t start = 0, end = text->address + text->bytes.size;

	if (!span_starts(table->bytes, EH_FRAME_HDR_START) ||
	    address - text->address >= text->bytes.size)
		return (struct code_range){ 0 };
	for (size_t at = EH_FRAME_HDR_SIZE; at + 2 * sizeof(int32_t) <= table->bytes.size;
	     at += 2 * sizeof(int32_t)) {
		uint64_t function;
		int32_t offset;

		memcpy(&offset, table->bytes.data + at, sizeof(offset));
		function = table->address + (uint64_t)(int64_t)offset;
		if (function > address) {
			end = MIN(end, function);
			break;
		}
		start = function;
	}
	return start >= text->address ? (struct code_range){ start, end - start }
				      : (struct code_range){ 0 };
}

static struct span code_from(const struct image *image, uint64_t address)
{
	struct span code = image->text.bytes;

	span_advance(&code, address - image->text.address);
	return code;
}

static struct code_range function_named(const struct image *image, const char *name)
{
	static const uint32_t tables[] = { SHT_DYNSYM, SHT_SYMTAB };
	GElf_Sym symbol;

	for (size_t t = 0; t < ARRAY_SIZE(tables); t++) {
		const struct elf_table table = elf_file_table(&image->file, tables[t]);

		for (size_t i = 0; i < table.count; i++) {
			const char *own = elf_table_get(&table, i, &symbol);

			if (own && strcmp(own, name) == 0)
				return function_at(image, symbol.st_value);
		}
	}
	return (struct code_range){ 0 };
}

/* The first function that takes the address of this text. */
static struct code_range function_saying(const struct image *image, const char *message)
{
	const struct section *constants = &image->constants, *text = &image->text;
	const char *found =
		memmem(constants->bytes.data, constants->bytes.size, message, strlen(message) + 1);

	for (uint64_t at = text->address; found && at < text->address + text->bytes.size;
	     at += INSTRUCTION_ALIGNMENT)
		if (data_address(code_from(image, at), at) ==
		    constants->address + (uint64_t)(found - constants->bytes.data))
			return function_at(image, at);
	return (struct code_range){ 0 };
}

static bool calls(const struct image *image, struct code_range caller, uint64_t callee)
{
	for (uint64_t at = caller.start; at < caller.start + caller.size;
	     at += INSTRUCTION_ALIGNMENT)
		if (branch_target(code_from(image, at), at) == callee)
			return true;
	return false;
}

/* The message may be in a helper that was not inlined, of which the interpreter is the only caller.
 */
static struct code_range find_execute(const struct image *image, const char *message)
{
	const struct code_range named = function_named(image, "luaV_execute");
	const struct code_range found = named.size ? named : function_saying(image, message);
	const struct section *text = &image->text;

	if (!found.size || found.size >= EXECUTE_SIZE_MIN)
		return found;
	for (uint64_t at = text->address; at < text->address + text->bytes.size;
	     at += INSTRUCTION_ALIGNMENT)
		if (branch_target(code_from(image, at), at) == found.start)
			return function_at(image, at);
	return found;
}

/* Both of these allocate and so may collect, and they have no other callee in common. */
static struct code_range find_step(const struct image *image)
{
	const struct code_range table = function_named(image, "lua_createtable");
	const struct code_range string = function_named(image, "lua_pushlstring");
	struct code_range step = function_named(image, "luaC_step");

	for (uint64_t at = table.start; !step.size && at < table.start + table.size;
	     at += INSTRUCTION_ALIGNMENT) {
		const uint64_t callee = branch_target(code_from(image, at), at);

		if (callee && calls(image, string, callee) &&
		    function_at(image, callee).start == callee)
			step = function_at(image, callee);
	}
	return step;
}

/* From "Lua 5.4.6". Where only _VERSION's "Lua 5.4" is left, it is taken for the last release. */
static unsigned int version_number(struct span constants)
{
	const char prefix[] = "Lua 5.";
	unsigned int number = 0;

	for (const char *at;
	     (at = memmem(constants.data, constants.size, prefix, strlen(prefix)));) {
		span_advance(&constants, (size_t)(at - constants.data) + strlen(prefix));
		at = constants.data;
		if (constants.size < 4 || !isdigit((unsigned char)at[0]))
			continue;
		if (at[1] == '.' && isdigit((unsigned char)at[2]) && at[3] == ' ')
			return 500 + 10U * (unsigned int)(at[0] - '0') +
			       (unsigned int)(at[2] - '0');
		if (!at[1])
			number = 509 + 10U * (unsigned int)(at[0] - '0');
	}
	return number;
}

static struct code_range find_redis_bss(const struct image *image, uint64_t bias)
{
	const struct section bss = section_of(&image->file, ".bss");
	const struct span constants = image->constants.bytes;

	if (!memmem(constants.data, constants.size, REDIS_LIBRARY_CHUNK,
		    sizeof(REDIS_LIBRARY_CHUNK)))
		return (struct code_range){ 0 };
	return (struct code_range){ bss.address + bias, bss.size };
}

static bool examine(struct interpreter *out, struct image *image, const struct mapping *mapping,
		    struct error *err)
{
	unsigned int number;
	uint64_t bias;

	image->text = section_of(&image->file, ".text");
	image->constants = section_of(&image->file, ".rodata");
	image->functions = section_of(&image->file, ".eh_frame_hdr");
	number = image->constants.bytes.size ? version_number(image->constants.bytes) : 0;
	out->version = version_find(number);
	if (!out->version || gelf_getclass(image->file.elf) != ELFCLASS64)
		return error_set(err, "its Lua is not one of 5.1 to 5.5, for 64 bits");
	out->execute = find_execute(image, out->version->message);
	if (out->execute.size < EXECUTE_SIZE_MIN ||
	    !elf_file_bias(&image->file, mapping->start, mapping->offset, true, &bias)) {
		error_set(err, "its Lua is built in a way that hides the interpreter from us");
		return error_hint(err, "a build that is not stripped is served");
	}
	out->collector[0] = find_step(image);
	out->collector[1] = function_named(image, "lua_gc");
	out->redis_bss = find_redis_bss(image, bias);
	out->execute.start += bias;
	for (size_t i = 0; i < ARRAY_SIZE(out->collector); i++)
		out->collector[i].start += bias;
	return true;
}

bool interpreter_find(struct interpreter *out, struct recogniser *recogniser,
		      const struct process *process, struct error *err)
{
	CLEANUP(mappings_deinit) struct mappings mappings = { 0 };
	CLEANUP(image_deinit) struct image image = { 0 };
	unsigned int all = 0, runtimes;
	int fd;

	if (!mappings_read(&mappings, process, err))
		return false;
	vec_for_each(mapping, &mappings) {
		const struct mappings one = { mapping, .count = 1 };

		if (!recognise(recogniser, process, &one, &runtimes, err))
			continue;
		all |= runtimes;
		if (!(runtimes & RUNTIME_LUA))
			continue;
		fd = mapping_open(process, mapping, err);
		return (fd >= 0 && elf_file_open(&image.file, fd, err) &&
			examine(out, &image, mapping, err)) ||
		       error_prefix(err, "%d: %s", process->pid, mapping->path);
	}
	error_code(err, ENOENT, "%d: it runs no plain Lua", process->pid);
	return all & RUNTIME_LUAJIT &&
	       error_hint(err, "it runs LuaJIT, which perfmap-luajit reads");
}
