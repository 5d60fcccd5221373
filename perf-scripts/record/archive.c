#include "perf-scripts/record/archive.h"

#include "lib/base/file.h"
#include "lib/cli/message.h"
#include "lib/map/journal.h"
#include "perf-scripts/record/preload.h"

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
	vec_deinit(&archive->aliases);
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

static void warn_once(struct archive *archive, const char *path)
{
	if (!archive->warned)
		cli_warn("cannot keep %s/%s: %s; some frames may lose their names",
			 archive->files->folder, path, strerror(errno));
	archive->warned = true;
}

/* Writes `head` and the rest of `from`, whose size a target's user chose, and so is checked. */
static bool save(struct archive *archive, struct span head, int from, const struct text *path,
		 uint64_t room)
{
	AUTO_CLOSE int folder = -1, to = -1;
	struct stat file;

	if (path->failed || fstat(from, &file) != 0 || !S_ISREG(file.st_mode))
		return false;
	errno = ENOSPC;
	if ((uint64_t)file.st_size <= room)
		folder = files_open_folder_of(archive->files, path->data);
	if (folder >= 0)
		to = openat(folder, basename(path->data), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC,
			    0600);
	if (to >= 0 && file_write_all(to, head.data, head.size) && file_copy(from, to))
		return true;
	if (errno != EEXIST)
		warn_once(archive, path->data);
	if (to >= 0)
		unlinkat(folder, basename(path->data), 0);
	return false;
}

static bool save_link(const struct archive *archive, const char *copy, const char *path)
{
	AUTO_CLOSE int from = files_open_folder_of(archive->files, copy);
	AUTO_CLOSE int to = files_open_folder_of(archive->files, path);

	return from >= 0 && to >= 0 &&
	       (linkat(from, basename(copy), to, basename(path), 0) == 0 || errno == EEXIST);
}

/* Under --sudo we see more than the user does, such as a runtime in another's home. */
static bool user_can_read(const struct archive *archive, const char *path, const struct stat *file)
{
	gid_t our_group = (gid_t)setfsgid(archive->group);
	uid_t our_user = (uid_t)setfsuid(archive->user);
	struct stat found;
	bool can = stat(path, &found) == 0 && file_is_same(file, &found) &&
		   faccessat(AT_FDCWD, path, R_OK, AT_EACCESS) == 0;

	setfsuid(our_user);
	setfsgid(our_group);
	return can;
}

static void save_binary(struct archive *archive, const struct file_use *use, uint64_t *room)
{
	const char *mapped = strchr(strset_get(&archive->identities, use->file).data, '/');
	struct held_file *file = &archive->held.items[use->file];
	CLEANUP(text_deinit) struct text path = { 0 };
	struct stat theirs;

	if (fstat(file->fd, &theirs) != 0 || user_can_read(archive, mapped, &theirs))
		return;
	text_printf(&path, KEPT_BINARIES "/%d%s", use->pid, mapped);
	if (file->copy && !path.failed && save_link(archive, file->copy, path.data))
		return;
	if (lseek(file->fd, 0, SEEK_SET) != 0 ||
	    !save(archive, span_of(""), file->fd, &path, *room))
		return;
	*room -= MIN(*room, (uint64_t)theirs.st_size);
	if (!file->copy)
		file->copy = strdup(path.data);
}

void archive_save_binaries(struct archive *archive, uint64_t room)
{
	vec_for_each(use, &archive->uses)
		save_binary(archive, use, &room);
}

void archive_save_map(struct archive *archive, const struct place *map,
		      const struct process *process)
{
	CLEANUP(text_deinit) struct text path = { 0 };
	struct error ignored;
	AUTO_CLOSE int fd = place_open(map, O_RDONLY, process->uid, &ignored);

	text_printf(&path, KEPT_MAPS "/%d.map", process->pid);
	if (fd >= 0 && !process_is_newer_than(process, fd))
		save(archive, span_of(""), fd, &path, LARGEST_LOG);
}

void archive_save_journal(struct archive *archive, const struct process *process)
{
	CLEANUP(place_deinit) struct place journal = { .folder = -1 };
	CLEANUP(text_deinit) struct text path = { 0 };
	AUTO_CLOSE int fd = -1;
	struct error ignored;

	if (place_in_our_tmp(&journal, process->pid, "journal", &ignored))
		fd = place_open(&journal, O_RDONLY, process->uid, &ignored);
	text_printf(&path, KEPT_JOURNALS "/%d-%" PRIu64 ".node.journal", process->pid,
		    process->start_ticks);
	if (fd >= 0)
		save(archive, span_of(""), fd, &path, LARGEST_LOG);
}

void archive_note_inner_pid(struct archive *archive, const struct process *process)
{
	struct alias alias = { process->inner_pid, process->pid, process->start_ticks };

	if (alias.inner_pid != alias.pid)
		(void)vec_push(&archive->aliases, alias);
}

/* Takes the descriptor over. */
static void save_launched(struct archive *archive, int fd, const char *name)
{
	CLEANUP(text_deinit) struct text path = { 0 }, header = { 0 };
	CLEANUP(input_close) struct input in = { 0 };
	struct journal_owner owner;
	struct error ignored;

	if (!input_adopt(&in, fd, name, &ignored) || !in.size ||
	    !journal_read_header(&in, &owner, &ignored) ||
	    lseek(in.fd, (off_t)cursor_offset(&in.window), SEEK_SET) < 0)
		return;
	vec_for_each(alias, &archive->aliases) {
		if (alias->inner_pid == owner.pid && alias->start_ticks == owner.start_ticks) {
			owner.pid = alias->pid;
			break;
		}
	}
	journal_add_header(&header, owner.created - (uint64_t)owner.clock_offset, &owner);
	text_printf(&path, KEPT_JOURNALS "/%d-%" PRIu64 ".launched.journal", owner.pid,
		    owner.start_ticks);
	save(archive, text_span(&header), in.fd, &path, LARGEST_LOG);
}

void archive_save_preloaded(struct archive *archive, const char *folder)
{
	AUTO_CLOSE int parent = open(folder, O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	AUTO_CLOSEDIR DIR *journals = file_list_folder(parent, PRELOAD_JOURNALS);

	for (const struct dirent *entry; journals && (entry = readdir(journals));) {
		int fd = openat(dirfd(journals), entry->d_name,
				O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);

		if (fd >= 0)
			save_launched(archive, fd, entry->d_name);
	}
}
