/* The URLs by which scripts name their maps, and maps their sources. */
#ifndef PERFMAP_SOURCEMAP_URL_H
#define PERFMAP_SOURCEMAP_URL_H

#include "lib/base/text.h"

/* The URL in the script's last sourceMappingURL comment, if no code follows that. */
bool url_of_map(struct span script, struct span *url);

/* Adds what a data: URL holds. False for any other URL. */
bool url_add_data(struct text *out, struct span url);

/*
 * Adds the absolute path that `url` means in the file `base`. A URL that is not a local file's,
 * such as webpack://app/a.ts, is added as it is, and the result is false. So is a relative one
 * if `base` is no absolute path.
 */
bool url_add_path(struct text *out, struct span base, struct span url);

/* Adds the text with each %HH as its byte. %00 stays, since no path can hold it. */
void url_add_decoded(struct text *out, struct span url);

#endif
