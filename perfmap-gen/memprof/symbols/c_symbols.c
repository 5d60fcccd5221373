#include "perfmap-gen/memprof/symbols/c_symbols.h"

#define SMALLEST_PAGE 4096

struct page_start {
	uint64_t address;
	uint64_t name;
};

void natives_deinit(struct natives *natives)
{
	strset_deinit(&natives->names);
	u64map_deinit(&natives->by_address);
	u64map_deinit(&natives->names_within_pages);
	strset_deinit(&natives->page_starts);
}

static bool note_alignment(struct natives *natives, uint64_t address, uint32_t name)
{
	struct page_start start = { address, name };
	uint32_t id;

	if (address % SMALLEST_PAGE)
		return u64map_entry(&natives->names_within_pages, name);
	return strset_intern(&natives->page_starts, (struct span){ (char *)&start, sizeof(start) },
			     &id);
}

static size_t leading_underscores(const struct natives *natives, uint32_t name)
{
	return strspn(strset_get(&natives->names, name).data, "_");
}

/* Of aliases the last wins, as in Tarantool's parser, but malloc never loses to __libc_malloc. */
static bool has_better_alias(const struct natives *natives, uint64_t address, uint32_t name)
{
	const uint64_t *entry = u64map_find(&natives->by_address, address);

	return entry && *entry >> 32 == natives->table && (uint32_t)*entry != NO_NAME &&
	       leading_underscores(natives, (uint32_t)*entry) < leading_underscores(natives, name);
}

bool natives_define(struct natives *natives, uint64_t address, struct span name)
{
	struct span plain = span_cut(&name, '@');
	uint32_t id;

	if (!plain.size)
		return true;
	if (!strset_intern(&natives->names, plain, &id) || !note_alignment(natives, address, id))
		return false;
	return has_better_alias(natives, address, id) ||
	       u64map_set(&natives->by_address, address, (uint64_t)natives->table << 32 | id);
}

bool natives_note_entry(struct natives *natives, uint64_t address)
{
	return u64map_find(&natives->by_address, address) ||
	       u64map_set(&natives->by_address, address, NO_NAME);
}

uint32_t natives_name_at(const struct natives *natives, uint64_t address)
{
	const uint64_t *entry = u64map_find(&natives->by_address, address);

	return entry ? (uint32_t)*entry : NO_NAME;
}

/*
 * The producer lists undefined imports too, at the load address of the object that imports them
 * (0 if that is not relocatable). They give themselves away by being defined somewhere else. An
 * object without any symbol is listed there under its path.
 */
static bool is_base(const struct natives *natives, const struct page_start *start)
{
	struct span name = strset_get(&natives->names, (uint32_t)start->name);

	return !start->address || u64map_find(&natives->names_within_pages, start->name) ||
	       span_starts(name, "/") || span_starts(name, "./");
}

bool natives_find_bases(const struct natives *natives, struct u64map *bases)
{
	vec_for_each(key, &natives->page_starts.strings) {
		const struct page_start *start = (const void *)key->data;

		if (is_base(natives, start) && !u64map_entry(bases, start->address))
			return false;
	}
	return true;
}
