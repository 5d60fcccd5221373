#include "inject/logs/old_map.h"

#include "inject/request.h"
#include "lib/base/file.h"
#include "lib/symbolize/runtimes/v8/spelling.h"

#include <fcntl.h>

/* V8's tags for code that is no function. */
static const char *const other_tags[] = { "Builtin:", "BytecodeHandler:", "RegExp:", "RegExp.",
					  "Stub:",    "Callback:" };

static bool is_from_v8(struct span line)
{
	span_word(&line);
	span_word(&line);
	line = span_trim(line);
	for (size_t i = 0; i < ARRAY_SIZE(other_tags); i++)
		if (span_starts(line, other_tags[i]))
			return true;
	return name_parse(line).language == &js_language;
}

static void sort_lines(struct span rest, struct text *from_v8, struct text *others)
{
	while (rest.size) {
		struct span line = span_cut(&rest, '\n');
		struct text *out = is_from_v8(line) ? from_v8 : others;

		text_add(out, line);
		text_add(out, (struct span){ "\n", line.size > 0 });
	}
}

bool old_map_take_out(struct old_map *old, int map)
{
	CLEANUP(text_deinit) struct text whole = { 0 };
	CLEANUP(text_deinit) struct text kept = { 0 };
	AUTO_CLOSE int fd = file_reopen(map, O_RDWR);

	old_map_deinit(old);
	if (fd < 0 || !file_read_all(fd, DEFAULT_SIZE_LIMIT, &whole))
		return false;
	sort_lines(text_span(&whole), &old->lines, &kept);
	old->size_without = kept.size;
	errno = ENOMEM;
	/* The lines to keep are written before the file is cut, so a kill loses none of them. */
	return !kept.failed && lseek(fd, 0, SEEK_SET) == 0 &&
	       file_write_all(fd, kept.data, kept.size) && ftruncate(fd, (off_t)kept.size) == 0;
}

void old_map_put_back(const struct old_map *old, int map, bool agent_is_off)
{
	struct stat file;

	if (map >= 0 && fstat(map, &file) == 0 &&
	    (agent_is_off || (uint64_t)file.st_size == old->size_without))
		file_write_all(map, old->lines.data, old->lines.size);
}

void old_map_deinit(struct old_map *old)
{
	text_deinit(&old->lines);
}
