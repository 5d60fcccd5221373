#include "lib/bundle/tree.h"

#include "lib/base/file.h"

#include <fcntl.h>

struct walk {
	/* Gets a folder after its content. `fd` is an O_PATH descriptor of the entry. */
	bool (*visit)(struct walk *walk, int parent, const char *name, int fd,
		      const struct stat *file);
	uid_t user;
	gid_t group;
	uint64_t bytes;
};

static bool is_mount(int parent, const struct stat *file)
{
	struct stat above;

	return parent != AT_FDCWD && fstat(parent, &above) == 0 && above.st_dev != file->st_dev;
}

/* NOLINTNEXTLINE(misc-no-recursion): the limit on descriptors bounds the depth. */
static bool walk_tree(struct walk *walk, int parent, const char *name)
{
	AUTO_CLOSE int fd = openat(parent, name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
	AUTO_CLOSEDIR DIR *folder = NULL;
	struct stat file;
	bool ok = true;

	if (fd < 0 || fstat(fd, &file) != 0)
		return errno == ENOENT;
	if (S_ISDIR(file.st_mode) && !is_mount(parent, &file))
		folder = file_list_folder(fd, ".");
	for (const struct dirent *entry; folder && (entry = readdir(folder));)
		if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
			ok &= walk_tree(walk, fd, entry->d_name);
	return walk->visit(walk, parent, name, fd, &file) && ok;
}

static bool remove_entry(struct walk *walk, int parent, const char *name, int fd,
			 const struct stat *file)
{
	(void)walk, (void)fd;
	return unlinkat(parent, name, S_ISDIR(file->st_mode) ? AT_REMOVEDIR : 0) == 0;
}

void tree_remove(int parent, const char *name)
{
	walk_tree(&(struct walk){ .visit = remove_entry }, parent, name);
}

static bool give_entry(struct walk *walk, int parent, const char *name, int fd,
		       const struct stat *file)
{
	(void)parent, (void)name;
	if (!S_ISDIR(file->st_mode) && (!S_ISREG(file->st_mode) || file->st_nlink > 1))
		return true;
	return fchownat(fd, "", walk->user, walk->group, AT_EMPTY_PATH) == 0;
}

bool tree_give(int parent, const char *name, uid_t user, gid_t group)
{
	return walk_tree(&(struct walk){ .visit = give_entry, .user = user, .group = group },
			 parent, name);
}

static bool measure_entry(struct walk *walk, int parent, const char *name, int fd,
			  const struct stat *file)
{
	(void)parent, (void)name, (void)fd;
	if (S_ISREG(file->st_mode))
		walk->bytes += (uint64_t)file->st_size / MAX(file->st_nlink, 1);
	return true;
}

uint64_t tree_size(int parent, const char *name)
{
	struct walk walk = { .visit = measure_entry };

	walk_tree(&walk, parent, name);
	return walk.bytes;
}
