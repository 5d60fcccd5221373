/* Journals: maps with time. perfmap-formats(5) has the grammar. */
#ifndef PERFMAP_MAP_JOURNAL_H
#define PERFMAP_MAP_JOURNAL_H

#include "lib/map/map.h"
#include "lib/proc/process.h"

#define JOURNAL_MAGIC "perfmap-journal "
#define JOURNAL_VERSION 1

/* Whose journal it is. */
struct journal_owner {
	pid_t pid;
	uint64_t start_ticks;
	char boot_id[BOOT_ID_SIZE];
	int64_t clock_offset; /* the writer's clock plus this is perf's */
	char runtime[16];
	uint64_t created; /* on perf's clock; set by reading only */
};

/* `clock` is the process whose CLOCK_MONOTONIC will stamp the records: the target, or ourselves. */
bool journal_owner_init(struct journal_owner *owner, const struct process *target,
			const struct process *clock, const char *runtime, struct error *err);

/* Whether both are the same run of one process, rather than two owners of one PID. */
bool journal_same_owner(const struct journal_owner *a, const struct journal_owner *b);

/* Each adds whole lines. A header is the first two. */
void journal_add_header(struct text *out, uint64_t time, const struct journal_owner *owner);
void journal_add_code(struct text *out, uint64_t time, const struct code *code);
/* Adds a tab and one escaped field to a record that the caller writes. */
void journal_add_field(struct text *out, struct span field);

/* Fails with the code ENODATA if the header is not written yet. */
bool journal_read_header(struct input *in, struct journal_owner *owner, struct error *err);

struct journal_record {
	uint64_t time; /* on perf's clock */
	struct span kind;
	struct span fields; /* still escaped, with tabs between them */
};

struct journal_visitor {
	/* Gets, in file order, every record but code, move and gone. May be NULL. */
	bool (*visit)(void *context, const struct journal_record *record, struct error *err);
	void *context;
};

/* Reads what follows the header into the timeline, which the caller then seals. */
bool journal_read(struct input *in, const struct journal_owner *owner, struct timeline *timeline,
		  struct journal_visitor visitor, struct line_tally *tally, struct error *err);

#endif
