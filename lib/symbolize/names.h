/*
 * The one name that each function has once its tiers are folded. This needs none of the rest of the
 * symbolizer, so a program that only folds names links only the runtimes' spellings.
 */
#ifndef PERFMAP_SYMBOLIZE_NAMES_H
#define PERFMAP_SYMBOLIZE_NAMES_H

#include "lib/base/text.h"
#include "lib/symbolize/frame.h"

struct name_parts {
	const struct language *language; /* NULL if it is no script's */
	struct span function; /* empty if it is anonymous; the whole name if it is no script's */
	struct span file;     /* `data` is NULL if the name has no place */
	uint32_t line;
	uint32_t column; /* 0 if it is not given */
	bool is_url;	 /* `file` followed "file://", so it is percent-encoded */
};

/* How a runtime spells its functions in maps and journals. runtimes/table.def lists these. */
struct spelling {
	const struct language *language;
	/* False for another's name. It must also take the names that name_format() makes. */
	bool (*parse)(struct span name, struct name_parts *parts);
};

/* Takes a generator's name, or one that is folded already. The parts point into it. */
struct name_parts name_parse(struct span name);

/* Takes a path or a file: URL. */
void name_set_file(struct name_parts *parts, struct span file);

/* Adds the folded name, such as "JS:total /srv/cart.js:10:15". Other names are demangled. */
void name_format(struct text *out, const struct name_parts *parts);

/* Both steps. With `keep_tiers` it only demangles. */
void name_fold(struct text *out, struct span name, bool keep_tiers);

/* The same for a symbol as perf shows it, of the file at `path`, which is NULL for a map's. */
void name_of_symbol(struct text *out, struct span symbol, const char *path, bool keep_tiers);

/* Add the file as the folded name shows it, and the path at which to look for it. */
void name_add_script(struct text *out, const struct name_parts *parts);
void name_source_path(struct text *out, const struct name_parts *parts);

/* For parsers. Each says whether it was at the end of the name: a suffix, and "BEFORE123". */
bool name_drop_suffix(struct span *name, const char *suffix);
bool name_take_number(struct span *name, const char *before, uint32_t *number);

#endif
