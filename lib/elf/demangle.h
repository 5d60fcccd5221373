#ifndef PERFMAP_ELF_DEMANGLE_H
#define PERFMAP_ELF_DEMANGLE_H

#include "lib/base/text.h"

enum demangle_style {
	DEMANGLE_FULL,	/* shop::Cart::total(int) const, which keeps overloads apart */
	DEMANGLE_BRIEF, /* shop::Cart::total, as perf shows it */
};

/* Adds a C++ or Rust symbol demangled, with any @VERSION kept, and any other name as it is. */
void demangle(struct text *out, struct span name, enum demangle_style style);

#endif
