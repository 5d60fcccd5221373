/* What --frames leaves of a stack, and what a stack was doing. Stacks are innermost first. */
#ifndef PERFMAP_SYMBOLIZE_VIEW_H
#define PERFMAP_SYMBOLIZE_VIEW_H

#include "lib/symbolize/frame.h"

enum view {
	VIEW_ALL,
	VIEW_SCRIPT, /* scripts' frames only */
	VIEW_APP,    /* and of those, no dependencies */
};

/* The words of --frames, in that order and then NULL, as cli_choice() wants them. */
extern const char *const view_names[];

enum activity {
	ACTIVITY_SCRIPT, /* the innermost script frame has the language */
	ACTIVITY_CALLED, /* native code that a script called */
	ACTIVITY_NATIVE, /* native code with no script among its callers */
	ACTIVITY_GC,	 /* these two include the kernel's work for them */
	ACTIVITY_COMPILER,
	ACTIVITY_KERNEL,
};

/* Both depend on the frames alone, so a caller may apply them once to each distinct stack. */

enum activity stack_activity(const struct stack_entry *entries, size_t count);

/*
 * Narrows a stack in place, and returns its new length, which is 0 only if it was. The runtime's
 * own work ends in a mark; `marks` is symbolizer_marks(). A stack with no frame of the view keeps
 * one.
 */
size_t stack_narrow(struct stack_entry *entries, size_t count, enum view view,
		    const struct frame *const marks[MARK_COUNT]);

#endif
