/* The functions that frames were named after, and their addresses in the generated symbol files. */
#ifndef PERFMAP_RESOLVE_CATALOG_H
#define PERFMAP_RESOLVE_CATALOG_H

#include "lib/elf/symfile.h"
#include "lib/map/timeline.h"
#include "lib/runtime/names.h"

#define LANGUAGE_COUNT 3

/* Where the symbol files are mapped: no process can have anything there, nor is it the kernel's. */
#define CATALOG_START ((uint64_t)1 << 60)
#define CATALOG_END ((uint64_t)1 << 61)

struct function {
	enum language language;
	uint32_t number;
	bool source_mapped; /* so lines of its script must be mapped too */
};

/* Where a process's source files are to be found. */
struct source_home {
	int root;
	const char *cwd; /* NULL if it is not known */
	/* As in struct script_home: */
	uint64_t process;
	uint64_t started;
	uint64_t compiled;
};

struct catalog {
	struct symfile *files[LANGUAGE_COUNT];
	uint64_t base; /* past the symbol files that the recording has already */
	bool keep_tiers;
	struct sourcemaps *sourcemaps; /* NULL if they are turned off */
	struct text name, path;
};

bool catalog_init(struct catalog *catalog, bool keep_tiers, bool use_sourcemaps, struct error *err);
void catalog_deinit(struct catalog *catalog);

/* Uses the code's name and its parts. Every tier of a function gives the same answer. */
bool catalog_add(struct catalog *catalog, const struct code *code, struct source_home home,
		 struct function *out, struct error *err);

/* `file` is NULL for the function's own, and `line` is 0 if it is not known. */
uint64_t catalog_address(struct catalog *catalog, struct function function, const char *file,
			 uint32_t line);

/* The same for a position in a script as it ran, which a source map may move. */
uint64_t catalog_script_address(struct catalog *catalog, struct function function,
				const struct code *code, struct source_home home, const char *file,
				uint32_t line, uint32_t column);

static inline uint64_t catalog_file_start(const struct catalog *catalog, enum language language)
{
	return catalog->base + language * SYMFILE_SPAN;
}

/* The language whose symbol file an address from CATALOG_START on lies in. */
static inline enum language catalog_language(uint64_t address)
{
	return (enum language)((address - CATALOG_START) / SYMFILE_SPAN % LANGUAGE_COUNT);
}

/* "js.so" and so on. */
const char *catalog_file_name(enum language language);

#endif
