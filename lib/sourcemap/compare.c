#include "lib/sourcemap/compare.h"

#include "lib/proc/rootfile.h"
#include "lib/sourcemap/script.h"

static bool has_lines(struct span text, const uint32_t *ends, size_t count)
{
	size_t line = 0;

	for (uint32_t length; script_take_line(&text, &length); line++)
		if (line >= count || (line && length != ends[line] - ends[line - 1]))
			return false;
	return true;
}

enum script_match script_compare(struct script_home home, const char *path, const uint32_t *ends,
				 size_t count)
{
	CLEANUP(rootfile_deinit) struct rootfile file = { 0 };
	CLEANUP(text_deinit) struct text text = { 0 };
	struct error ignored;

	if (*path != '/' || !rootfile_find(&file, home.root, path, &ignored) ||
	    script_is_newer(script_modified(&file.info), home.started))
		return SCRIPT_UNKNOWN;
	/* Nearly every script is in ASCII and runs as it is, and then need not be read. */
	if (file.info.st_size == ends[count - 1])
		return SCRIPT_SAME;
	if (!rootfile_read(&file, SCRIPT_SIZE_MAX, &text, &ignored))
		return SCRIPT_UNKNOWN;
	return has_lines(text_span(&text), ends, count) ? SCRIPT_SAME : SCRIPT_DIFFERENT;
}
