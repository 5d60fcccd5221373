/* Names for readers that insist on UTF-8, as browsers and the other flame graph tools do. */
#ifndef PERFMAP_BASE_UTF8_H
#define PERFMAP_BASE_UTF8_H

#include "lib/base/text.h"

/*
 * The size of the first character of a text that is not empty. 0 if it is not UTF-8, or would
 * disturb what is around it: a control character, a line separator, a change of direction.
 */
size_t utf8_printable_size(struct span text);

/* Adds the text with each byte of all other characters as \xHH. */
void utf8_add_printable(struct text *out, struct span text);

/* The same for a frame of a folded stack, where a semicolon also becomes a colon. */
void utf8_add_frame(struct text *out, struct span name);

#endif
