/* How runtimes spell their functions, and the one name that each has once its tiers are folded. */
#ifndef PERFMAP_RUNTIME_NAMES_H
#define PERFMAP_RUNTIME_NAMES_H

#include "lib/base/text.h"

enum language {
	LANGUAGE_OTHER,
	LANGUAGE_JS,
	LANGUAGE_LUA,
};

struct name_parts {
	enum language language;
	struct span function; /* empty if it is anonymous; the whole name for LANGUAGE_OTHER */
	struct span file;     /* `data` is NULL if the name has no place */
	uint32_t line;
	uint32_t column; /* 0 if it is not given */
	bool is_url;	 /* `file` followed "file://", so it is percent-encoded */
};

/* Takes a generator's name, or one that is folded already. The parts point into it. */
struct name_parts name_parse(struct span name);

/* Adds the folded name, such as "JS:total /srv/cart.js:10:15". Other languages are demangled. */
void name_format(struct text *out, const struct name_parts *parts);

/* Both steps. With `keep_tiers` it only demangles. */
void name_fold(struct text *out, struct span name, bool keep_tiers);

/* The script in a JS name, as V8 spells it. Empty for any other name. */
struct span name_js_script(struct span name);

/* Adds the path at which to look for the function's source. */
void name_source_path(struct text *out, const struct name_parts *parts);

#endif
