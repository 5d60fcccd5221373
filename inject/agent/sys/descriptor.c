#include "inject/agent/sys/descriptor.h"

#include "lib/base/file.h"

bool descriptor_adopt(struct descriptor *descriptor, long fd)
{
	if (fd < 0)
		return false;
	descriptor->fd = (int)fd;
	descriptor->open = syscall(SYS_fstat, fd, &descriptor->seen) == 0;
	return descriptor->open;
}

bool descriptor_check(struct descriptor *descriptor)
{
	struct stat now;

	if (!descriptor->open || syscall(SYS_fstat, descriptor->fd, &now) != 0 ||
	    !file_is_same(&now, &descriptor->seen))
		return false;
	descriptor->seen = now;
	return true;
}

void descriptor_close(struct descriptor *descriptor)
{
	if (descriptor_check(descriptor))
		sys_close(descriptor->fd);
	descriptor->open = false;
}
