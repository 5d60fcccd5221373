#include "perfmap-gen/memprof/symbols/c_functions.h"

/* Where static functions are listed too, the next symbol is at most some padding away. */
#define FULL_TABLE_CAP (64 * KIB)
/* Where only exports are listed, what follows one is soon another's code. */
#define EXPORTS_CAP (4 * KIB)
/*
 * A wider gap than this after an export seldom is one function, so only its start names a frame. In
 * stripped LuaJIT, Tarantool and glibc about 80% of the bytes so named are right, not 45%.
 */
#define LIKELY_GAP KIB
#define LIKELY_START 256

/* Start-up code that is tiny in every program, and followed by much that has no symbol. */
static const struct {
	const char *name;
	uint64_t size;
} stubs[] = {
	{ "_init", 32 },
	{ "_fini", 32 },
	{ "_start", 64 },
	{ "__libc_init_first", 4 },
};

/* A static function that GCC's crtstuff.c puts near the start of every object's code. */
#define FULL_TABLE_MARK "frame_dummy"

void functions_deinit(struct functions *functions)
{
	vec_deinit(&functions->all);
}

static bool add_stream_symbols(struct functions *functions, const struct natives *natives,
			       const struct u64map *bases)
{
	struct u64map_slot slot;

	for (size_t at = 0; u64map_next(&natives->by_address, &at, &slot);) {
		uint32_t name = natives_name_at(natives, slot.key);
		struct function function = { .start = slot.key, .name = span_of("") };

		if (name != NO_NAME && !u64map_find(bases, slot.key))
			function.name = strset_get(&natives->names, name);
		if (!vec_push(&functions->all, function))
			return false;
	}
	return true;
}

static bool add_file_symbols(struct functions *functions, const struct libraries *libraries)
{
	vec_for_each(symbol, &libraries->symbols) {
		struct span name = strset_get(&libraries->names, symbol->name);

		if (!vec_push(&functions->all, (struct function){ symbol->start, symbol->size, name,
								  .exact = true }))
			return false;
	}
	return true;
}

static int compare_functions(const void *left, const void *right)
{
	const struct function *a = left, *b = right;

	return a->start != b->start ? COMPARE(a->start, b->start) : COMPARE(b->exact, a->exact);
}

/* Where both have a function, the size is the file's and the name the stream's. */
static void merge_twins(struct functions *functions)
{
	struct function *kept = NULL;

	vec_for_each(function, &functions->all) {
		if (!kept || kept->start != function->start) {
			kept = kept ? kept + 1 : function;
			*kept = *function;
		} else if (function->name.size && !function->exact) {
			kept->name = function->name;
		}
	}
	functions->all.count = kept ? (size_t)(kept + 1 - functions->all.items) : 0;
}

static uint64_t cap_for(const struct function *function, bool full_table)
{
	for (size_t i = 0; i < ARRAY_SIZE(stubs); i++)
		if (span_is(function->name, stubs[i].name))
			return stubs[i].size;
	return full_table ? FULL_TABLE_CAP : EXPORTS_CAP;
}

static void set_bounds(struct functions *functions, const struct libraries *libraries,
		       const struct u64map *bases)
{
	bool full_table = false;

	for (size_t i = 0; i < functions->all.count; i++) {
		struct function *function = &functions->all.items[i];
		const struct mapping *library = libraries_find(libraries, function->start);
		uint64_t end = i + 1 < functions->all.count ? function[1].start : UINT64_MAX;
		bool is_base = !function->exact && u64map_find(bases, function->start);

		if (is_base || span_is(function->name, "_fini"))
			full_table = false;
		else if (span_is(function->name, FULL_TABLE_MARK))
			full_table = true;
		if (!function->exact)
			function->size = is_base ? 0 : cap_for(function, full_table);
		if (library)
			end = MIN(end, library->end);
		function->size = MIN(function->size, end - function->start);
		function->doubtful = !function->exact && !full_table && function->size > LIKELY_GAP;
	}
}

bool functions_list(struct functions *functions, const struct natives *natives,
		    const struct libraries *libraries, struct error *err)
{
	CLEANUP(u64map_deinit) struct u64map bases = { 0 };

	if (!natives_find_bases(natives, &bases) ||
	    !add_stream_symbols(functions, natives, &bases) ||
	    !add_file_symbols(functions, libraries))
		return error_nomem(err);
	vec_sort(&functions->all, compare_functions);
	merge_twins(functions);
	set_bounds(functions, libraries, &bases);
	return true;
}

static int compare_to_range(const void *key, const void *item)
{
	const struct function *function = item;
	uint64_t address = *(const uint64_t *)key;

	return address < function->start ? -1 : address - function->start >= function->size;
}

const struct function *functions_find(const struct functions *functions, uint64_t address)
{
	if (!functions->all.count)
		return NULL;
	return bsearch(&address, functions->all.items, functions->all.count,
		       sizeof(*functions->all.items), compare_to_range);
}

const struct function *functions_find_caller(const struct functions *functions,
					     uint64_t return_address)
{
	/* A call that never returns may be the last instruction of its function. */
	const struct function *function = functions_find(functions, return_address - 1);

	/* One without a name misleads nobody, and helps to place the Lua frames. */
	if (function && function->doubtful && function->name.size &&
	    return_address - function->start > LIKELY_START)
		return NULL;
	return function;
}
