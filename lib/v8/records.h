/* Reads back the journal records that describe.h writes. Most are never needed, so it is lazy. */
#ifndef PERFMAP_V8_RECORDS_H
#define PERFMAP_V8_RECORDS_H

#include "lib/base/hash.h"
#include "lib/map/journal.h"
#include "lib/v8/lines.h"

/* V8 inlines far less deeply than this. */
#define V8_FRAMES_MAX 64

struct v8_recorded_script {
	uint64_t key;
	struct text name;
	struct text source_url;
	uint32_t hash; /* of its text, if it has no name; else 0 */
	int32_t line_offset;
	int32_t column_offset;
	struct v8_lines *lines;
	struct text map; /* the JSON of its inline source map, without names or text */
	void *user;	 /* the caller's own */
};

struct v8_frame {
	struct v8_recorded_script *script;
	struct span name; /* escaped, as in the journal */
	uint32_t start;	  /* the function's offset in the script */
	uint32_t source;  /* the offset that is running, plus 1; 0 if it is unknown */
};

struct v8_frames {
	enum v8_tier tier;
	bool has_table;
	size_t count;
	struct v8_frame items[V8_FRAMES_MAX]; /* innermost first */
};

/* Those of one journal. All zeroes is an empty set. */
struct v8_records {
	struct text kept;      /* the fields of each record, and a newline */
	struct u64map by_code; /* from a code's id to its record in `kept` */
	struct u64map by_key;  /* the same for a script */
	struct u64map parsed;  /* from a key to its index in `scripts` */
	VEC(struct v8_recorded_script *) scripts;
	struct text unread; /* why the journal's writer could not read this V8, if so */
};

void v8_records_deinit(struct v8_records *records);

/* Give it any record, with the timeline as it is at that point. False when memory runs out. */
bool v8_records_take(struct v8_records *records, const struct timeline *timeline,
		     const struct journal_record *record);

enum v8_answer {
	V8_FOUND,
	V8_UNDESCRIBED,	 /* as in a journal of an older perfmap */
	V8_CHECK_FAILED, /* when it was written, or now */
};

/* The functions that run at an offset in a piece of code. Only after the last record. */
enum v8_answer v8_records_find(struct v8_records *records, uint32_t code_id, uint64_t offset,
			       struct v8_frames *out);

#endif
