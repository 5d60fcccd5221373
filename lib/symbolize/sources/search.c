#include "lib/symbolize/sources/search.h"

#include "lib/base/file.h"
#include "lib/map/place.h"
#include "lib/proc/rootfile.h"
#include "lib/symbolize/native/binary.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

struct search {
	struct sources *sources;
	const struct survey *survey;
	struct target *target;
	uint32_t pid;
	bool has_journal;
};

static bool read_given(struct sources *sources, const struct given_source *given, struct error *err)
{
	CLEANUP(input_close) struct input in = { 0 };
	struct source *source;

	if (!input_open(&in, given->path, err))
		return false;
	source = sources_read(sources, &in, 0, &sources->survey->partial, err);
	return source && (vec_push(&sources->given, source) || error_nomem(err));
}

static bool note_saved_journal(struct sources *sources, const char *name, struct error *err)
{
	const struct bundle *bundle = &sources->survey->bundle;
	AUTO_FREE char *path = bundle_path(bundle, bundle_journal(name));
	CLEANUP(input_close) struct input in = { 0 };
	struct saved_journal saved;
	struct journal_owner owner;
	int fd;

	if (!path)
		return error_nomem(err);
	fd = bundle_read(bundle, bundle_journal(name), err);
	if (fd < 0 || !input_adopt(&in, fd, path, err) || !journal_read_header(&in, &owner, err)) {
		/* A process that was killed as it started leaves an empty one. */
		if (err->code != ENODATA)
			survey_warn(sources->survey, err);
		return true;
	}
	saved = (struct saved_journal){ .pid = (uint32_t)owner.pid, .name = strdup(name) };
	if (saved.name && vec_push(&sources->saved, saved))
		return true;
	free(saved.name);
	return error_nomem(err);
}

static int compare_saved(const void *left, const void *right)
{
	const struct saved_journal *a = left, *b = right;

	return a->pid != b->pid ? COMPARE(a->pid, b->pid) : strcmp(a->name, b->name);
}

static bool list_saved_journals(struct sources *sources, struct error *err)
{
	const struct bundle *bundle = &sources->survey->bundle;
	AUTO_CLOSEDIR DIR *folder = bundle_list(bundle, bundle_journal(""));
	const struct dirent *entry;

	if (!folder && errno == EACCES) {
		error_errno(err, "cannot list the journals in %s", bundle->path);
		survey_warn(sources->survey, err);
	}
	while (folder && (entry = readdir(folder)))
		if (span_ends(span_of(entry->d_name), ".journal") &&
		    !note_saved_journal(sources, entry->d_name, err))
			return false;
	vec_sort(&sources->saved, compare_saved);
	for (size_t i = sources->saved.count; i--;)
		if (!u64map_set(&sources->saved_by_pid, sources->saved.items[i].pid, i))
			return error_nomem(err);
	return true;
}

/* The usual cause is a PID as a container sees it. */
static void warn_of_absent_process(const struct survey *survey, const struct given_source *given)
{
	struct error problem;

	if (!given->pid || u64map_find(&survey->processes.latest, (uint64_t)given->pid))
		return;
	error_set(&problem, "--map %d=%s names nothing: the recording has no process %d",
		  given->pid, given->path, given->pid);
	error_hint(&problem, "see which it has: perf report --sort pid");
	survey_warn(survey, &problem);
}

bool search_prepare(struct sources *sources, struct error *err)
{
	const struct symbolizer_options *options = sources->survey->options;

	for (size_t i = 0; i < options->given_count; i++) {
		if (!read_given(sources, &options->given[i], err))
			return false;
		warn_of_absent_process(sources->survey, &options->given[i]);
	}
	return list_saved_journals(sources, err);
}

/* Takes the descriptor over. If it is -1, `err` says why. NULL, with a warning, on failure. */
static struct source *read_found(const struct search *search, int fd, const char *name,
				 struct error *err)
{
	CLEANUP(input_close) struct input in = { 0 };
	const struct process *live = &search->target->live;
	struct source *source = NULL;
	bool damaged;

	if (fd >= 0 && input_adopt(&in, fd, name, err))
		source = sources_read(search->sources, &in,
				      live->pid ? process_clock_offset(live) : 0, &damaged, err);
	if (source || err->code == ENOENT || err->code == ENODATA)
		return source;
	if (err->code == EPERM)
		error_hint(err, "if you trust it: perfmap-resolve --map %" PRIu32 "=%s",
			   search->pid, name);
	if (err->code == ENOMEM)
		survey_fail(search->sources->survey, err);
	else
		survey_warn(search->survey, err);
	return NULL;
}

static struct source *read_part(const struct search *search, struct bundle_part part,
				struct error *err)
{
	const struct bundle *bundle = &search->survey->bundle;
	AUTO_FREE char *path = bundle->fd >= 0 ? bundle_path(bundle, part) : NULL;

	return path ? read_found(search, bundle_read(bundle, part, err), path, err) : NULL;
}

static bool use(const struct search *search, struct source *source, struct error *err)
{
	return !source || vec_push(&search->target->sources, source) || error_nomem(err);
}

/* It must have been started while this program ran, not under an earlier owner of the PID. */
static bool is_of_this_life(const struct search *search, const struct source *journal)
{
	const struct process *live = &search->target->live;
	struct perf_period life = search->target->process->life;

	if (live->pid && strcmp(journal->owner.boot_id, search->survey->boot_id) == 0 &&
	    journal->owner.start_ticks != live->start_ticks)
		return false;
	if (journal->timeless || search->survey->clock.fit != CLOCK_FIT_EXACT)
		return true;
	return journal->owner.created < life.until && journal->last_start >= life.from;
}

static bool use_journal(struct search *search, struct source *source, struct error *err)
{
	if (!source || source->kind != SOURCE_JOURNAL ||
	    (uint32_t)source->owner.pid != search->pid || !is_of_this_life(search, source))
		return true;
	search->has_journal = true;
	return use(search, source, err);
}

static bool find_saved_journals(struct search *search, struct error *err)
{
	struct sources *sources = search->sources;
	const uint64_t *first = u64map_find(&sources->saved_by_pid, search->pid);

	for (size_t i = first ? *first : SIZE_MAX; i < sources->saved.count; i++) {
		struct saved_journal *saved = &sources->saved.items[i];

		if (saved->pid != search->pid)
			break;
		if (!saved->tried)
			saved->source = read_part(search, bundle_journal(saved->name), err);
		saved->tried = true;
		if (!use_journal(search, saved->source, err))
			return false;
	}
	return true;
}

/* Once a process is gone, nothing says whose it was; the recording's owner is the best guess. */
static uid_t trusted_user(const struct search *search)
{
	return search->target->live.pid ? search->target->live.uid : search->survey->owner;
}

/* Whether the folder has given us all that this journal in /tmp could. */
static bool is_saved_already(const struct search *search, const struct journal_owner *owner,
			     uint64_t size)
{
	const struct survey *survey = search->survey;

	vec_for_each(source, &search->target->sources) {
		const struct journal_owner *saved = &(*source)->owner;

		if (journal_same_owner(saved, owner) &&
		    strcmp(saved->runtime, owner->runtime) == 0 &&
		    ((*source)->size >= size || ((*source)->last_start < survey->last_time &&
						 (*source)->last_stop >= survey->last_time)))
			return true;
	}
	return false;
}

/* Looks at the header only, since a leftover may be large. */
static bool is_worth_reading(const struct search *search, int fd, const char *name)
{
	CLEANUP(input_close) struct input in = { 0 };
	struct journal_owner owner;
	struct error ignored, problem;
	bool has_header = input_adopt(&in, fcntl(fd, F_DUPFD_CLOEXEC, 0), name, &ignored) &&
			  journal_read_header(&in, &owner, &ignored);

	lseek(fd, 0, SEEK_SET);
	if (!has_header)
		return true;
	if (strcmp(owner.boot_id, search->survey->boot_id) != 0) {
		error_set(&problem, "%s is from another boot, and is not used", name);
		error_hint(&problem, "if it is this recording's: perfmap-resolve --map %s", name);
		survey_warn(search->survey, &problem);
		return false;
	}
	return !is_saved_already(search, &owner, in.size);
}

static bool find_journal_in_tmp(struct search *search, const char *suffix, struct error *err)
{
	CLEANUP(place_deinit) struct place place = { .folder = -1 };
	AUTO_CLOSE int fd = -1;

	if (!place_in_our_tmp(&place, (pid_t)search->pid, suffix, err))
		return true;
	fd = place_open(&place, O_RDONLY, trusted_user(search), err);
	if (fd >= 0 && !is_worth_reading(search, fd, place.shown))
		return true;
	return use_journal(search, read_found(search, take_fd(&fd), place.shown, err), err);
}

static bool is_jitdump_path(const char *path)
{
	const char *slash = strrchr(path, '/');
	struct span name = span_of(slash ? slash + 1 : "");

	return span_starts(name, "jit-") && span_ends(name, ".dump");
}

/* Opens a file below `root` unless it is a device, a FIFO or the like. -1 on failure. */
static int open_regular(int root, const char *path, struct error *err)
{
	CLEANUP(rootfile_deinit) struct rootfile file = { 0 };
	int fd;

	if (!rootfile_find(&file, root, path, err))
		return -1;
	fd = file_reopen(file.fd, O_RDONLY);
	if (fd < 0)
		error_errno(err, "%s", path);
	return fd;
}

/* The recording has the file's inode, which proves more than its owner would. */
static int open_jitdump(const struct search *search, const struct perf_mapping *mapping,
			struct error *err)
{
	const struct target *target = search->target;
	AUTO_CLOSE int fd = binary_open_saved(search->survey, target->process, mapping->path, NULL);
	struct stat file;

	if (fd >= 0)
		return take_fd(&fd);
	fd = open_regular(target_root(search->survey, target), mapping->path, err);
	/* It is often written in the working folder, and people move it along with the recording.
	 */
	if (fd < 0 && err->code == ENOENT)
		fd = open_regular(search->survey->beside, strrchr(mapping->path, '/'), err);
	if (fd < 0 || fstat(fd, &file) != 0)
		return -1;
	if (file.st_ino == mapping->inode || !file.st_uid || file.st_uid == geteuid() ||
	    file.st_uid == trusted_user(search))
		return take_fd(&fd);
	error_code(err, EPERM, "will not use %s: it belongs to another user", mapping->path);
	return -1;
}

/* A writer announces its jitdump by mapping it executable. */
static bool find_jitdump(struct search *search, struct error *err)
{
	const struct perf_mapping *mapping;

	for (size_t at = 0; (mapping = perf_space_next(&search->target->process->space, &at));) {
		int fd;

		if (!is_jitdump_path(mapping->path))
			continue;
		fd = open_jitdump(search, mapping, err);
		if (fd < 0 && err->code == ENOENT) {
			error_code(err, ENOENT, "%s, the jitdump of process %" PRIu32 ", is gone",
				   mapping->path, search->pid);
			error_hint(err,
				   "if you have a copy: perfmap-resolve --map %" PRIu32 "=FILE",
				   search->pid);
			survey_warn(search->survey, err);
		}
		return use(search, read_found(search, fd, mapping->path, err), err);
	}
	return true;
}

/* The last one given is asked first. A journal says itself whose it is. */
static bool use_given(struct search *search, struct error *err)
{
	for (size_t i = search->sources->given.count; i--;) {
		struct source *source = search->sources->given.items[i];
		uint32_t pid = (uint32_t)search->survey->options->given[i].pid;

		if (!pid && source->kind == SOURCE_JOURNAL)
			pid = (uint32_t)source->owner.pid;
		if (pid && pid != search->pid)
			continue;
		search->has_journal |= source->kind == SOURCE_JOURNAL;
		if (!use(search, source, err))
			return false;
	}
	return true;
}

static bool is_leftover(const struct search *search, int fd)
{
	const struct target *target = search->target;
	struct stat file;
	time_t start;

	if (!clock_wall_time(perf_reader_meta(search->survey->reader), target->process->life.from,
			     &start))
		return target->live.pid && process_is_newer_than(&target->live, fd);
	/* File times lag the clock a little, and both are rounded. */
	return fstat(fd, &file) == 0 && file.st_mtime + 2 < start;
}

static struct source *read_map_at(const struct search *search, const struct place *place,
				  struct error *err)
{
	AUTO_CLOSE int fd = place_open(place, O_RDONLY, trusted_user(search), err);

	if (fd >= 0 && is_leftover(search, fd)) {
		error_set(err, "%s is older than its process, and is not used", place->shown);
		survey_warn(search->survey, err);
		search->target->has_stale_map = true;
		return NULL;
	}
	return read_found(search, take_fd(&fd), place->shown, err);
}

/* A runtime names its map after the PID that it sees, in the /tmp that it sees. */
static struct source *read_inner_map(const struct search *search, struct error *err)
{
	CLEANUP(place_deinit) struct place place = { .folder = -1 };
	const struct process *live = &search->target->live;

	if (!live->pid || (live->inner_pid == live->pid && search->target->own_root < 0))
		return NULL;
	if (search->target->own_root >= 0 ? !place_of_map(&place, live, err)
					  : !place_in_our_tmp(&place, live->inner_pid, "map", err))
		return NULL;
	return read_map_at(search, &place, err);
}

static struct source *read_plain_map(const struct search *search, struct error *err)
{
	CLEANUP(place_deinit) struct place place = { .folder = -1 };
	struct source *map = read_part(search, bundle_map((pid_t)search->pid), err);

	if (!map)
		map = read_inner_map(search, err);
	if (!map && place_in_our_tmp(&place, (pid_t)search->pid, "map", err))
		map = read_map_at(search, &place, err);
	return map;
}

bool search_sources(struct sources *sources, struct target *target, struct error *err)
{
	struct search search = { sources, sources->survey, target, target->process->pid, false };

	if (!find_saved_journals(&search, err) || !find_journal_in_tmp(&search, "journal", err))
		return false;
	vec_for_each(each, sources->runtimes)
		if (each->runtime->journal_suffix &&
		    !find_journal_in_tmp(&search, each->runtime->journal_suffix, err))
			return false;
	if (!find_jitdump(&search, err) || !use_given(&search, err))
		return false;
	/* Beside a journal, a map adds only the names that are no longer true. */
	return search.has_journal || use(&search, read_plain_map(&search, err), err);
}
