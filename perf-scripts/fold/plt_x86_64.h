/* The stubs through which a file calls other files' functions. They have no symbols of their own.
 */
#ifndef PERFMAP_FOLD_PLT_X86_64_H
#define PERFMAP_FOLD_PLT_X86_64_H

#include "lib/elf/file.h"

/* The function, still mangled, to which the stub at `address` leads. NULL if that is no stub. */
const char *plt_target(const struct elf_file *file, uint64_t address);

#endif
