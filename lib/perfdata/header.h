/* The part of the reader that fills a perf_meta: from a file's header, or from a pipe's records. */
#ifndef PERFMAP_PERFDATA_HEADER_H
#define PERFMAP_PERFDATA_HEADER_H

#include "lib/base/input.h"
#include "lib/perfdata/reader.h"

struct perf_layout {
	enum perf_form form;
	uint64_t data_start;
	uint64_t data_end; /* UINT64_MAX where only the end of the input tells */
	bool unfinished;   /* perf never came back to complete the header */
	bool features_cut;
};

/* Errors of the functions here do not name the file. */

/* Looks at the first bytes without consuming them. */
bool perf_header_form(struct input *in, enum perf_form *form, struct error *err);

bool perf_header_read(struct input *in, struct perf_meta *meta, struct perf_layout *layout,
		      struct error *err);

/* Whether a record is one of those that stand for the header in a pipe. */
bool perf_header_is_record(uint32_t type);
bool perf_header_take_record(struct perf_meta *meta, const struct perf_record *record,
			     struct error *err);

bool perf_input_seek(struct input *in, uint64_t offset, struct error *err);

#endif
