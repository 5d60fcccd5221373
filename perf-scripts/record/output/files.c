#include "perf-scripts/record/output/files.h"

#include "lib/base/file.h"
#include "lib/bundle/tree.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/statvfs.h>

bool file_names_init(struct file_names *names, const char *name, const char *suffix,
		     struct error *err)
{
	/* perf would take a leading dash for an option. */
	const char *here = name[0] == '-' ? "./" : "";

	if (snprintf(names->resolved, PATH_MAX, "%s%s%s", here, name, suffix) >= PATH_MAX ||
	    snprintf(names->raw, PATH_MAX, "%s" BUNDLE_RAW_SUFFIX, names->resolved) >= PATH_MAX ||
	    snprintf(names->folder, PATH_MAX, "%s" BUNDLE_SUFFIX, names->resolved) >= PATH_MAX ||
	    strlen(basename(names->folder)) > NAME_MAX)
		return error_set(err, "%s: the name is too long", name);
	return true;
}

static struct span folder_of(const char *path)
{
	return span_between(path, basename(path));
}

static bool name_staging(struct files *files, const char *name, struct error *err)
{
	CLEANUP(text_deinit) struct text path = { 0 };

	*files = (struct files){ .parent = -1, .scratch = -1, .lock = -1 };
	text_printf(&path, "%.*s.", SPAN_ARGS(folder_of(name)));
	files->parent = open(text_string(&path), O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (files->parent < 0 || !*basename(name)) {
		errno = files->parent < 0 ? errno : EISDIR;
		return error_errno(err, "cannot write %s", name);
	}
	text_printf(&path, "%s.new", basename(name));
	return file_names_init(&files->staged, text_string(&path), "", err) &&
	       file_names_init(&files->names, name, "", err);
}

int files_lock(int parent, const char *name)
{
	AUTO_CLOSE int fd = openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	if (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
		return -1;
	return take_fd(&fd);
}

/* Removes what a run that was killed has left. */
static bool clear_staging(const struct files *files, struct error *err)
{
	const char *name = basename(files->staged.folder);
	AUTO_CLOSE int lock = files_lock(files->parent, name);

	if (lock < 0 && errno == EWOULDBLOCK)
		return error_set(err, "%s: another perfmap-record is writing it",
				 files->names.resolved);
	if (lock >= 0)
		tree_remove(files->parent, name);
	return true;
}

static bool open_scratch(struct files *files, struct error *err)
{
	files->scratch = bundle_make_folder_for(&files->bundle, bundle_scratch(""));
	return files->scratch >= 0 || error_errno(err, "cannot write %s", files->names.resolved);
}

bool files_stage(struct files *files, const char *name, struct error *err)
{
	if (!name_staging(files, name, err) || !clear_staging(files, err))
		return error_hint(err, "record elsewhere with -o");
	if (!bundle_create(&files->bundle, files->staged.resolved, -1, err)) {
		errno = err->code;
		if (errno != EPERM)
			error_errno(err, "cannot write %s", files->names.resolved);
		return error_hint(err, "record elsewhere with -o");
	}
	files->lock = files_lock(files->bundle.fd, ".");
	if (files->lock < 0)
		return error_errno(err, "cannot lock %s", files->staged.folder);
	if (open_scratch(files, err))
		return true;
	files_discard(files);
	return false;
}

bool files_join(struct files *files, const char *name, uid_t user, gid_t group, struct error *err)
{
	struct stat folder;

	if (!name_staging(files, name, err) ||
	    !bundle_open(&files->bundle, files->staged.resolved, err))
		return false;
	if (fstat(files->bundle.fd, &folder) != 0 || folder.st_uid != user)
		return error_set(err, "%s: it is not user %u's", files->staged.folder, user);
	files->bundle.user = user;
	files->bundle.group = group;
	return open_scratch(files, err);
}

bool files_publish(const struct files *files, bool with_raw, struct error *err)
{
	if (renameat(files->parent, basename(files->staged.folder), files->parent,
		     basename(files->names.folder)) != 0)
		return error_errno(err, "cannot write %s", files->names.folder);
	return !with_raw ||
	       renameat(files->scratch, FILES_RAW_NAME, files->parent,
			basename(files->names.raw)) == 0 ||
	       error_errno(err, "cannot write %s", files->names.raw);
}

void files_discard(const struct files *files)
{
	tree_remove(files->parent, basename(files->staged.folder));
}

void files_close(struct files *files)
{
	if (!files->staged.resolved[0] && files->parent <= 0)
		return;
	bundle_close(&files->bundle);
	close_pointee(&files->parent);
	close_pointee(&files->scratch);
	close_pointee(&files->lock);
}

uint64_t files_free_space(int parent)
{
	struct statvfs disk;

	/* Some file systems, such as ramfs, have no size to give. */
	if (fstatvfs(parent, &disk) != 0 || !disk.f_blocks)
		return INT64_MAX;
	return (uint64_t)disk.f_bavail * disk.f_frsize;
}

uint64_t files_size(int parent, const struct file_names *names)
{
	return tree_size(parent, basename(names->resolved)) +
	       tree_size(parent, basename(names->raw)) + tree_size(parent, basename(names->folder));
}

/* The folder goes last, because it is what marks a window as ours. */
void files_remove(int parent, const struct file_names *names)
{
	unlinkat(parent, basename(names->resolved), 0);
	tree_remove(parent, basename(names->raw));
	tree_remove(parent, basename(names->folder));
}

/* perf adds a dot and the time to the name of each piece. The pieces share one folder. */
bool files_take_piece(const struct files *files, struct file_names *piece)
{
	AUTO_CLOSEDIR DIR *scratch = file_list_folder(files->scratch, ".");
	struct error ignored;

	for (const struct dirent *entry; scratch && (entry = readdir(scratch));) {
		struct span time = span_of(entry->d_name);

		if (span_skip(&time, FILES_RAW_NAME) && span_starts(time, "."))
			return file_names_init(piece, files->names.resolved, time.data, &ignored) &&
			       renameat(files->scratch, entry->d_name, files->parent,
					basename(piece->raw)) == 0 &&
			       symlinkat(basename(files->names.folder), files->parent,
					 basename(piece->folder)) == 0;
	}
	return false;
}
