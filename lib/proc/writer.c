#include "lib/proc/writer.h"

#include "lib/base/file.h"

#include <fcntl.h>

static enum writer writer_of_descriptor(const struct process *process, const char *number)
{
	CLEANUP(text_deinit) struct text info = { 0 };
	char path[sizeof("fdinfo/") + NAME_MAX];
	struct span octal;
	unsigned long flags;

	snprintf(path, sizeof(path), "fdinfo/%s", number);
	if (!file_read_at(process->dir, path, &info))
		return errno == ENOENT ? WRITER_NONE : WRITER_OVERWRITES;
	octal = process_status_field(text_span(&info), "flags");
	flags = octal.size ? strtoul(octal.data, NULL, 8) : O_WRONLY;
	if ((flags & O_ACCMODE) == O_RDONLY)
		return WRITER_NONE;
	return flags & O_APPEND ? WRITER_APPENDS : WRITER_OVERWRITES;
}

enum writer process_find_writer(const struct process *process, const struct stat *file)
{
	AUTO_CLOSE int fd = openat(process->dir, "fd", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO_CLOSEDIR DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	enum writer hardest = WRITER_NONE;

	if (!folder)
		return WRITER_OVERWRITES;
	take_fd(&fd);
	for (const struct dirent *entry; (entry = readdir(folder));) {
		enum writer writer = WRITER_NONE;
		struct stat open;

		if (fstatat(dirfd(folder), entry->d_name, &open, 0) == 0 &&
		    file_is_same(&open, file))
			writer = writer_of_descriptor(process, entry->d_name);
		hardest = MAX(hardest, writer);
	}
	return hardest;
}
