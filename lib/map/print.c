#include "lib/map/print.h"

#include "lib/map/map.h"

bool map_print(const struct timeline *timeline, FILE *out, struct error *err)
{
	CLEANUP(text_deinit) struct text line = { 0 };
	struct residence entry;

	for (size_t at = 0; timeline_next_survivor(timeline, &at, &entry);) {
		text_truncate(&line, 0);
		map_add_line(&line, entry.start, entry.code->size, entry.code->name);
		if (line.failed)
			return error_nomem(err);
		fwrite(line.data, 1, line.size, out);
	}
	return true;
}
