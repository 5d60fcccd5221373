#include "lib/proc/rootfile.h"

#include "lib/base/file.h"
#include "lib/proc/process.h"

#include <fcntl.h>
#include <inttypes.h>

bool rootfile_find(struct rootfile *file, int root, const char *path, struct error *err)
{
	*file = (struct rootfile){ .path = path, .fd = open_in_root(root, path, O_PATH) };
	if (file->fd < 0 || fstat(file->fd, &file->info) != 0)
		return error_errno(err, "%s", path);
	return S_ISREG(file->info.st_mode) || error_set(err, "%s: not a regular file", path);
}

void rootfile_deinit(struct rootfile *file)
{
	if (file->path)
		close_pointee(&file->fd);
}

bool rootfile_read(const struct rootfile *file, uint64_t limit, struct text *out, struct error *err)
{
	AUTO_CLOSE int fd = -1;

	/* Files of /proc have the size 0, and reading some of them blocks or takes data away. */
	if (!file->info.st_size)
		return true;
	if ((uint64_t)file->info.st_size > limit)
		return error_set(err, "%s: larger than %" PRIu64 " MiB", file->path, limit / MIB);
	fd = file_reopen(file->fd, O_RDONLY | O_NONBLOCK);
	return (fd >= 0 && file_read_all(fd, limit, out)) || error_errno(err, "%s", file->path);
}
