/* What a sink needs beyond frames if it writes the recording anew. Only for when resolving. */
#ifndef PERFMAP_SYMBOLIZE_REWRITING_H
#define PERFMAP_SYMBOLIZE_REWRITING_H

#include "lib/perfdata/records.h"
#include "lib/symbolize/survey.h"
#include "lib/symbolize/symbolize.h"

const struct survey *symbolizer_survey(const struct symbolizer *self);

/* How the last sample's stack relates to its record. */
struct stack_origin {
	/* The recorded chain's kernel part ends here, and its user frames lie between the next two.
	 */
	size_t kernel_end, user_start, user_end;
	/* The entries that take the place of those frames. */
	size_t first_entry, entry_count;
	bool has_user_frames;  /* if not, those entries stand for the ip alone */
	struct stack_entry ip; /* `frame` is NULL unless it was taken in user mode */
	uint64_t period;       /* which a runtime may have replaced */
	const struct perf_process *process;
	int root; /* below which that process's source files are */
};

struct stack_origin symbolizer_origin(const struct symbolizer *self);

/* The name that a runtime has for an event, or NULL. */
const char *symbolizer_event_name(const struct symbolizer *self, const struct perf_event *event);

enum remapping {
	REMAP_KEEP,
	REMAP_CHANGE,
	REMAP_SAVED,   /* to a copy in the recording's folder */
	REMAP_EARLIER, /* an earlier run's symbol file, whose frames could go into a new one */
};

/* What perf must be told of an executable mapping. `*owned` is for the caller to free. */
enum remapping symbolizer_remap(struct symbolizer *self, uint64_t time, struct perf_mmap *mmap,
				char **owned);

/* A binary that frames were found in, and that perf's cache could keep. */
struct used_binary {
	const char *path;
	struct build_id id;
	int fd; /* the symbolizer's */
};

bool symbolizer_next_binary(const struct symbolizer *self, size_t *at, struct used_binary *out);

/* Whether any frame has a name from us that no earlier run had given it. */
bool symbolizer_adds_names(const struct symbolizer *self);

/* Whether an earlier run's files are no longer where perf will look for them. */
bool symbolizer_has_moved(const struct symbolizer *self);

/* The percentage of the user frames that have names, or -1 if there were none. */
double symbolizer_named_percent(const struct symbolizer *self);

/* Adds why the rest have none, and what else the user should know: lines that start with "\n  ". */
void symbolizer_explain(const struct symbolizer *self, struct text *out);

/* The same for a recording that was resolved before, in which only its symbol files can be missing.
 */
void symbolizer_explain_resolved(const struct symbolizer *self, struct text *out);

#endif
