#ifndef PERFMAP_PROFILE_JSON_H
#define PERFMAP_PROFILE_JSON_H

#include "lib/base/utf8.h"

#include <jansson.h>

/* A JSON string of any bytes: those that are not printable UTF-8 become \xHH. NULL on failure. */
static inline json_t *json_printable(struct span bytes)
{
	CLEANUP(text_deinit) struct text text = { 0 };

	utf8_add_printable(&text, bytes);
	return text.failed ? NULL : json_string_nocheck(text_string(&text));
}

#endif
