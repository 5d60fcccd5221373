/*
 * Interns functions and frames. When memory runs out it sets `failed` and gives "[unknown]", so
 * that no caller need check.
 */
#ifndef PERFMAP_SYMBOLIZE_FRAME_TABLE_H
#define PERFMAP_SYMBOLIZE_FRAME_TABLE_H

#include "lib/base/strset.h"
#include "lib/symbolize/names.h"

struct frame_table {
	VEC(struct function *) functions;
	VEC(struct frame *) frames;
	struct strset function_keys; /* numbered like `functions` */
	struct strset strings;	     /* parts of names, and lists of inlined callers */
	struct u64map own_lines;     /* from a function and a line of its own file to the frame */
	struct u64map other_lines;   /* the same for other files, by a key among `strings` */
	const struct frame *marks[MARK_COUNT]; /* "[unknown]" stands for MARK_NONE */
	struct text key;
	bool failed;
};

/* Deinit it also after a failure. */
bool frame_table_init(struct frame_table *table, struct error *err);
void frame_table_deinit(struct frame_table *table);

/*
 * The function with the model's name, kind, mapping and is_generated. A new one is a copy of the
 * model, which the runtimes then classify.
 */
const struct function *frame_table_function(struct frame_table *table,
					    const struct function *model);

/*
 * The same for a function that perf cannot name by itself, unless it has a `mapping`. `path` is
 * where its source is, and may be empty.
 */
const struct function *frame_table_named(struct frame_table *table, struct span name,
					 const struct name_parts *parts, struct span path,
					 const struct perf_mapping *mapping);

/* What follows a kernel function's name, as in FlameGraph's tools. */
#define KERNEL_SUFFIX "_[k]"

/* From a name alone, as perfmap-fold prints it. */
const struct frame *frame_table_parse(struct frame_table *table, struct span name);

/* `file` is NULL for the function's own, and `line` is 0 if it is not known. */
const struct frame *frame_table_at(struct frame_table *table, const struct function *function,
				   const char *file, uint32_t line);

/* A lasting copy of a list of frames that ends with NULL, for site->callers. */
const struct frame *const *frame_table_list(struct frame_table *table,
					    const struct frame *const *frames);

#endif
