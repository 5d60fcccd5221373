#include "lib/bundle/bundle.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/bundle/tree.h"

#include <fcntl.h>
#include <inttypes.h>

/* perf takes any path that starts like this for a perf map. */
#define MAP_PREFIX "/tmp/perf-"
#define FOLDER_FLAGS (O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)

static struct span without_raw_suffix(const char *recording)
{
	struct span name = span_of(recording);

	while (name.size > 1 && span_ends(name, "/"))
		name.size--;
	if (span_ends(name, BUNDLE_RAW_SUFFIX) && !span_ends(name, "/" BUNDLE_RAW_SUFFIX) &&
	    !span_is(name, BUNDLE_RAW_SUFFIX))
		name.size -= strlen(BUNDLE_RAW_SUFFIX);
	return name;
}

static bool name_folder(struct bundle *bundle, const char *recording, struct error *err)
{
	CLEANUP(text_deinit) struct text path = { 0 };
	AUTO_FREE char *here = *recording == '/' ? strdup("") : getcwd(NULL, 0);
	struct span rest;
	bool is_like_map;

	*bundle = (struct bundle){ .fd = -1, .user = geteuid(), .group = getegid(), .mode = 0600 };
	if (!here)
		return error_errno(err, "cannot name the folder of %s", recording);
	text_printf(&path, "%s%s%.*s" BUNDLE_SUFFIX, here, strlen(here) > 1 ? "/" : "",
		    SPAN_ARGS(without_raw_suffix(recording)));
	rest = text_span(&path);
	is_like_map = span_skip(&rest, MAP_PREFIX);
	if (!path.failed &&
	    asprintf(&bundle->path, "%s%s", is_like_map ? "/tmp/./perf-" : "", rest.data) >= 0)
		return true;
	bundle->path = NULL;
	return error_nomem(err);
}

bool bundle_open(struct bundle *bundle, const char *recording, struct error *err)
{
	if (!name_folder(bundle, recording, err))
		return false;
	bundle->fd = open(bundle->path, O_PATH | O_DIRECTORY | O_CLOEXEC);
	return true;
}

/* Whoever may read the files may also enter the folders. */
static mode_t folder_mode(const struct bundle *bundle)
{
	return bundle->mode | (bundle->mode & 0444) >> 2;
}

/* What root writes for a user is that user's. Anyone else keeps it, and then keeps it private. */
static void follow_recording(const struct bundle *bundle, int fd, mode_t mode)
{
	bool has_group = fchown(fd, bundle->user, bundle->group) == 0 ||
			 fchown(fd, (uid_t)-1, bundle->group) == 0;

	fchmod(fd, has_group ? mode : mode & ~(mode_t)S_IRWXG);
}

static int make_folder(const struct bundle *bundle, int parent, const char *name)
{
	bool is_new = mkdirat(parent, name, 0700) == 0;
	int fd = is_new || errno == EEXIST ? openat(parent, name, FOLDER_FLAGS) : -1;
	AUTO_CLOSE int opened = -1;
	struct stat folder;

	/* Someone may have put another folder there since. */
	if (is_new && fd >= 0 && fstat(fd, &folder) == 0 && folder.st_uid == geteuid() &&
	    (opened = openat(fd, ".", O_RDONLY | O_CLOEXEC)) >= 0)
		follow_recording(bundle, opened, folder_mode(bundle));
	return fd;
}

/* The link is read from the descriptor that was checked, so it cannot be swapped in between. */
static int follow_own_link(const char *path)
{
	AUTO_CLOSE int link = open(path, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	CLEANUP(text_deinit) struct text target = { 0 };
	char text[PATH_MAX];
	struct stat file;
	ssize_t size;

	if (link < 0 || fstat(link, &file) != 0)
		return -1;
	errno = S_ISLNK(file.st_mode) ? ELOOP : ENOTDIR;
	if (!S_ISLNK(file.st_mode) || (file.st_uid != 0 && file.st_uid != geteuid()) ||
	    (size = readlinkat(link, "", text, sizeof(text))) <= 0)
		return -1;
	if (text[0] != '/')
		text_add(&target, span_between(path, strrchr(path, '/') + 1));
	text_add(&target, (struct span){ text, (size_t)size });
	while (target.size > 1 && span_ends(text_span(&target), "/"))
		text_truncate(&target, target.size - 1);
	return open(text_string(&target), FOLDER_FLAGS);
}

bool bundle_create(struct bundle *bundle, const char *recording, int like, struct error *err)
{
	struct stat file;

	if (!name_folder(bundle, recording, err))
		return false;
	if (like >= 0 && fstat(like, &file) == 0 && S_ISREG(file.st_mode)) {
		bundle->user = file.st_uid;
		bundle->group = file.st_gid;
		bundle->mode = (file.st_mode & 0666) | 0600;
	}
	bundle->fd = make_folder(bundle, AT_FDCWD, bundle->path);
	if (bundle->fd < 0 && errno == ENOTDIR)
		bundle->fd = follow_own_link(bundle->path);
	if (bundle->fd < 0 && errno != ELOOP)
		return error_errno(err, "cannot write in %s", bundle->path);
	if (bundle->fd >= 0 && fstat(bundle->fd, &file) == 0 &&
	    (file.st_uid == geteuid() || file.st_uid == bundle->user))
		return true;
	error_code(err, EPERM, "%s: will not write %s", bundle->path,
		   bundle->fd < 0 ? "through another user's symbolic link"
				  : "in another user's folder");
	close_pointee(&bundle->fd);
	return error_hint(err, "name an output in a folder of your own with -o");
}

void bundle_close(struct bundle *bundle)
{
	if (bundle->path)
		close_pointee(&bundle->fd);
	free(bundle->path);
	bundle->path = NULL;
}

char *bundle_path(const struct bundle *bundle, struct bundle_part part)
{
	char *path;

	return asprintf(&path, "%s/%s", bundle->path, part.path) < 0 ? NULL : path;
}

/* Opens the folder that holds the part. A link of bundle_forward_symbols() gives way to a writer.
 */
static int open_folder_of(const struct bundle *bundle, struct bundle_part part, bool make)
{
	int folder;

	errno = ENOENT;
	if (bundle->fd < 0 || !part.path[0])
		return -1;
	folder = openat(bundle->fd, ".", FOLDER_FLAGS);
	for (char *rest = part.path; folder >= 0 && strchr(rest, '/');) {
		const char *name = strsep(&rest, "/");
		AUTO_CLOSE int parent = folder;

		errno = EINVAL;
		if (strcmp(name, "..") == 0)
			return -1;
		if (make && bundle_is_build_id(name))
			unlinkat(parent, name, 0);
		name = *name ? name : ".";
		folder = make ? make_folder(bundle, parent, name)
			      : openat(parent, name, FOLDER_FLAGS);
	}
	return folder;
}

int bundle_make_folder_for(const struct bundle *bundle, struct bundle_part part)
{
	return open_folder_of(bundle, part, true);
}

static int find_part(const struct bundle *bundle, struct bundle_part part)
{
	AUTO_CLOSE int folder = open_folder_of(bundle, part, false);
	const char *name = basename(part.path);

	return folder < 0 ? -1
			  : openat(folder, *name ? name : ".", O_PATH | O_NOFOLLOW | O_CLOEXEC);
}

bool bundle_has(const struct bundle *bundle, struct bundle_part part)
{
	AUTO_CLOSE int fd = find_part(bundle, part);

	return fd >= 0;
}

int bundle_read(const struct bundle *bundle, struct bundle_part part, struct error *err)
{
	AUTO_CLOSE int found = find_part(bundle, part);
	struct stat file;
	int fd = -1;

	if (found >= 0 && fstat(found, &file) == 0) {
		if (!S_ISREG(file.st_mode)) {
			error_code(err, EINVAL, "%s/%s: not a regular file", bundle->path,
				   part.path);
			return -1;
		}
		fd = file_reopen(found, O_RDONLY);
	}
	if (fd < 0)
		error_errno(err, "%s/%s", bundle->path, part.path);
	return fd;
}

DIR *bundle_list(const struct bundle *bundle, struct bundle_part part)
{
	AUTO_CLOSE int found = find_part(bundle, part);

	return found < 0 ? NULL : file_list_folder(found, ".");
}

static bool cannot_write(const struct bundle_file *file, struct error *err)
{
	return error_errno(err, "cannot write %s/%s", file->bundle->path, file->part.path);
}

bool bundle_file_open(struct bundle_file *file, const struct bundle *bundle,
		      struct bundle_part part, struct error *err)
{
	*file = (struct bundle_file){ .bundle = bundle, .part = part, .fd = -1 };
	snprintf(file->temporary, sizeof(file->temporary), ".new-%d-%" PRIx64, getpid(),
		 monotonic_ns());
	file->folder = open_folder_of(bundle, part, true);
	if (file->folder >= 0)
		file->fd = openat(file->folder, file->temporary,
				  O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	if (file->fd < 0)
		return cannot_write(file, err);
	follow_recording(bundle, file->fd, bundle->mode);
	return true;
}

bool bundle_file_commit(struct bundle_file *file, struct error *err)
{
	if (renameat(file->folder, file->temporary, file->folder, basename(file->part.path)) != 0)
		return cannot_write(file, err);
	file->temporary[0] = '\0';
	return true;
}

void bundle_file_deinit(struct bundle_file *file)
{
	if (!file->bundle)
		return;
	if (file->fd >= 0 && file->temporary[0])
		unlinkat(file->folder, file->temporary, 0);
	close_pointee(&file->fd);
	close_pointee(&file->folder);
	file->bundle = NULL;
}

bool bundle_save(const struct bundle *bundle, struct bundle_part part, struct span content,
		 struct error *err)
{
	CLEANUP(bundle_file_deinit) struct bundle_file file = { 0 };

	return bundle_file_open(&file, bundle, part, err) &&
	       (file_write_all(file.fd, content.data, content.size) || cannot_write(&file, err)) &&
	       bundle_file_commit(&file, err);
}

bool bundle_link(const struct bundle *bundle, struct bundle_part from, struct bundle_part to)
{
	AUTO_CLOSE int source = open_folder_of(bundle, from, false);
	AUTO_CLOSE int destination = open_folder_of(bundle, to, true);

	return source >= 0 && destination >= 0 &&
	       (linkat(source, basename(from.path), destination, basename(to.path), 0) == 0 ||
		errno == EEXIST);
}

void bundle_remove(const struct bundle *bundle, struct bundle_part part)
{
	part.path[strcspn(part.path, "/")] = '\0';
	tree_remove(bundle->fd, part.path);
}

static bool is_top_of(const char *name, struct bundle_part part)
{
	return span_is((struct span){ part.path, strcspn(part.path, "/") }, name);
}

void bundle_remove_sources(const struct bundle *bundle)
{
	AUTO_CLOSEDIR DIR *folder = file_list_folder(bundle->fd, ".");

	for (const struct dirent *entry; folder && (entry = readdir(folder));)
		if (entry->d_name[0] != '.' && !bundle_is_build_id(entry->d_name) &&
		    !is_top_of(entry->d_name, bundle_binaries()) &&
		    !is_top_of(entry->d_name, bundle_window_mark()))
			tree_remove(bundle->fd, entry->d_name);
}

void bundle_prune_symbols(const struct bundle *bundle, const char *const *keep, size_t count)
{
	AUTO_CLOSEDIR DIR *folder = file_list_folder(bundle->fd, ".");

	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		bool is_kept = !bundle_is_build_id(entry->d_name);

		for (size_t i = 0; i < count; i++)
			is_kept |= strcmp(entry->d_name, keep[i]) == 0;
		if (!is_kept)
			tree_remove(bundle->fd, entry->d_name);
	}
}

void bundle_forward_symbols(const struct bundle *bundle, const struct bundle *moved)
{
	AUTO_CLOSEDIR DIR *folder = file_list_folder(moved->fd, ".");
	char target[PATH_MAX];

	for (const struct dirent *entry; folder && (entry = readdir(folder));) {
		if (!bundle_is_build_id(entry->d_name))
			continue;
		/* Only a link can be unlinked, and it led to a recording that is gone now. */
		if (unlinkat(moved->fd, entry->d_name, 0) == 0)
			continue;
		snprintf(target, sizeof(target), "../%s/%s", basename(moved->path), entry->d_name);
		(void)!symlinkat(target, bundle->fd, entry->d_name);
	}
}
