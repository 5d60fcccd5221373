#include "perf-scripts/flame/listings.h"

#include "lib/base/file.h"
#include "lib/base/input.h"
#include "lib/proc/process.h"
#include "perf-scripts/flame/json.h"

#include <fcntl.h>
#include <inttypes.h>

#define CONTEXT_LINES 2
/* A minified bundle is one line. */
#define LONGEST_LINE 300
#define LARGEST_FILE (64 * MIB)

struct source_file {
	struct text text;
	VEC(struct span) lines;
	bool is_newer; /* than the recording */
};

static void source_file_deinit(struct source_file *file)
{
	text_deinit(&file->text);
	vec_deinit(&file->lines);
}

static bool is_script_name(struct span path)
{
	static const char *const endings[] = { ".js",  ".mjs", ".cjs", ".jsx",	  ".ts",  ".mts",
					       ".cts", ".tsx", ".vue", ".svelte", ".lua", ".tl" };

	for (size_t i = 0; i < ARRAY_SIZE(endings); i++)
		if (span_ends(path, endings[i]))
			return true;
	return false;
}

static bool is_script_file(int fd, struct stat *info)
{
	char link[32], target[PATH_MAX];
	ssize_t size;

	snprintf(link, sizeof(link), "/proc/self/fd/%d", fd);
	size = readlink(link, target, sizeof(target));
	return size > 0 && is_script_name((struct span){ target, (size_t)size }) &&
	       fstat(fd, info) == 0 && S_ISREG(info->st_mode);
}

static bool split_lines(struct source_file *file, const char *path, struct error *err)
{
	struct input in;
	struct span line;

	input_from_memory(&in, text_string(&file->text), file->text.size, path);
	while (input_line(&in, &line, err)) {
		if (!line.data)
			return true;
		if (!vec_push(&file->lines, line))
			return error_nomem(err);
	}
	return false;
}

static bool read_file(struct source_file *file, int root, const char *path,
		      const struct profile *profile, struct error *err)
{
	AUTO_CLOSE int place =
		root < 0 ? open(path, O_PATH | O_CLOEXEC) : open_in_root(root, path, O_PATH);
	AUTO_CLOSE int fd = -1;
	struct stat info;

	if (place < 0)
		return error_errno(err, "%s", path);
	if (!is_script_file(place, &info))
		return error_set(err, "%s: not a file with a script's ending", path);
	fd = file_reopen(place, O_RDONLY);
	if (fd < 0 || !file_read_all(fd, LARGEST_FILE, &file->text))
		return error_errno(err, "%s", path);
	file->is_newer = profile->has_wall_clock &&
			 (uint64_t)info.st_mtim.tv_sec > profile->end / NS_PER_SECOND;
	return split_lines(file, path, err);
}

static void write_line(FILE *out, const struct source_file *file, uint32_t number, bool is_first)
{
	struct span line = file->lines.items[number - 1];
	char shown[LONGEST_LINE];
	size_t size = 0;

	for (size_t at = 0; at < line.size && size + 1 < sizeof(shown); at++) {
		if (line.data[at] == '\t')
			shown[size++] = ' ';
		shown[size++] = line.data[at] == '\t' ? ' ' : line.data[at];
	}
	fprintf(out, "%s[%" PRIu32 ",", is_first ? "" : ",", number);
	json_write_string(out, (struct span){ shown, size });
	fputc(']', out);
}

/* `frames` are one function's, by line. Nothing above its first line belongs to it. */
static void write_listing(FILE *out, const struct source_file *file, uint32_t name,
			  const struct frame *const *frames, size_t count)
{
	const uint32_t top = MAX(MIN(frames[0]->function->line, frames[0]->line), 1);
	uint64_t next = top;

	fprintf(out, "{\"frame\":%" PRIu32 ",\"changed\":%s,\"lines\":[", name,
		file->is_newer ? "true" : "false");
	for (size_t at = 0, written = 0; at < count; at++) {
		const uint64_t line = frames[at]->line;

		next = MAX(next, line - MIN(line, CONTEXT_LINES));
		for (; next <= MIN(line + CONTEXT_LINES, file->lines.count); next++)
			write_line(out, file, (uint32_t)next, !written++);
	}
	fputs("]}", out);
}

static int compare_frames(const void *left, const void *right)
{
	const struct frame *a = *(const struct frame *const *)left;
	const struct frame *b = *(const struct frame *const *)right;
	int order = strcmp(a->file.data, b->file.data);

	if (!order)
		order = COMPARE(a->function->id, b->function->id);
	return order ? order : COMPARE(a->line, b->line);
}

bool listings_write(FILE *out, struct listings *listings, const struct recording *recording,
		    const struct order *order)
{
	const struct profile *profile = &recording->profile;
	CLEANUP(source_file_deinit) struct source_file file = { 0 };
	AUTO_FREE VEC(const struct frame *) frames = { 0 };
	bool is_read = false;
	struct error err;

	/* The runtime's own scripts are inside it, and have no file. */
	for (size_t id = 0; id < profile->frames.count; id++) {
		const struct frame *frame = profile->frames.items[id];

		if (recording->sites[id] != NO_SITE && is_script_name(frame->file) &&
		    !vec_push(&frames, frame))
			return false;
	}
	vec_sort(&frames, compare_frames);
	for (size_t first = 0, end = 0, written = 0; first < frames.count; first = end) {
		const struct frame *frame = frames.items[first];

		while (end < frames.count && frames.items[end]->function == frame->function)
			end++;
		if (!first || !span_equal(frame->file, frames.items[first - 1]->file)) {
			text_truncate(&file.text, 0);
			file.lines.count = 0;
			is_read = read_file(&file, listings->root, frame->file.data, profile, &err);
			if (!is_read && !listings->missing++)
				listings->first_missing = err;
		}
		if (!is_read)
			continue;
		fputs(written++ ? ",\n" : "\n", out);
		write_listing(out, &file, order->name_ranks[recording->names[frame->function->id]],
			      frames.items + first, end - first);
	}
	return true;
}
