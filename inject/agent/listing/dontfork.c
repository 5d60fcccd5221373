#include "inject/agent/listing/dontfork.h"

#include "inject/agent/sys/syscalls.h"
#include "inject/limits/kernel_file.h"

#include <sys/mman.h>

/* More than any process maps between the survey and the marking. */
#define FAR (16 * GIB)

struct survey {
	struct marked_memory *memory;
	struct address_range mapping; /* whose lines are being read */
	bool anonymous;
	bool resident;
	uint64_t unmarked_end; /* of the last mapping that is not V8's */
	bool in_stretch;
	bool failed;
};

/* "START-END PERMISSIONS OFFSET DEVICE INODE [NAME]" */
static void take_heading(struct survey *survey, struct span range, struct span rest)
{
	if (!span_to_hex(span_cut(&range, '-'), &survey->mapping.start) ||
	    !span_to_hex(range, &survey->mapping.end))
		return;
	for (int field = 0; field < 3; field++)
		span_word(&rest);
	survey->anonymous = span_is(span_word(&rest), "0");
}

static bool has_flag(struct span flags, const char *flag)
{
	return memmem(flags.data, flags.size, flag, strlen(flag)) != NULL;
}

static bool take_flags(struct survey *survey, struct span flags)
{
	struct marked_memory *memory = survey->memory;
	bool marked = survey->anonymous && has_flag(flags, " dc");
	bool was_in_stretch = survey->in_stretch;
	struct address_range stretch = { survey->unmarked_end, survey->mapping.end };

	if (survey->anonymous && survey->resident && has_flag(flags, " wr") &&
	    !has_flag(flags, " ex") && (marked || has_flag(flags, " nr")) &&
	    !vec_push(&memory->heap, survey->mapping))
		return false;
	survey->in_stretch = marked;
	if (was_in_stretch)
		memory->stretches.items[memory->stretches.count - 1].end =
			marked ? survey->mapping.end : survey->mapping.start;
	if (!marked) {
		survey->unmarked_end = survey->mapping.end;
		return true;
	}
	return (was_in_stretch || vec_push(&memory->stretches, stretch)) &&
	       vec_push(&memory->ranges, survey->mapping);
}

static bool take_line(void *context, struct span line)
{
	struct survey *survey = context;
	struct span first = span_word(&line);

	if (span_is(first, "VmFlags:"))
		survey->failed = !take_flags(survey, line);
	else if (span_is(first, "Rss:"))
		survey->resident = !span_is(span_word(&line), "0");
	else if (!span_ends(first, ":"))
		take_heading(survey, first, line);
	return !survey->failed;
}

bool marked_memory_survey(struct marked_memory *memory)
{
	struct survey survey = { .memory = memory };

	memory->ranges.count = 0;
	memory->stretches.count = 0;
	memory->heap.count = 0;
	return kernel_file_lines(AT_FDCWD, "/proc/self/smaps", take_line, &survey) &&
	       !survey.failed;
}

void marked_memory_deinit(struct marked_memory *memory)
{
	vec_deinit(&memory->ranges);
	vec_deinit(&memory->stretches);
	vec_deinit(&memory->heap);
}

/* madvise() does what it can around a hole, and only then fails. */
void marked_memory_lift(const struct marked_memory *memory)
{
	vec_for_each(range, &memory->stretches)
		syscall(SYS_madvise, range->start, range->end - range->start, MADV_DOFORK);
}

static uint64_t size_of(const struct address_range *range)
{
	return range->end - range->start;
}

/* Distance counts only unmapped space, since the kernel may map beside any of V8's ranges too. */
static void mark_remote(const struct address_range *stretch, const struct address_range *first,
			const struct address_range *end)
{
	uint64_t holes = size_of(stretch), mapped = 0;

	for (const struct address_range *range = first; range < end; range++)
		holes -= size_of(range);
	for (const struct address_range *range = first; range < end; range++) {
		uint64_t below = range->start - stretch->start - mapped;

		if (below >= FAR && holes - below >= FAR)
			syscall(SYS_madvise, range->start, size_of(range), MADV_DONTFORK);
		mapped += size_of(range);
	}
}

void marked_memory_restore(const struct marked_memory *memory, struct address_range lasting)
{
	const struct address_range *next = memory->ranges.items;

	vec_for_each(stretch, &memory->stretches) {
		const struct address_range *first = next;

		while (next < memory->ranges.items + memory->ranges.count &&
		       next->start < stretch->end)
			next++;
		mark_remote(stretch, first, next);
	}
	vec_for_each(range, &memory->ranges) {
		const struct address_range part = { MAX(range->start, lasting.start),
						    MIN(range->end, lasting.end) };

		if (part.start < part.end)
			syscall(SYS_madvise, part.start, size_of(&part), MADV_DONTFORK);
	}
}
