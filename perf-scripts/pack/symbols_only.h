/* A copy of an ELF file that keeps what names its addresses, and none of its code or data. */
#ifndef PERFMAP_PACK_SYMBOLS_ONLY_H
#define PERFMAP_PACK_SYMBOLS_ONLY_H

#include "lib/base/error.h"

/*
 * Writes the headers, notes and symbol tables at their own offsets, and leaves holes for the rest.
 * Fails with the code ENOEXEC if `from` is no 64-bit ELF file with sections.
 */
bool copy_symbols_only(int from, int to, struct error *err);

#endif
