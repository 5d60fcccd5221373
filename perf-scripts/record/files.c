#include "perf-scripts/record/files.h"

#include "lib/base/text.h"

#include <fcntl.h>
#include <fts.h>
#include <libgen.h>
#include <sys/stat.h>
#include <sys/statvfs.h>

/* perf stamps a piece YYYYMMDDhhmmss and hundredths. A FILE.raw.1 is the user's own. */
#define PIECE_TIME_DIGITS 16

bool files_name(struct files *files, const char *name, const char *suffix, struct error *err)
{
	/* perf would take a leading dash for an option. */
	const char *here = name[0] == '-' ? "./" : "";

	if (snprintf(files->resolved, PATH_MAX, "%s%s%s", here, name, suffix) >= PATH_MAX ||
	    snprintf(files->raw, PATH_MAX, "%s.raw", files->resolved) >= PATH_MAX ||
	    snprintf(files->folder, PATH_MAX, "%s.perfmap", files->resolved) >= PATH_MAX)
		return error_set(err, "%s: the name is too long", name);
	return true;
}

char *files_part(const struct files *files, const char *part)
{
	char *path;

	return asprintf(&path, "%s/%s", files->folder, part) < 0 ? NULL : path;
}

int files_open_folder_of(const struct files *files, const char *part)
{
	const int flags = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC;
	AUTO_FREE char *copy = strdup(part);
	int folder = copy ? open(files->folder, flags) : -1;

	for (char *rest = copy; folder >= 0 && strchr(rest, '/');) {
		const char *name = strsep(&rest, "/");
		AUTO_CLOSE int parent = folder;

		folder = mkdirat(parent, name, 0700) == 0 || errno == EEXIST
				 ? openat(parent, name, flags)
				 : -1;
	}
	return folder;
}

uint64_t files_free_space(const struct files *files)
{
	AUTO_FREE char *copy = strdup(files->folder);
	struct statvfs disk;

	/* Some file systems, such as ramfs, have no size to give. */
	if (!copy || statvfs(dirname(copy), &disk) != 0 || !disk.f_blocks)
		return INT64_MAX;
	return (uint64_t)disk.f_bavail * disk.f_frsize;
}

static FTS *walk(const char *path)
{
	char *const roots[] = { (char *)path, NULL };

	return fts_open(roots, FTS_PHYSICAL | FTS_XDEV, NULL);
}

void remove_tree(const char *path)
{
	FTS *tree = walk(path);

	for (const FTSENT *entry; tree && (entry = fts_read(tree));)
		if (entry->fts_info != FTS_D)
			remove(entry->fts_accpath);
	if (tree)
		fts_close(tree);
}

static bool give_tree(const char *path, uid_t user, gid_t group)
{
	FTS *tree = walk(path);
	bool ok = tree != NULL;

	for (const FTSENT *entry; tree && (entry = fts_read(tree));)
		if (entry->fts_info == FTS_D || entry->fts_info == FTS_F)
			ok &= lchown(entry->fts_accpath, user, group) == 0;
	return tree && fts_close(tree) == 0 && ok;
}

/* Leaves in `time` the part of the name after "FILE.raw". */
static bool next_piece(DIR *folder, const struct files *files, char time[NAME_MAX + 1])
{
	const char *slash = strrchr(files->raw, '/');

	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		struct span name = span_of(entry->d_name), digits;
		uint64_t number;

		if (!span_skip(&name, slash ? slash + 1 : files->raw))
			continue;
		digits = name;
		if (span_skip(&digits, ".") && digits.size == PIECE_TIME_DIGITS &&
		    span_to_u64(digits, &number))
			return snprintf(time, NAME_MAX + 1, "%s", name.data) > 0;
	}
	return false;
}

static DIR *open_parent(const struct files *files)
{
	AUTO_FREE char *copy = strdup(files->raw);

	return copy ? opendir(dirname(copy)) : NULL;
}

bool files_take_piece(const struct files *files, struct files *piece)
{
	CLEANUP(text_deinit) struct text written = { 0 };
	AUTO_CLOSEDIR DIR *parent = open_parent(files);
	const char *slash = strrchr(files->folder, '/');
	char time[NAME_MAX + 1];
	struct error err;

	if (!next_piece(parent, files, time) || !files_name(piece, files->resolved, time, &err))
		return false;
	text_printf(&written, "%s%s", files->raw, time);
	return rename(text_string(&written), piece->raw) == 0 &&
	       symlink(slash ? slash + 1 : files->folder, piece->folder) == 0;
}

bool files_give(const struct files *files, uid_t user, gid_t group)
{
	CLEANUP(text_deinit) struct text piece = { 0 };
	AUTO_CLOSEDIR DIR *parent = open_parent(files);
	bool ok = give_tree(files->raw, user, group) && give_tree(files->folder, user, group);
	char time[NAME_MAX + 1];

	while (ok && next_piece(parent, files, time)) {
		piece.size = 0;
		text_printf(&piece, "%s%s", files->raw, time);
		ok = give_tree(text_string(&piece), user, group);
	}
	return ok;
}
