#ifndef PERFMAP_BASE_CLOCK_H
#define PERFMAP_BASE_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NS_PER_MS ((uint64_t)1000000)
#define NS_PER_SECOND ((uint64_t)1000000000)

static inline uint64_t timespec_ns(struct timespec time)
{
	return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static inline uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return timespec_ns(now);
}

static inline struct timespec timespec_of(uint64_t ns)
{
	return (struct timespec){ (time_t)(ns / NS_PER_SECOND), (long)(ns % NS_PER_SECOND) };
}

/* A signal may end it early. */
static inline void sleep_ns(uint64_t ns)
{
	struct timespec length = timespec_of(ns);

	nanosleep(&length, NULL);
}

#endif
