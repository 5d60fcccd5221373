/* What lib/ uses and older libcs lack. Our copy is hidden, so the application never gets it. */
#include "lib/base/compiler.h"

/* In glibc from 2.26, and in musl from 1.2.2. */
__attribute__((visibility("hidden"))) void *reallocarray(void *ptr, size_t nmemb, size_t size)
{
	size_t total;

	return __builtin_mul_overflow(nmemb, size, &total) ? NULL : realloc(ptr, total);
}
