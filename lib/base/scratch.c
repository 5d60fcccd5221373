#include "lib/base/scratch.h"

#include <fcntl.h>

/* Not O_TMPFILE, which some file systems of containers lack. */
static int create_in(const char *folder)
{
	char path[PATH_MAX];
	int fd;

	snprintf(path, sizeof(path), "%s/.perfmap-XXXXXX", folder);
	fd = mkostemp(path, O_CLOEXEC);
	if (fd >= 0)
		unlink(path);
	return fd;
}

int scratch_open(struct error *err)
{
	/* /var/tmp comes before /tmp, which is often memory. */
	const char *folders[] = { getenv("TMPDIR"), "/var/tmp", "/tmp", "." };

	for (size_t i = 0; i < ARRAY_SIZE(folders); i++) {
		int fd = folders[i] && *folders[i] ? create_in(folders[i]) : -1;

		if (fd >= 0)
			return fd;
	}
	error_errno(err, "cannot make a scratch file");
	error_hint(err, "set TMPDIR to a folder that you can write to");
	return -1;
}
