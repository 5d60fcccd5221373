/* A unit test is a program that prints TAP: main() calls RUN() on each test, then unit_finish(). */
#ifndef PERFMAP_TESTS_UNIT_H
#define PERFMAP_TESTS_UNIT_H

#include "lib/base/span.h"

#include <inttypes.h>

static unsigned int unit_tests, unit_failed_checks;

#define RUN(test) unit_run(#test, test)
#define CHECK(condition) unit_check(condition, #condition, __FILE__, __LINE__)
#define CHECK_EQUAL(got, want) unit_check_equal(got, want, #got, __FILE__, __LINE__)
#define CHECK_TEXT(span, want) unit_check_text(span, want, __FILE__, __LINE__)
/* For what the rest of a test cannot do without. */
#define REQUIRE(condition)                             \
	do {                                           \
		if (!(condition)) {                    \
			CHECK(false && #condition[0]); \
			return;                        \
		}                                      \
	} while (0)

static inline bool unit_check(bool passed, const char *what, const char *file, int line)
{
	if (!passed && unit_failed_checks++ < 50)
		printf("# %s:%d: failed: %s\n", file, line, what);
	return passed;
}

static inline void unit_check_equal(uint64_t got, uint64_t want, const char *what, const char *file,
				    int line)
{
	if (!unit_check(got == want, what, file, line))
		printf("#   got %#" PRIx64 ", want %#" PRIx64 "\n", got, want);
}

static inline void unit_check_text(struct span got, const char *want, const char *file, int line)
{
	if (!unit_check(span_is(got, want), want, file, line))
		printf("#   got %.*s\n", SPAN_ARGS(got));
}

static inline void unit_run(const char *name, void (*test)(void))
{
	unsigned int before = unit_failed_checks;

	test();
	printf("%s %u %s\n", unit_failed_checks == before ? "ok" : "not ok", ++unit_tests, name);
	fflush(stdout);
}

static inline int unit_finish(void)
{
	printf("1..%u\n", unit_tests);
	return unit_failed_checks ? 1 : 0;
}

/* A number below `bound` from a seeded sequence (xorshift), for property tests. */
static inline uint64_t unit_random(uint64_t *state, uint64_t bound)
{
	*state ^= *state << 13;
	*state ^= *state >> 7;
	*state ^= *state << 17;
	return (*state >> 8) % bound;
}

#endif
