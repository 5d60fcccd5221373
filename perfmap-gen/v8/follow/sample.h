/* Puts a sample together from the pieces in which the walker sends it. */
#ifndef PERFMAP_V8_FOLLOW_SAMPLE_H
#define PERFMAP_V8_FOLLOW_SAMPLE_H

#include "lib/base/vec.h"
#include "perfmap-gen/v8/bpf/protocol.h"

struct sample {
	struct walker_header header;
	struct walker_summary summary;
	uint32_t pieces;
	uint64_t base;	     /* the address of the first word, at or below the stack pointer */
	VEC(uint64_t) words; /* zeros where a page could not be read */
	VEC(struct walker_entry) entries;
};

/* The sample that each CPU is sending. All zeroes is an empty one. */
struct samples {
	VEC(struct sample) by_cpu;
};

void samples_deinit(struct samples *samples);

/* Takes any record. Returns the sample that it completes, until the next call, or else NULL. */
const struct sample *samples_add(struct samples *samples, const void *record, size_t size);

/* 0 outside the copy. */
static inline uint64_t sample_word(const struct sample *sample, uint64_t address)
{
	const uint64_t index = (address - sample->base) / sizeof(uint64_t);

	return address >= sample->summary.sp && index < sample->words.count
		       ? sample->words.items[index]
		       : 0;
}

/* Takes a word for a return address, and gives an address within the call. */
static inline uint64_t sample_call(const struct sample *sample, uint64_t word)
{
	return (word & sample->summary.code_mask) - 1;
}

#endif
