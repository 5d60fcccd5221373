#include "inject/agent/listing/dontfork.h"

#include "inject/agent/sys/proc_self.h"

#include <sys/mman.h>

struct survey {
	struct marked_memory *memory;
	struct address_range mapping; /* whose lines are being read */
	bool anonymous;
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

static bool take_flags(struct survey *survey, struct span flags)
{
	struct marked_memory *memory = survey->memory;
	bool marked = survey->anonymous && memmem(flags.data, flags.size, " dc", strlen(" dc"));
	bool was_in_stretch = survey->in_stretch;
	struct address_range stretch = { survey->unmarked_end, survey->mapping.end };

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
	else if (!span_ends(first, ":"))
		take_heading(survey, first, line);
	return !survey->failed;
}

bool marked_memory_survey(struct marked_memory *memory)
{
	struct survey survey = { .memory = memory };

	memory->ranges.count = 0;
	memory->stretches.count = 0;
	return self_each_line("/proc/self/smaps", take_line, &survey) && !survey.failed;
}

void marked_memory_deinit(struct marked_memory *memory)
{
	vec_deinit(&memory->ranges);
	vec_deinit(&memory->stretches);
}

/* madvise() does what it can around a hole, and only then fails. */
void marked_memory_lift(const struct marked_memory *memory)
{
	vec_for_each(range, &memory->stretches)
		syscall(SYS_madvise, range->start, range->end - range->start, MADV_DOFORK);
}

void marked_memory_restore(const struct marked_memory *memory)
{
	vec_for_each(range, &memory->ranges)
		syscall(SYS_madvise, range->start, range->end - range->start, MADV_DONTFORK);
}
