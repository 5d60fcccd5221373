#include "perf-scripts/record/output/archive.h"

#include "lib/base/clock.h"
#include "lib/base/file.h"
#include "lib/cli/message.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/fsuid.h>

#define LARGEST_LOG (4 * GIB)

void archive_deinit(struct archive *archive)
{
	vec_for_each(file, &archive->held) {
		close_pointee(&file->fd);
		free(file->copy);
	}
	vec_deinit(&archive->held);
	vec_deinit(&archive->uses);
	strset_deinit(&archive->identities);
}

static void hold(struct archive *archive, const struct process *process,
		 const struct mapping *mapping)
{
	CLEANUP(text_deinit) struct text identity = { 0 };
	struct file_use use = { .pid = process->pid };
	struct error ignored;

	/* perf records a deleted file under this name too. */
	text_printf(&identity, "%jx %" PRIx64 " %s%s", (uintmax_t)mapping->device, mapping->inode,
		    mapping->path, mapping->deleted ? " (deleted)" : "");
	if (identity.failed || !vec_reserve(&archive->held, archive->held.count + 1) ||
	    !strset_intern(&archive->identities, text_span(&identity), &use.file))
		return;
	if (use.file == archive->held.count)
		archive->held.items[archive->held.count++] = (struct held_file){ .fd = -1 };
	if (archive->held.items[use.file].fd < 0)
		archive->held.items[use.file].fd = mapping_open(process, mapping, &ignored);
	if (archive->held.items[use.file].fd >= 0)
		(void)vec_push(&archive->uses, use);
}

void archive_hold(struct archive *archive, const struct process *process,
		  const struct mappings *mappings)
{
	vec_for_each(mapping, mappings)
		if (mapping->executable && mapping->inode && !mapping->shared &&
		    mapping->path[0] == '/' && !strstr(mapping->path, "/../"))
			hold(archive, process, mapping);
}

static bool write_part(const struct bundle *bundle, struct bundle_part part, struct span head,
		       int from)
{
	CLEANUP(bundle_file_deinit) struct bundle_file file = { 0 };
	struct error ignored;

	return bundle_file_open(&file, bundle, part, &ignored) &&
	       file_write_all(file.fd, head.data, head.size) && file_copy(from, file.fd) &&
	       bundle_file_commit(&file, &ignored);
}

/* A target's user chose the size of `from`, so it is checked against `room`. */
static bool save(struct archive *archive, struct bundle_part part, struct span head, int from,
		 uint64_t room)
{
	struct stat file;

	if (fstat(from, &file) != 0 || !S_ISREG(file.st_mode))
		return false;
	errno = ENOSPC;
	if ((uint64_t)file.st_size <= room && write_part(&archive->files->bundle, part, head, from))
		return true;
	if (!archive->warned)
		cli_warn("cannot keep %s/%s: %s; some frames may lose their names",
			 archive->files->names.folder, part.path, strerror(errno));
	archive->warned = true;
	return false;
}

void archive_save_log(struct archive *archive, struct bundle_part part, struct span head, int from)
{
	save(archive, part, head, from, LARGEST_LOG);
}

void archive_save_map(struct archive *archive, const struct place *map,
		      const struct process *process)
{
	struct error ignored;
	AUTO_CLOSE int fd = place_open(map, O_RDONLY, process->uid, &ignored);

	if (fd >= 0 && !process_is_newer_than(process, fd))
		archive_save_log(archive, bundle_map(process->pid), span_of(""), fd);
}

/* Under --sudo we see more than the user does, such as a runtime in another's home. */
static bool user_can_read(const struct bundle *bundle, const char *path, const struct stat *file)
{
	gid_t our_group = (gid_t)setfsgid(bundle->group);
	uid_t our_user = (uid_t)setfsuid(bundle->user);
	struct stat found;
	bool can = stat(path, &found) == 0 && file_is_same(file, &found) &&
		   faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) == 0;

	setfsuid(our_user);
	setfsgid(our_group);
	return can;
}

/* Links the part from the store, or into it. */
static bool share(const struct archive *archive, struct bundle_part part, const struct stat *file,
		  bool into_store)
{
	AUTO_CLOSE int folder = -1;
	char key[80];

	if (!archive->store)
		return false;
	folder = bundle_make_folder_for(&archive->files->bundle, part);
	snprintf(key, sizeof(key), "%jx-%jx-%jx-%" PRIx64, (uintmax_t)file->st_dev,
		 (uintmax_t)file->st_ino, (uintmax_t)file->st_size, timespec_ns(file->st_mtim));
	if (into_store)
		return linkat(folder, basename(part.path), archive->store, key, 0) == 0;
	return linkat(archive->store, key, folder, basename(part.path), 0) == 0;
}

static void save_binary(struct archive *archive, const struct file_use *use, uint64_t *room)
{
	const char *mapped = strchr(strset_get(&archive->identities, use->file).data, '/');
	const struct bundle *bundle = &archive->files->bundle;
	struct bundle_part part = bundle_binary(use->pid, mapped), copy;
	struct held_file *file = &archive->held.items[use->file];
	struct stat theirs;

	if (fstat(file->fd, &theirs) != 0 || user_can_read(bundle, mapped, &theirs) ||
	    bundle_has(bundle, part) || share(archive, part, &theirs, false))
		return;
	snprintf(copy.path, sizeof(copy.path), "%s", file->copy ? file->copy : "");
	if (file->copy && bundle_link(bundle, copy, part))
		return;
	if (lseek(file->fd, 0, SEEK_SET) != 0 || !save(archive, part, span_of(""), file->fd, *room))
		return;
	share(archive, part, &theirs, true);
	*room -= MIN(*room, (uint64_t)theirs.st_size);
	if (!file->copy)
		file->copy = strdup(part.path);
}

void archive_save_binaries(struct archive *archive, uint64_t room)
{
	vec_for_each(use, &archive->uses)
		save_binary(archive, use, &room);
}
