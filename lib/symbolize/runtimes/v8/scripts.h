/* Names JavaScript functions and their lines as they were written, through source maps. */
#ifndef PERFMAP_SYMBOLIZE_RUNTIMES_V8_SCRIPTS_H
#define PERFMAP_SYMBOLIZE_RUNTIMES_V8_SCRIPTS_H

#include "lib/sourcemap/sourcemap.h"
#include "lib/symbolize/unwind/site.h"

/* With the times by which to tell whether a script is still the one that the code came from. */
struct script_home v8_script_home(const struct walk *walk, const struct hit *hit);

/* Sets site->frame. `maps` is NULL if source maps are turned off. */
void v8_name_code(struct sourcemaps *maps, const struct walk *walk, const struct hit *hit,
		  struct site *site);

#endif
