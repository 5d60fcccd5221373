/* The names have moved. This goes once no file includes it. */
#include "lib/symbolize/runtimes/v8/spelling.h"

#define LANGUAGE_JS (&js_language)
