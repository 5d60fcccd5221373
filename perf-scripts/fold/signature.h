#ifndef PERFMAP_FOLD_SIGNATURE_H
#define PERFMAP_FOLD_SIGNATURE_H

#include "lib/base/text.h"

/*
 * Adds a demangled C++ name without its parameters and return type, and any other name as it is. A
 * perf that was built without libbfd keeps them, as Debian's does from 6.12 on.
 */
void signature_add_name(struct text *out, struct span symbol);

#endif
