#ifndef PERFMAP_BASE_SCRATCH_H
#define PERFMAP_BASE_SCRATCH_H

#include "lib/base/error.h"

/*
 * A private file without a name, for data too large for memory: in $TMPDIR, /var/tmp, /tmp or the
 * current folder, whichever first takes it. Returns its descriptor, or -1.
 */
int scratch_open(struct error *err);

#endif
