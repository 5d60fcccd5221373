#include "perf-scripts/record/rotation.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

/* The generated symbol files stay where they are: the earlier recording refers to them there. */
static const char *const kept_parts[] = { KEPT_JOURNALS, KEPT_MAPS, KEPT_BINARIES,
					  KEPT_LUA_STACKS };

static bool exists(const char *path)
{
	struct stat file;

	return lstat(path, &file) == 0;
}

/* Never replaces anything, so that a move that failed half way can be run backwards. */
static bool move(const char *from, const char *to)
{
	if (!exists(from))
		return true;
	errno = EEXIST;
	return !exists(to) && rename(from, to) == 0;
}

static bool move_recording(const struct files *from, const struct files *to)
{
	bool ok = move(from->resolved, to->resolved) && move(from->raw, to->raw) &&
		  (mkdir(to->folder, 0777) == 0 || errno == EEXIST);
	int cause;

	for (size_t i = 0; ok && i < ARRAY_SIZE(kept_parts); i++) {
		AUTO_FREE char *source = files_part(from, kept_parts[i]);
		AUTO_FREE char *destination = files_part(to, kept_parts[i]);

		ok = source && destination && move(source, destination);
	}
	cause = errno;
	rmdir(from->folder);
	rmdir(to->folder);
	errno = cause;
	return ok;
}

static void remove_recording(const struct files *files)
{
	unlink(files->resolved);
	remove_tree(files->raw);
	for (size_t i = 0; i < ARRAY_SIZE(kept_parts); i++) {
		AUTO_FREE char *part = files_part(files, kept_parts[i]);

		if (part)
			remove_tree(part);
	}
	rmdir(files->folder);
}

/* perf record --threads writes a folder, with "data" in it. */
static bool is_raw_folder(const char *path)
{
	AUTO_CLOSE int folder = open(path, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);

	return faccessat(folder, "data", F_OK, 0) == 0;
}

/* Returns a path that is not ours to move or remove. In a shared folder it may even be a trap. */
static const char *find_obstacle(const struct files *files)
{
	struct stat file;

	if (lstat(files->resolved, &file) == 0 && !S_ISREG(file.st_mode))
		return files->resolved;
	if (lstat(files->raw, &file) == 0 && !S_ISREG(file.st_mode) && !is_raw_folder(files->raw))
		return files->raw;
	if (lstat(files->folder, &file) == 0 &&
	    (!S_ISDIR(file.st_mode) || file.st_uid != geteuid()))
		return files->folder;
	return NULL;
}

/* The lock lasts as long as the descriptor, which is left open. */
static bool lock_folder(const struct files *files, int *lock)
{
	close_pointee(lock);
	*lock = open(files->folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	return *lock < 0 || flock(*lock, LOCK_EX | LOCK_NB) == 0 || errno != EWOULDBLOCK;
}

static bool check_way(struct rotation *rotation, struct error *err)
{
	const char *obstacle = find_obstacle(&rotation->now);

	if (!obstacle)
		obstacle = find_obstacle(&rotation->old);
	if (obstacle)
		error_set(err, "%s: it is in the way: a link, a folder, a device or another user's",
			  obstacle);
	else if (!lock_folder(&rotation->now, &rotation->lock))
		error_set(err, "%s: another perfmap-record is writing it", rotation->now.resolved);
	else
		return true;
	return error_hint(err, "record elsewhere with -o");
}

/* On failure, whatever had moved is moved back. */
static bool step_aside(const struct rotation *rotation, struct error *err)
{
	bool made_room = move_recording(&rotation->old, &rotation->oldest);

	if (made_room && move_recording(&rotation->now, &rotation->old))
		return true;
	error_errno(err, "cannot move the earlier %s to %s", rotation->now.resolved,
		    rotation->old.resolved);
	if (made_room)
		move_recording(&rotation->old, &rotation->now);
	move_recording(&rotation->oldest, &rotation->old);
	return error_hint(err, "record elsewhere with -o");
}

bool rotation_begin(struct rotation *rotation, const struct files *files, struct error *err)
{
	char suffix[32];

	rotation->now = *files;
	rotation->lock = -1;
	rotation->had_earlier = exists(files->resolved) || exists(files->raw);
	snprintf(suffix, sizeof(suffix), ".old-%d", getpid());
	if (!files_name(&rotation->old, files->resolved, ".old", err) ||
	    !files_name(&rotation->oldest, files->resolved, suffix, err) ||
	    !check_way(rotation, err) || (rotation->had_earlier && !step_aside(rotation, err)))
		return false;
	remove_recording(files);
	if ((mkdir(files->folder, 0777) == 0 || errno == EEXIST) &&
	    lock_folder(files, &rotation->lock))
		return true;
	error_errno(err, "cannot write %s", files->resolved);
	return error_hint(err, "record elsewhere with -o");
}

void rotation_commit(const struct rotation *rotation)
{
	if (rotation->had_earlier)
		remove_recording(&rotation->oldest);
}

void rotation_undo(const struct rotation *rotation)
{
	remove_recording(&rotation->now);
	if (rotation->had_earlier && move_recording(&rotation->old, &rotation->now))
		move_recording(&rotation->oldest, &rotation->old);
}
