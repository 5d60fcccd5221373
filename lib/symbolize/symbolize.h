/*
 * The symbolizer: a sample goes in, and frames come out. There are two ways to drive it.
 *
 * As recorded. Give symbolizer_take() each record that is no sample, and symbolize() each sample,
 * all in time order. Frames are named as perf would name them: from binaries, kallsyms, perf maps
 * and a resolved recording's symbol files. One pass is enough, so the input may be a pipe.
 *
 * Resolving. Give symbolizer_take() every record, call symbolizer_prepare(), and then give
 * symbolize() the samples in any order. Stack dumps are unwound, and journals, jitdumps and walked
 * stacks are used, so one address may give several frames.
 */
#ifndef PERFMAP_SYMBOLIZE_SYMBOLIZE_H
#define PERFMAP_SYMBOLIZE_SYMBOLIZE_H

#include "lib/perfdata/sample.h"
#include "lib/symbolize/frame.h"
#include "lib/symbolize/notes.h"
#include "lib/symbolize/options.h"

struct symbolizer;

/* One sample's frames, innermost first: the kernel's, then the user's. */
struct stack {
	struct stack_entry *entries; /* the caller may change them, as stack_narrow() does */
	size_t count;		     /* at least 1: a sample without a call chain has its ip */
	/* The same in all samples of one turn of an event loop, and seldom in two turns. 0 if
	 * unknown. */
	uint8_t turn;
};

/* The reader and the options must outlive it. NULL on failure. */
struct symbolizer *symbolizer_new(const struct perf_reader *reader,
				  const struct symbolizer_options *options, struct error *err);
void symbolizer_free(struct symbolizer *self);

bool symbolizer_take(struct symbolizer *self, const struct perf_record *record, struct error *err);

/* Only when resolving. */
bool symbolizer_prepare(struct symbolizer *self, struct error *err);

/* The entries last until the next call. A frame that cannot be named is no failure. */
bool symbolize(struct symbolizer *self, const struct perf_sample *sample, struct stack *out,
	       struct error *err);

/* The frame of each enum mark. */
const struct frame *const *symbolizer_marks(const struct symbolizer *self);

/* After the last sample: `for (size_t at = 0; symbolizer_next_note(symbolizer, &at, &note);)`. */
bool symbolizer_next_note(struct symbolizer *self, size_t *at, struct note *out);

/* After the last sample, as recorded: warns of missing files, and of JIT code without names. */
void symbolizer_warn(const struct symbolizer *self);

/* Adds a script frame's name with its running line, "JS:total /srv/cart.js:14", or another's name.
 */
void frame_add_name_with_line(struct text *out, const struct frame *frame);

#endif
