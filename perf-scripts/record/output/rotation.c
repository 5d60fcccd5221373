#include "perf-scripts/record/output/rotation.h"

#include "lib/base/file.h"

#include <fcntl.h>
#include <sys/stat.h>

#define OLD_SUFFIX ".old"

static bool find(int parent, const char *path, struct stat *file)
{
	return fstatat(parent, basename(path), file, AT_SYMLINK_NOFOLLOW) == 0;
}

/* perf record --threads writes a folder, with "data" in it. */
static bool is_raw_folder(int parent, const char *path)
{
	AUTO_CLOSE int folder =
		openat(parent, basename(path), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	return faccessat(folder, "data", F_OK, 0) == 0;
}

/* Returns a path that is not ours to move or remove. In a shared folder it may even be a trap. */
static const char *find_obstacle(int parent, const struct file_names *names)
{
	struct stat file;

	if (find(parent, names->resolved, &file) && !S_ISREG(file.st_mode))
		return names->resolved;
	if (find(parent, names->raw, &file) && !S_ISREG(file.st_mode) &&
	    !is_raw_folder(parent, names->raw))
		return names->raw;
	if (find(parent, names->folder, &file) &&
	    (!S_ISDIR(file.st_mode) || file.st_uid != geteuid()))
		return names->folder;
	return NULL;
}

static bool is_being_written(const struct files *files)
{
	AUTO_CLOSE int lock = files_lock(files->parent, basename(files->names.folder));

	return lock < 0 && errno == EWOULDBLOCK;
}

bool rotation_check(const struct files *files, struct error *err)
{
	const char *obstacle = find_obstacle(files->parent, &files->names);
	struct file_names old;

	if (!file_names_init(&old, files->names.resolved, OLD_SUFFIX, err))
		return false;
	if (!obstacle)
		obstacle = find_obstacle(files->parent, &old);
	if (obstacle)
		error_set(err, "%s: it is in the way: a link, a folder, a device or another user's",
			  obstacle);
	else if (is_being_written(files))
		error_set(err, "%s: another perfmap-record is writing it", files->names.resolved);
	else
		return true;
	return error_hint(err, "record elsewhere with -o");
}

static bool move(int parent, const char *from, const char *to)
{
	return renameat(parent, basename(from), parent, basename(to)) == 0 || errno == ENOENT;
}

static bool step_aside(const struct files *files, struct error *err)
{
	CLEANUP(bundle_close) struct bundle moved = { 0 };
	const struct file_names *now = &files->names;
	struct file_names old;

	if (!file_names_init(&old, now->resolved, OLD_SUFFIX, err))
		return false;
	files_remove(files->parent, &old);
	if (!move(files->parent, now->resolved, old.resolved) ||
	    !move(files->parent, now->raw, old.raw) ||
	    !move(files->parent, now->folder, old.folder))
		return error_errno(err, "cannot move the earlier %s to %s", now->resolved,
				   old.resolved);
	if (!bundle_open(&moved, old.resolved, err))
		return false;
	bundle_forward_symbols(&files->bundle, &moved);
	return true;
}

/* The pieces of an earlier --switch-output have links to the folder. One of them now gets it. */
static bool leave_to_pieces(const struct files *files, struct error *err)
{
	AUTO_CLOSEDIR DIR *entries = file_list_folder(files->parent, ".");
	const char *folder = basename(files->names.folder);
	char heir[NAME_MAX + 1] = "", target[NAME_MAX + 1];

	for (const struct dirent *entry; entries && (entry = readdir(entries));) {
		const char *name = entry->d_name;
		struct span time = span_of(name);
		ssize_t size;

		if (!span_skip(&time, basename(files->names.resolved)) || !span_starts(time, ".") ||
		    !span_ends(time, BUNDLE_SUFFIX) ||
		    (size = readlinkat(files->parent, name, target, sizeof(target))) < 0 ||
		    !span_is((struct span){ target, (size_t)size }, folder))
			continue;
		if (unlinkat(files->parent, name, 0) != 0 ||
		    (*heir ? symlinkat(heir, files->parent, name) != 0
			   : !move(files->parent, folder, name)))
			return error_errno(err, "cannot move the earlier %s to %s", folder, name);
		if (!*heir)
			snprintf(heir, sizeof(heir), "%s", name);
	}
	return true;
}

bool rotation_commit(const struct files *files, bool with_raw, struct error *err)
{
	struct stat file;
	bool has_recording;

	if (!rotation_check(files, err))
		return false;
	has_recording = find(files->parent, files->names.resolved, &file) ||
			find(files->parent, files->names.raw, &file);
	if (!(has_recording ? step_aside(files, err) : leave_to_pieces(files, err)))
		return error_hint(err, "record elsewhere with -o");
	if (!has_recording)
		files_remove(files->parent, &files->names);
	return files_publish(files, with_raw, err);
}
