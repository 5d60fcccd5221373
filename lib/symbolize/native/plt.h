/* The stubs through which a file calls other files' functions. They have no symbols. */
#ifndef PERFMAP_SYMBOLIZE_NATIVE_PLT_H
#define PERFMAP_SYMBOLIZE_NATIVE_PLT_H

#include "lib/elf/file.h"

/* The function, still mangled, to which the stub at `address` leads. NULL if that is no stub. */
const char *plt_function(const struct elf_file *file, uint64_t address);

#endif
