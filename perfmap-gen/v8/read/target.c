#include "perfmap-gen/v8/read/target.h"

/* V8 exports its layouts for debuggers, as symbols that start so. */
#define CONSTANT_PREFIX "v8dbg_"

static bool is_binary(const struct target *target, const struct mapping *mapping)
{
	return mapping && mapping->inode == target->binary.inode &&
	       mapping->device == target->binary.device;
}

/* Node's own scripts and V8's tables are in its file, and reading that leaves the target alone. */
static bool read_page(void *context, uint64_t address, uint8_t *page)
{
	struct target *target = context;
	const struct memory_source live = remote_source(target->remote);
	const struct mapping *mapping;

	if (live.read_page(live.context, address, page))
		return true;
	mapping = mappings_find(&target->mappings, address);
	return is_binary(target, mapping) &&
	       pread(target->file.fd, page, MEMORY_PAGE,
		     (off_t)(mapping->offset + address - mapping->start)) == MEMORY_PAGE;
}

void target_look(struct target *target)
{
	memory_begin(target->memory,
		     (struct memory_source){ .read_page = read_page, .context = target });
}

static bool read_bytes(const void *context, uint64_t address, void *out, size_t size)
{
	return memory_read(((const struct target *)context)->memory, address, out, size);
}

static uint64_t find_symbol(const void *context, const char *name)
{
	const struct target *target = context;
	const uint64_t *constant = u64map_find(&target->constants, hash_bytes(span_of(name)));
	GElf_Sym symbol;

	if (span_starts(span_of(name), CONSTANT_PREFIX))
		return constant ? *constant + target->bias : 0;
	return elf_file_export(&target->file, name, &symbol) ? symbol.st_value + target->bias : 0;
}

static bool is_live(void *context, const struct v8_function *function)
{
	struct target *target = context;

	return function_is_live(&target->script_lists, &target->heap, function);
}

/* Node exports some 50,000 symbols, which are too many to search for each constant. */
static bool index_constants(struct target *target)
{
	const struct elf_table table = elf_file_table(&target->file, SHT_DYNSYM);
	GElf_Sym symbol;

	for (size_t i = 0; i < table.count; i++) {
		const char *name = elf_table_get(&table, i, &symbol);

		if (name && strncmp(name, CONSTANT_PREFIX, strlen(CONSTANT_PREFIX)) == 0)
			u64map_set(&target->constants, hash_bytes(span_of(name)), symbol.st_value);
	}
	return target->constants.count;
}

static bool has_symbols(const struct elf_file *file)
{
	GElf_Shdr header;

	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section));)
		if (gelf_getshdr(section, &header) && header.sh_type == SHT_SYMTAB)
			return true;
	return false;
}

static bool try_file(struct target *target, const struct mapping *mapping, struct error *err)
{
	const int fd = mapping_open(target->remote->process, mapping, err);
	struct error ignored;

	if (fd >= 0 && elf_file_open(&target->file, fd, &ignored) &&
	    elf_file_bias(&target->file, mapping->start, mapping->offset, mapping->executable,
			  &target->bias) &&
	    index_constants(target)) {
		target->binary = *mapping;
		target->binary.path = "";
		target->has_symbols = has_symbols(&target->file);
		return true;
	}
	elf_file_close(&target->file);
	return false;
}

/* A file's first mapping gives its bias. Its executable ones may be V8's copies. */
static bool find_binary(struct target *target, struct error *err)
{
	const struct process *process = target->remote->process;

	error_set(err, "%d (%s): it is not Node.js, or its V8 exports no v8dbg_ constants",
		  process->pid, process->name);
	vec_for_each(mapping, &target->mappings) {
		struct error cause = { 0 };

		if (!mapping->inode || mapping->offset || mapping->shared || !mapping->readable)
			continue;
		if (try_file(target, mapping, &cause))
			return true;
		if (cause.code == EACCES || cause.code == EPERM)
			*err = cause;
	}
	return false;
}

bool target_open(struct target *target, struct remote *remote, struct memory *memory,
		 struct error *err)
{
	const char *failure;

	target->remote = remote;
	target->memory = memory;
	if (!mappings_read(&target->mappings, remote->process, err) || !find_binary(target, err))
		return false;
	target_look(target);
	failure = v8_heap_init(&target->heap,
			       (struct v8_memory){ read_bytes, find_symbol, target, is_live });
	if (failure)
		return error_set(err, "%d: its V8 cannot be read: %s", remote->process->pid,
				 failure);
	target->heap.reads_forwarded = true;
	v8_constant(&target->heap, "type_JSRegExp__JS_REG_EXP_TYPE", &target->regexp_type);
	v8_constant(&target->heap, "type_WasmModuleObject__WASM_MODULE_OBJECT_TYPE",
		    &target->wasm_module_type);
	return target_update(target, err);
}

void target_close(struct target *target)
{
	vec_deinit(&target->regions);
	script_lists_deinit(&target->script_lists);
	builtins_deinit(&target->builtins);
	u64map_deinit(&target->constants);
	elf_file_close(&target->file);
	mappings_deinit(&target->mappings);
}

static bool add_region(struct target *target, const struct mapping *mapping)
{
	const uint64_t first = mapping->start >> TARGET_FILTER_SHIFT;
	const uint64_t last = (mapping->end - 1) >> TARGET_FILTER_SHIFT;
	struct region region = { .start = mapping->start, .end = mapping->end };

	if (!mapping->inode || !target->has_symbols)
		region.builtins = builtins_copy_in(&target->builtins, &target->heap,
						   &target->mappings, mapping);
	/* The vDSO is anonymous too. */
	region.is_generated =
		!mapping->inode && !region.builtins && !span_starts(span_of(mapping->path), "[v");
	for (uint64_t i = first; i <= last && i - first < TARGET_FILTER_BITS; i++)
		target->filter[i % TARGET_FILTER_BITS / 8] |= (uint8_t)(1U << i % 8);
	if (region.builtins)
		builtins_list(&target->builtins, &target->heap, &target->mappings);
	return vec_push(&target->regions, region);
}

bool target_update(struct target *target, struct error *err)
{
	if (!mappings_read(&target->mappings, target->remote->process, err))
		return false;
	builtins_locate(&target->builtins, &target->heap, &target->mappings, &target->binary);
	target->regions.count = 0;
	memset(target->filter, 0, sizeof(target->filter));
	vec_for_each(mapping, &target->mappings)
		if (mapping->executable && !add_region(target, mapping))
			return error_nomem(err);
	return true;
}

static int compare_place(const void *key, const void *item)
{
	const uint64_t address = *(const uint64_t *)key;
	const struct region *region = item;

	return address < region->start ? -1 : address >= region->end;
}

const struct region *target_search_regions(const struct target *target, uint64_t address)
{
	return bsearch(&address, target->regions.items, target->regions.count,
		       sizeof(struct region), compare_place);
}
