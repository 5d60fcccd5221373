#include "perf-scripts/record/windows/folder.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/bundle/tree.h"

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/file.h>

/* ISO 8601 in UTC, without the colons that scp and tar would take for a host's name. */
#define TIME_FORMAT "%Y%m%dT%H%M%S"
#define NAME_PATTERN "????????T??????.???Z.data"
#define STAGED_NAME "window"
#define STORE_NAME ".binaries"
/* A recorder holds the lock for a moment after the run that started it was killed. */
#define LOCK_PATIENCE (3 * NS_PER_SECOND)

static bool has_limit(const struct window_folder *folder)
{
	return folder->limits->keep || folder->limits->keep_size;
}

static bool name_window(const struct window_folder *folder, const char *name,
			struct file_names *names, struct error *err)
{
	char rest[NAME_MAX + 2];

	snprintf(rest, sizeof(rest), "%s%s", span_ends(span_of(folder->path), "/") ? "" : "/",
		 name);
	return file_names_init(names, folder->path, rest, err);
}

static void remember(struct window_folder *folder, const struct file_names *names)
{
	struct kept_window window = { .size = files_size(folder->fd, names) };

	snprintf(window.name, sizeof(window.name), "%.31s", basename(names->resolved));
	if (has_limit(folder))
		(void)vec_push(&folder->kept, window);
}

static bool has_entry(const struct window_folder *folder, const char *path)
{
	return faccessat(folder->fd, basename(path), F_OK, AT_SYMLINK_NOFOLLOW) == 0;
}

static bool is_ours(const struct file_names *names)
{
	CLEANUP(bundle_close) struct bundle bundle = { 0 };
	struct error ignored;
	struct stat folder;

	return lstat(names->folder, &folder) == 0 && S_ISDIR(folder.st_mode) &&
	       folder.st_uid == geteuid() && bundle_open(&bundle, names->resolved, &ignored) &&
	       bundle_has(&bundle, bundle_window_mark());
}

/* In milliseconds. */
static uint64_t time_of(const char *name)
{
	struct tm utc = { 0 };
	const char *fraction = strptime(name, TIME_FORMAT ".", &utc);

	return fraction ? (uint64_t)timegm(&utc) * 1000 + strtoull(fraction, NULL, 10) : 0;
}

/*
 * A window whose raw file is still there was resolved just before a kill, or not at all. One that
 * has neither file has been compressed or renamed by the user, and still needs its folder.
 */
static void adopt(struct window_folder *folder, const char *entry)
{
	CLEANUP(bundle_close) struct bundle bundle = { 0 };
	char name[sizeof(NAME_PATTERN)];
	struct file_names names;
	struct error ignored;

	snprintf(name, sizeof(name), "%.*s", (int)strlen(NAME_PATTERN), entry);
	if (!name_window(folder, name, &names, &ignored) || !is_ours(&names))
		return;
	if (!has_entry(folder, names.resolved) && has_entry(folder, names.raw)) {
		files_remove(folder->fd, &names);
		return;
	}
	if (unlinkat(folder->fd, basename(names.raw), 0) == 0 &&
	    bundle_create(&bundle, names.resolved, -1, &ignored))
		bundle_remove_sources(&bundle);
	folder->last_time = MAX(folder->last_time, time_of(name));
	remember(folder, &names);
}

static int compare_names(const void *a, const void *b)
{
	return strcmp(((const struct kept_window *)a)->name, ((const struct kept_window *)b)->name);
}

static bool lock(int fd)
{
	uint64_t deadline = monotonic_ns() + LOCK_PATIENCE;

	while (flock(fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
		if (monotonic_ns() > deadline)
			return false;
		sleep_ns(20 * NS_PER_MS);
	}
	return true;
}

static bool open_folder(struct window_folder *folder, struct error *err)
{
	struct stat entry;

	if (lstat(folder->path, &entry) == 0 && S_ISLNK(entry.st_mode) && entry.st_uid != 0 &&
	    entry.st_uid != geteuid())
		return error_set(err, "%s: will not write through another user's symbolic link",
				 folder->path);
	if (file_make_folders(folder->path, 0777))
		folder->fd = open(folder->path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (folder->fd < 0)
		return error_errno(err, "cannot write in %s", folder->path);
	if (!lock(folder->fd))
		return error_set(err, "%s: another perfmap-record is writing there", folder->path);
	mkdirat(folder->fd, STORE_NAME, 0700);
	folder->store =
		openat(folder->fd, STORE_NAME, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	if (folder->store < 0 || fstat(folder->store, &entry) != 0)
		return error_errno(err, "cannot write in %s", folder->path);
	return entry.st_uid == geteuid() ||
	       error_set(err, "%s/" STORE_NAME ": it is another user's", folder->path);
}

bool window_folder_open(struct window_folder *folder, const char *path,
			const struct window_choices *limits, struct error *err)
{
	AUTO_CLOSEDIR DIR *entries = NULL;

	*folder = (struct window_folder){ .path = path, .limits = limits, .fd = -1, .store = -1 };
	if (!open_folder(folder, err)) {
		close_pointee(&folder->fd);
		return error_hint(err, "name another folder with -o");
	}
	entries = file_list_folder(folder->fd, ".");
	for (const struct dirent *entry; entries && (entry = readdir(entries));)
		if (fnmatch(NAME_PATTERN BUNDLE_SUFFIX, entry->d_name, 0) == 0)
			adopt(folder, entry->d_name);
	vec_sort(&folder->kept, compare_names);
	return true;
}

void window_folder_close(struct window_folder *folder)
{
	if (!folder->path)
		return;
	unlinkat(folder->fd, STORE_NAME, AT_REMOVEDIR);
	close_pointee(&folder->fd);
	close_pointee(&folder->store);
	vec_deinit(&folder->kept);
}

/* After an incident, people move the folder away to keep it. */
static bool follow_path(struct window_folder *folder, struct error *err)
{
	struct stat held, named;

	if (fstat(folder->fd, &held) == 0 && stat(folder->path, &named) == 0 &&
	    file_is_same(&held, &named))
		return true;
	window_folder_close(folder);
	return window_folder_open(folder, folder->path, folder->limits, err);
}

bool window_folder_stage(struct window_folder *folder, struct files *files, struct error *err)
{
	struct file_names names;

	if (!follow_path(folder, err) || !name_window(folder, STAGED_NAME, &names, err) ||
	    !files_stage(files, names.resolved, err))
		return false;
	if (bundle_save(&files->bundle, bundle_window_mark(), span_of(""), err))
		return true;
	files_discard(files);
	return false;
}

/* Names keep their order even if the clock is set back, during a run or between two. */
bool window_folder_publish(struct window_folder *folder, struct files *files, struct error *err)
{
	char date[24], name[48];
	struct timespec now;
	struct tm utc;

	clock_gettime(CLOCK_REALTIME, &now);
	folder->last_time = MAX(timespec_ns(now) / NS_PER_MS, folder->last_time + 1);
	now.tv_sec = (time_t)(folder->last_time / 1000);
	strftime(date, sizeof(date), TIME_FORMAT, gmtime_r(&now.tv_sec, &utc));
	snprintf(name, sizeof(name), "%s.%03uZ.data", date,
		 (unsigned int)(folder->last_time % 1000));
	return name_window(folder, name, &files->names, err) && files_publish(files, true, err);
}

/* Removes the binaries that no window has any more, and returns the store's share of the rest. */
static uint64_t prune_store(const struct window_folder *folder)
{
	AUTO_CLOSEDIR DIR *store = file_list_folder(folder->store, ".");
	struct stat file;

	for (const struct dirent *entry; store && (entry = readdir(store));)
		if (fstatat(folder->store, entry->d_name, &file, AT_SYMLINK_NOFOLLOW) == 0 &&
		    file.st_nlink == 1)
			unlinkat(folder->store, entry->d_name, 0);
	return tree_size(folder->store, ".");
}

void window_folder_prune(struct window_folder *folder)
{
	const struct window_choices *limits = folder->limits;
	uint64_t size = prune_store(folder);
	size_t gone = 0;

	vec_for_each(window, &folder->kept)
		size += window->size;
	for (; gone + 1 < folder->kept.count; gone++) {
		const struct kept_window *oldest = &folder->kept.items[gone];
		struct file_names names;
		struct error ignored;

		if ((!limits->keep || folder->kept.count - gone <= limits->keep) &&
		    (!limits->keep_size || size <= limits->keep_size))
			break;
		if (name_window(folder, oldest->name, &names, &ignored) && is_ours(&names))
			files_remove(folder->fd, &names);
		size -= oldest->size;
	}
	folder->kept.count -= gone;
	if (gone)
		memmove(folder->kept.items, folder->kept.items + gone,
			folder->kept.count * sizeof(*folder->kept.items));
}

void window_folder_keep(struct window_folder *folder, const struct files *files)
{
	bundle_remove_sources(&files->bundle);
	tree_remove(folder->fd, basename(files->names.raw));
	remember(folder, &files->names);
	window_folder_prune(folder);
}
