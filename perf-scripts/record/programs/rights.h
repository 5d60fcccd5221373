#ifndef PERFMAP_RECORD_RIGHTS_H
#define PERFMAP_RECORD_RIGHTS_H

#include <stdbool.h>

/* Whether we have it over the whole machine. One in a user namespace counts for neither BPF nor
 * locked memory. */
bool has_capability(unsigned int capability);

#endif
