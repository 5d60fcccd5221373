/* JSON that is safe inside a script element, whatever bytes it is given. */
#ifndef PERFMAP_FLAME_JSON_H
#define PERFMAP_FLAME_JSON_H

#include "lib/base/span.h"

/*
 * What could not be seen, or would disturb the text around it, reads \xHH in the string's value:
 * control characters, overrides of the writing direction, and bytes that are not UTF-8.
 */
void json_write_string(FILE *out, struct span string);

/* The number must be finite, and not negative. */
void json_write_number(FILE *out, double number);

/* A comma, unless it is the first of its list, and then the number. */
void json_write_item(FILE *out, bool is_first, double number);

/*
 * Adds a number to a string that holds many, as `Digits` in page/model/digits.js reads it. That is
 * half the size of an array, and the page can leave it unread until it is needed.
 */
void json_write_digits(FILE *out, uint64_t number);

#endif
