#include "lib/map/place.h"

#include "lib/base/file.h"

#include <fcntl.h>

bool place_in_our_tmp(struct place *place, pid_t pid, const char *suffix, struct error *err)
{
	snprintf(place->name, sizeof(place->name), "perf-%d.%s", pid, suffix);
	snprintf(place->shown, sizeof(place->shown), "/tmp/%s", place->name);
	place->folder = open("/tmp", O_PATH | O_DIRECTORY | O_CLOEXEC);
	return place->folder >= 0 || error_errno(err, "/tmp");
}

bool place_of_map(struct place *place, const struct process *process, struct error *err)
{
	if (process_shares_namespace(process, "mnt"))
		return place_in_our_tmp(place, process->pid, "map", err);
	snprintf(place->name, sizeof(place->name), "perf-%d.map", process->inner_pid);
	snprintf(place->shown, sizeof(place->shown), "/proc/%d/root/tmp/%s", process->pid,
		 place->name);
	place->folder = process_open_path(process, "/tmp", O_PATH | O_DIRECTORY);
	return place->folder >= 0 || error_errno(err, "/proc/%d/root/tmp", process->pid);
}

void place_deinit(struct place *place)
{
	close_pointee(&place->folder);
}

static const char *reason_to_distrust(const struct stat *file, int flags, uid_t user)
{
	if (S_ISLNK(file->st_mode))
		return "it is a symbolic link";
	if (!S_ISREG(file->st_mode))
		return "it is not a regular file";
	if (file->st_uid != 0 && file->st_uid != geteuid() && file->st_uid != user)
		return "it belongs to another user";
	if ((flags & O_ACCMODE) != O_RDONLY && file->st_nlink > 1)
		return "it is a hard link to another file";
	return NULL;
}

int place_open(const struct place *place, int flags, uid_t user, struct error *err)
{
	AUTO_CLOSE int found = openat(place->folder, place->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	const char *reason;
	struct stat file;
	int fd;

	if (found < 0 || fstat(found, &file) != 0) {
		error_errno(err, "%s", place->shown);
		return -1;
	}
	reason = reason_to_distrust(&file, flags, user);
	if (reason) {
		error_code(err, EPERM, "will not use %s: %s", place->shown, reason);
		error_hint(err, "remove it: rm %s", place->shown);
		return -1;
	}
	fd = file_reopen(found, flags);
	if (fd < 0)
		error_errno(err, "%s", place->shown);
	return fd;
}

int place_create(const struct place *place, int flags, mode_t mode, uid_t user, gid_t group,
		 struct error *err)
{
	AUTO_CLOSE int fd =
		openat(place->folder, place->name, flags | O_CREAT | O_EXCL | O_CLOEXEC, mode);

	/* A caller who may not give files away keeps this one, which perf accepts. */
	if (fd < 0 || fchmod(fd, mode) != 0 || (fchown(fd, user, group) != 0 && errno != EPERM)) {
		error_errno(err, "cannot create %s", place->shown);
		return -1;
	}
	return take_fd(&fd);
}
