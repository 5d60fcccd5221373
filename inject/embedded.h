/* The files that go into a target. They are part of the program, so that it can be copied alone. */
#ifndef PERFMAP_INJECT_EMBEDDED_H
#define PERFMAP_INJECT_EMBEDDED_H

#include "lib/base/span.h"

struct span embedded_agent(void);
/* preload/loader.js */
struct span embedded_loader(void);
/* inspector/evaluate.js */
struct span embedded_evaluation(void);

#endif
