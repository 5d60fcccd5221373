/* What the user asks of recordings: the options that fold, summary, export and flame share. */
#ifndef PERFMAP_PROFILE_QUERY_H
#define PERFMAP_PROFILE_QUERY_H

#include "lib/base/output.h"
#include "lib/base/vec.h"
#include "lib/cli/options.h"
#include "lib/profile/filter.h"
#include "lib/symbolize/view.h"

enum weight {
	WEIGHT_SAMPLES,
	WEIGHT_PERIOD,
	WEIGHT_OFF_CPU,
	WEIGHT_ALLOC,
	WEIGHT_FIELD,
};

/* All zeroes asks for every sample. The strings are the command line's. */
struct query {
	VEC(const char *) inputs; /* recordings, or folders of windows */
	enum weight weight;
	const char *weight_name; /* NULL if no weight was asked for; the field of WEIGHT_FIELD */
	const char *event;	 /* NULL for all */
	bool with_preempted;
	struct filter filter;
};

enum {
	QUERY_PREEMPTED = CLI_LONG,
	QUERY_PID,
	QUERY_TID,
	QUERY_COMMS,
	QUERY_TIME,
	QUERY_FIRST_FREE,
};

/* clang-format off */
#define QUERY_OPTIONS \
	{ "input", required_argument, NULL, 'i' }, \
	{ "weight", required_argument, NULL, 'w' }, \
	{ "event", required_argument, NULL, 'e' }, \
	{ "preempted", no_argument, NULL, QUERY_PREEMPTED }, \
	{ "pid", required_argument, NULL, QUERY_PID }, \
	{ "tid", required_argument, NULL, QUERY_TID }, \
	{ "comms", required_argument, NULL, QUERY_COMMS }, \
	{ "time", required_argument, NULL, QUERY_TIME }

/* The lines of --help for all of those but --input. */
#define QUERY_HELP \
	"  -w, --weight WEIGHT   samples, period, off-cpu (nanoseconds blocked), alloc (bytes),\n" \
	"                        or a tracepoint's numeric field\n" \
	"      --preempted       with off-cpu, add the time spent waiting for a CPU\n" \
	"  -e, --event NAME      only this event\n" \
	"      --pid PID,...     only these processes\n" \
	"      --tid TID,...     only these threads\n" \
	"      --comms NAME,...  only threads with these names\n" \
	"      --time START,END  only this span: 03:10,03:12 or 2026-03-01T03:10,... by the wall\n" \
	"                        clock, or seconds as perf script prints them\n"
/* clang-format on */

/* Takes one of QUERY_OPTIONS or an operand. CLI_END makes perf.data the input if there is none. */
bool query_take(struct query *query, int key, const char *value, struct error *err);
void query_deinit(struct query *query);

/* The word of --weight for any weight but a field. */
const char *weight_word(enum weight weight);

/* Takes the value of --frames. */
bool query_take_view(enum view *view, const char *word, struct error *err);

/* output_open(), unless writing to `path` would replace one of the inputs. */
bool query_open_output(const struct query *query, const char *path, struct output *out,
		       struct error *err);

#endif
