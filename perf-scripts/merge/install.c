#include "perf-scripts/merge/install.h"

#include "lib/base/file.h"
#include "lib/cli/message.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sys/file.h>

#define LARGEST_MAP (2 * GIB)

static bool read_whole_lines(struct installed_map *map, struct merger *merger, struct error *err)
{
	CLEANUP(text_deinit) struct text lines = { 0 };
	struct input in;

	if (!file_read_all(map->fd, LARGEST_MAP, &lines))
		return error_errno(err, "%s", map->place.shown);
	map->whole = lines.size;
	while (map->writer != WRITER_NONE && map->whole && lines.data[map->whole - 1] != '\n')
		map->whole--;
	input_from_memory(&in, lines.data, map->whole, map->place.shown);
	if (!merger_read(merger, &in, true, err))
		return false;
	map->entries = merger->entries.all.count;
	return true;
}

/* This has to be asked before we open the map for writing ourselves. */
static bool has_any_writer(const struct installed_map *map)
{
	struct error ignored;
	AUTO_CLOSE int fd = place_open(&map->place, O_RDONLY, map->process.uid, &ignored);

	return fd >= 0 && file_has_writer(fd);
}

bool installed_map_open(struct installed_map *map, pid_t pid, struct merger *merger,
			struct error *err)
{
	bool is_being_written;
	struct stat file;

	*map = (struct installed_map){ .place.folder = -1, .fd = -1 };
	if (!process_open(&map->process, pid, err) ||
	    !place_of_map(&map->place, &map->process, err))
		return false;
	is_being_written = has_any_writer(map);
	map->fd = place_open(&map->place, O_RDWR, map->process.uid, err);
	if (map->fd < 0)
		return err->code == ENOENT;
	if (flock(map->fd, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
		return error_set(err, "%s: another program is rewriting it", map->place.shown);
	if (fstat(map->fd, &file) != 0)
		return error_errno(err, "%s", map->place.shown);
	map->writer = process_find_writer(&map->process, &file);
	/* It is another process, such as a helper that the runtime feeds through a pipe. */
	if (is_being_written && map->writer == WRITER_NONE)
		map->writer = WRITER_OVERWRITES;
	return read_whole_lines(map, merger, err);
}

void installed_map_close(struct installed_map *map)
{
	if (!map->process.pid)
		return;
	close_pointee(&map->fd);
	place_deinit(&map->place);
	process_close(&map->process);
}

bool installed_map_is(const struct installed_map *map, int fd)
{
	struct stat ours, theirs;

	return map->process.pid && fstat(map->fd, &ours) == 0 && fstat(fd, &theirs) == 0 &&
	       file_is_same(&ours, &theirs);
}

static bool replace(const struct installed_map *map, const struct text *lines, struct error *err)
{
	struct place draft = map->place;
	AUTO_CLOSE int fd = -1;

	snprintf(draft.name, sizeof(draft.name), "perf-%d.map.%d", map->process.pid, getpid());
	fd = place_create(&draft, O_WRONLY, 0644, map->process.uid, map->process.gid, err);
	if (fd < 0)
		return error_hint(err, "name a recording's frames with: perfmap-resolve --map MAP");
	if (file_write_all(fd, lines->data, lines->size) &&
	    renameat(draft.folder, draft.name, map->place.folder, map->place.name) == 0)
		return true;
	error_errno(err, "cannot write %s", map->place.shown);
	unlinkat(draft.folder, draft.name, 0);
	return false;
}

/* The blocks are reserved first, so that a full disk cannot leave half a line. */
static bool append(const struct installed_map *map, struct span lines)
{
	AUTO_CLOSE int fd = file_reopen(map->fd, O_RDWR | O_APPEND);
	off_t size = lseek(fd, 0, SEEK_END);
	char last = '\n';

	if (size < 0 || (size && pread(fd, &last, 1, size - 1) != 1) || last != '\n')
		return false;
	if (fallocate(fd, FALLOC_FL_KEEP_SIZE, size, (off_t)lines.size) != 0 && errno != EOPNOTSUPP)
		return false;
	return file_write_all(fd, lines.data, lines.size);
}

/* Keeps in `lines` what fits in place, and appends the rest. */
static bool append_overflow(const struct installed_map *map, struct text *lines)
{
	size_t fits = map->whole;

	while (fits && lines->data[fits - 1] != '\n')
		fits--;
	if (!append(map, span_between(lines->data + fits, lines->data + lines->size)))
		return false;
	text_truncate(lines, fits);
	return true;
}

/*
 * Adds a survivor's line to `merged`. If it was in the map, `old` becomes its line as it was: the
 * room that it is sure of. Else that becomes empty.
 */
static void spell_both_ways(const struct installed_map *map, struct merger *merger, size_t place,
			    struct text *old, struct text *merged)
{
	size_t number;
	struct code code = entries_survivor(&merger->entries, place, &number);

	text_truncate(old, 0);
	if (number < map->entries)
		map_add_line(old, code.start, code.size, code.name);
	merger_add_line(merger, &code, merged);
}

/* For each of the two ways in which the merged map is longer than the old. */
struct growth {
	int64_t entries;   /* new ones */
	int64_t spellings; /* of old ones, such as "<anonymous>" for nothing */
};

/* Shares out what is left once every old entry has the shorter of its spellings, entries first. */
static struct growth find_room(const struct installed_map *map, struct merger *merger)
{
	CLEANUP(text_deinit) struct text old = { 0 }, merged = { 0 };
	int64_t room = (int64_t)map->whole, wanted = 0;

	for (size_t place = 0; place < merger->entries.survivors.count; place++) {
		text_truncate(&merged, 0);
		spell_both_ways(map, merger, place, &old, &merged);
		room -= (int64_t)MIN(old.size, merged.size);
		wanted += old.size ? 0 : (int64_t)merged.size;
	}
	room = MAX(room, 0);
	return (struct growth){ MIN(room, wanted), room - MIN(room, wanted) };
}

/* No old entry is lost: at worst it keeps its spelling. Returns how many lines did not fit. */
static struct growth squeeze(const struct installed_map *map, struct merger *merger,
			     struct text *lines)
{
	CLEANUP(text_deinit) struct text old = { 0 };
	struct growth room = find_room(map, merger), misfits = { 0 };

	text_truncate(lines, 0);
	for (size_t place = 0; place < merger->entries.survivors.count; place++) {
		size_t before = lines->size;
		int64_t *left, more;

		spell_both_ways(map, merger, place, &old, lines);
		left = old.size ? &room.spellings : &room.entries;
		more = MAX((int64_t)(lines->size - before) - (int64_t)old.size, 0);
		if (more <= *left) {
			*left -= more;
			continue;
		}
		text_truncate(lines, before);
		text_add(lines, text_span(&old));
		misfits.spellings += old.size > 0;
		misfits.entries += !old.size;
	}
	lines->failed |= old.failed;
	return misfits;
}

static void report_misfits(const struct installed_map *map, struct growth misfits)
{
	if (misfits.entries)
		cli_say("%s: %" PRId64
			" entries do not fit beside what is being written there\n"
			"  give the maps to the recording instead: perfmap-resolve --map %d=MAP",
			map->place.shown, misfits.entries, map->process.pid);
	else if (misfits.spellings)
		cli_warn("%s: %" PRId64
			 " entries keep their old spelling, for lack of room beside the writer\n"
			 "  perfmap-resolve folds them all",
			 map->place.shown, misfits.spellings);
}

static bool rewrite(const struct installed_map *map, struct merger *merger, struct text *lines,
		    struct error *err)
{
	struct growth misfits = { 0 };

	if (lines->size > map->whole &&
	    !(map->writer == WRITER_APPENDS && append_overflow(map, lines)))
		misfits = squeeze(map, merger, lines);
	while (lines->size < map->whole && !lines->failed)
		text_add(lines, span_of("\n"));
	if (lines->failed)
		return error_nomem(err);
	/* Escapes can make even the old lines too long. They then stay as they are. */
	if (lines->size == map->whole && (lseek(map->fd, 0, SEEK_SET) != 0 ||
					  !file_write_all(map->fd, lines->data, lines->size)))
		return error_errno(err, "cannot write %s", map->place.shown);
	report_misfits(map, misfits);
	merger->partial |= misfits.entries > 0;
	return true;
}

bool installed_map_update(struct installed_map *map, struct merger *merger, struct error *err)
{
	CLEANUP(text_deinit) struct text lines = { 0 };
	sigset_t all;

	merger_add_lines(merger, &lines);
	if (lines.failed)
		return error_nomem(err);
	/* From here to our exit, a signal would cut a write short or strand a draft. */
	sigfillset(&all);
	sigprocmask(SIG_BLOCK, &all, NULL);
	if (map->writer == WRITER_NONE)
		return replace(map, &lines, err);
	return rewrite(map, merger, &lines, err);
}
