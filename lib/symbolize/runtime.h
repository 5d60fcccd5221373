/*
 * What the symbolizer asks of a runtime. Each has a folder in runtimes/ and a line in
 * runtimes/table.def. Every member may be left out, and all but classify() serve only for
 * resolving.
 */
#ifndef PERFMAP_SYMBOLIZE_RUNTIME_H
#define PERFMAP_SYMBOLIZE_RUNTIME_H

#include "lib/base/error.h"
#include "lib/base/text.h"
#include "lib/symbolize/frame.h"

#define RUNTIMES_MAX 16

struct cfi_rule;
struct hit;
struct journal_record;
struct notes;
struct perf_event;
struct registers;
struct site;
struct source;
struct survey;
struct target;
struct walk;

enum runtime_step {
	RUNTIME_PASSES,	  /* the next method is tried */
	RUNTIME_LEFT,	  /* the registers are now the caller's */
	RUNTIME_LEFT_BARE /* the same, and the caller has no frame yet, as if it was interrupted */
};

struct runtime {
	const char *name; /* as the headers of its journals have it */
	const struct language *language;
	const char *journal_suffix;  /* of /tmp/perf-PID.SUFFIX, if it is not just "journal" */
	const char *logging_command; /* which starts that generator, given a PID */

	/* Sees each new function, and may set its mark, runs_script, is_built_in and is_dependency.
	 */
	void (*classify)(struct function *function);

	/* Makes the state that the others get, before any journal is read. NULL on failure. */
	void *(*open)(struct survey *survey, struct error *err);
	void (*close)(void *state);

	/*
	 * Gets each record of its own journals but code, move and gone, in file order and on the
	 * recording's clock. It may keep what it likes in journal->tables, and frees that in
	 * close().
	 */
	bool (*take_record)(void *state, struct source *journal,
			    const struct journal_record *record, struct error *err);
	/* Whether a map or jitdump, which does not say so itself, is of this runtime's code. */
	bool (*owns)(const struct source *source);

	/*
	 * These two run when an address is first met, and the result is kept. The first names code
	 * of its language in place of site_name_plainly(): it sets site->frame, and site->callers
	 * for inlined code. The second sees every site, and may claim it: see site->runtime.
	 */
	void (*name_code)(void *state, const struct walk *walk, const struct hit *hit,
			  struct site *site);
	void (*describe)(void *state, const struct walk *walk, struct site *site);

	/*
	 * For each sample, in no order of time. It may replace walk->stack. If it returns false,
	 * the next two are not called for this sample.
	 */
	bool (*begin_sample)(void *state, struct walk *walk);
	/*
	 * Leaves the last of walk->frames while unwinding, ahead of its call-frame `rule`, which
	 * may be NULL. `interrupted` says that the ip is no return address. It may rename that
	 * frame, and add one.
	 */
	enum runtime_step (*step)(void *state, const struct walk *walk, const struct cfi_rule *rule,
				  struct registers *regs, bool interrupted);
	/* Changes walk->frames at will, however they were found. Inlined callers are added later.
	 */
	void (*join)(void *state, struct walk *walk);

	/* A name for an event whose periods its join replaces, or NULL. Asked before any sample. */
	const char *(*event_name)(const void *state, const struct perf_event *event);

	/*
	 * After the last sample. The first ends the sentence "code that its journal does not list".
	 * The second adds what else resolve should tell, in lines that start with "\n  ".
	 */
	void (*explain_unlisted)(const void *state, const struct target *target,
				 const struct source *journal, struct text *out);
	void (*advise)(const void *state, const struct walk *walk, struct text *out);
	void (*add_notes)(const void *state, struct notes *notes);
};

/* The table, which ends with NULL. */
extern const struct runtime *const runtimes[];

struct open_runtime {
	const struct runtime *runtime;
	void *state;
};

/* The runtimes with their states, in the table's order, for vec_for_each(). All zeroes is an empty
 * one. */
struct open_runtimes {
	struct open_runtime items[RUNTIMES_MAX];
	size_t count;
};

/* Close them also after a failure. */
bool runtimes_open(struct open_runtimes *set, struct survey *survey, struct error *err);
void runtimes_close(struct open_runtimes *set);

/* NULL if no runtime has that name. */
const struct open_runtime *runtimes_named(const struct open_runtimes *set, const char *name);

#endif
