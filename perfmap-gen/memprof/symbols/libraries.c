#include "perfmap-gen/memprof/symbols/libraries.h"

#include "lib/base/file.h"
#include "lib/base/input.h"
#include "lib/cli/message.h"
#include "lib/elf/symbols.h"

#include <fcntl.h>

#define MAPS_LIMIT (64 * MIB)

/* Hand-written assembly has the odd label inside a function; another build has them everywhere. */
#define AGREEMENTS_PER_CONTRADICTION 10

/* Where the stream has functions, in order. */
struct starts {
	uint64_t *items;
	size_t count;
	size_t capacity;
};

void libraries_deinit(struct libraries *libraries)
{
	process_close(&libraries->process);
	mappings_deinit(&libraries->mappings);
	vec_deinit(&libraries->symbols);
	strset_deinit(&libraries->names);
}

static int compare_mappings(const void *left, const void *right)
{
	const struct mapping *a = left, *b = right;

	return COMPARE(a->start, b->start);
}

bool libraries_from_file(struct libraries *libraries, const char *path, struct error *err)
{
	CLEANUP(input_close) struct input in = { 0 };
	struct text *source = &libraries->mappings.source;
	struct span line;
	bool ok = input_open(&in, path, err);

	libraries->source = in.name;
	while (ok && (ok = input_line(&in, &line, err)) && line.data) {
		text_add(source, line);
		text_add(source, span_of("\n"));
		if (source->size > MAPS_LIMIT)
			return error_set(err, "%s: too large for a copy of /proc/PID/maps",
					 in.name);
	}
	if (source->failed)
		return error_nomem(err);
	if (!ok || !mappings_parse(&libraries->mappings, in.name, err))
		return false;
	vec_sort(&libraries->mappings, compare_mappings);
	return libraries->mappings.count || error_set(err, "%s: no mapping is listed", in.name);
}

bool libraries_from_process(struct libraries *libraries, pid_t pid, struct error *err)
{
	libraries->source = "--pid";
	return process_open(&libraries->process, pid, err) &&
	       mappings_read(&libraries->mappings, &libraries->process, err);
}

static bool is_library(const struct mapping *mapping)
{
	return mapping && mapping->executable && mapping->path[0] == '/';
}

const struct mapping *libraries_find(const struct libraries *libraries, uint64_t address)
{
	const struct mapping *mapping = mappings_find(&libraries->mappings, address);

	return is_library(mapping) ? mapping : NULL;
}

/* A saved list may come from anywhere, so its paths may lead to a FIFO or a device here. */
static int open_listed(const struct mapping *mapping, struct error *err)
{
	AUTO_CLOSE int held = open(mapping->path, O_PATH | O_CLOEXEC);
	struct stat file;
	int fd;

	if (mapping->deleted) {
		error_set(err, "%s: it was deleted or replaced while it was mapped", mapping->path);
		return -1;
	}
	if (held >= 0 && fstat(held, &file) == 0 && !S_ISREG(file.st_mode)) {
		error_set(err, "%s: not a regular file", mapping->path);
		return -1;
	}
	fd = held < 0 ? -1 : file_reopen(held, O_RDONLY);
	if (fd < 0)
		error_errno(err, "%s", mapping->path);
	return fd;
}

static bool agrees_with_stream(const struct elf_symbols *symbols, uint64_t bias,
			       const struct starts *starts)
{
	size_t agreements = 0, contradictions = 0;

	vec_for_each(start, starts) {
		const struct elf_symbol *symbol = elf_symbols_find(symbols, *start - bias);

		agreements += symbol && symbol->address == *start - bias;
		contradictions += symbol && symbol->address != *start - bias;
	}
	return contradictions * AGREEMENTS_PER_CONTRADICTION <= agreements;
}

static bool open_library(const struct libraries *libraries, const struct mapping *mapping,
			 struct elf_symbols *symbols, uint64_t *bias, struct error *err)
{
	int fd = libraries->process.pid ? mapping_open(&libraries->process, mapping, err)
					: open_listed(mapping, err);

	if (fd < 0)
		return false;
	if (!elf_symbols_open_from(symbols, fd, mapping->path, NULL, err))
		return error_prefix(err, "%s", mapping->path);
	return elf_file_bias(&symbols->file, mapping->start, mapping->offset, true, bias) ||
	       error_set(err, "%s: not the file that was profiled", mapping->path);
}

/* False only when memory runs out. */
static bool load_library(struct libraries *libraries, const struct mapping *mapping,
			 const struct starts *starts)
{
	CLEANUP(elf_symbols_close) struct elf_symbols symbols = { 0 };
	struct error err;
	uint64_t bias;

	if (!open_library(libraries, mapping, &symbols, &bias, &err) ||
	    !(agrees_with_stream(&symbols, bias, starts) ||
	      error_set(&err, "%s: not the file that was profiled", mapping->path))) {
		cli_warn("%s; only the stream names its functions", err.text);
		return true;
	}
	vec_for_each(symbol, &symbols) {
		struct library_symbol loaded = { symbol->address + bias, symbol->size, 0 };
		struct span name = span_of(symbol->name);

		if (loaded.start >= mapping->start && loaded.start < mapping->end &&
		    !(strset_intern(&libraries->names, span_cut(&name, '@'), &loaded.name) &&
		      vec_push(&libraries->symbols, loaded)))
			return false;
	}
	return true;
}

static int compare_starts(const void *left, const void *right)
{
	return COMPARE(*(const uint64_t *)left, *(const uint64_t *)right);
}

static bool list_starts(const struct libraries *libraries, const struct natives *natives,
			struct starts *starts)
{
	struct u64map_slot slot;

	for (size_t at = 0; u64map_next(&natives->by_address, &at, &slot);)
		if (libraries_find(libraries, slot.key) && !vec_push(starts, slot.key))
			return false;
	vec_sort(starts, compare_starts);
	return true;
}

bool libraries_load_symbols(struct libraries *libraries, const struct natives *natives,
			    struct error *err)
{
	AUTO_FREE struct starts all = { 0 };
	size_t next = 0;

	if (!list_starts(libraries, natives, &all))
		return error_nomem(err);
	if (libraries->source && natives->by_address.count && !all.count) {
		error_set(err, "%s: these mappings hold none of the stream's C functions",
			  libraries->source);
		return error_hint(err, "they must come from the very process that was profiled");
	}
	vec_for_each(mapping, &libraries->mappings) {
		struct starts own = { all.count ? all.items + next : NULL, 0, 0 };

		for (; next < all.count && all.items[next] < mapping->end; next++)
			own.count++;
		if (is_library(mapping) && !load_library(libraries, mapping, &own))
			return error_nomem(err);
	}
	return true;
}
