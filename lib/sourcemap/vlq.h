/* Base64 VLQ: the signed numbers of a source map's "mappings". Journals' tables use it too. */
#ifndef PERFMAP_SOURCEMAP_VLQ_H
#define PERFMAP_SOURCEMAP_VLQ_H

#include "lib/base/text.h"

/* The value of a digit of Base64, or -1. */
int base64_digit(char digit);

/* Takes one number off the front. False if it is cut short, or its size needs over 32 bits. */
bool vlq_take(struct span *digits, int64_t *out);

void vlq_add(struct text *out, int64_t number);

#endif
