/* Inlined frames and running lines, from a journal's descriptions of its code (lib/v8/records.h).
 */
#ifndef PERFMAP_SYMBOLIZE_RUNTIMES_V8_DESCRIBED_H
#define PERFMAP_SYMBOLIZE_RUNTIMES_V8_DESCRIBED_H

#include "lib/sourcemap/sourcemap.h"
#include "lib/symbolize/unwind/site.h"
#include "lib/v8/records.h"

/* In a site's kind, above its enum v8_code: why it has neither. */
#define V8_SITE_NO_TABLE (1U << 8)
#define V8_SITE_UNREAD (1U << 9)

/* For a journal's `tables`. */
bool v8_take_description(struct source *journal, const struct journal_record *record,
			 struct error *err);
void v8_free_descriptions(struct source *journal);

/* Why the journal's writer could not read its V8 at all, or NULL. */
const char *v8_unread_reason(const struct source *journal);

/* Sets site->frame and site->callers, or returns false. `maps` is NULL if they are turned off. */
bool v8_name_described(struct sourcemaps *maps, const struct walk *walk, const struct hit *hit,
		       struct site *site);

#endif
