#include "perf-scripts/resolve/search.h"

#include "lib/cli/message.h"
#include "lib/map/place.h"
#include "perf-scripts/resolve/resolver.h"

#include <fcntl.h>
#include <inttypes.h>
#include <sys/stat.h>

struct search {
	struct resolver *resolver;
	struct target *target;
	uint32_t pid;
	bool has_journal;
};

static bool read_given(struct resolver *resolver, const struct map_option *option,
		       struct error *err)
{
	CLEANUP(input_close) struct input in = { 0 };
	struct source *source;

	if (!input_open(&in, option->path, err))
		return false;
	source = source_read(resolver, &in, 0, &resolver->partial, err);
	return source && (vec_push(&resolver->given, source) || error_nomem(err));
}

static bool note_saved_journal(struct resolver *resolver, const char *name, struct error *err)
{
	CLEANUP(input_close) struct input in = { 0 };
	struct saved_journal saved;
	struct journal_owner owner;
	AUTO_FREE char *path = NULL;
	int fd;

	if (asprintf(&path, "%s/journals/%s", resolver->folder, name) < 0) {
		path = NULL;
		return error_nomem(err);
	}
	fd = open_regular(resolver->folder_fd, path + strlen(resolver->folder), err);
	if (fd < 0 || !input_adopt(&in, fd, path, err) || !journal_read_header(&in, &owner, err)) {
		/* A process that was killed as it started leaves an empty one. */
		if (err->code != ENODATA)
			cli_report_warning(err);
		return true;
	}
	saved = (struct saved_journal){ .pid = (uint32_t)owner.pid, .path = path };
	if (!vec_push(&resolver->saved_journals, saved))
		return error_nomem(err);
	path = NULL;
	return true;
}

static int compare_saved(const void *left, const void *right)
{
	const struct saved_journal *a = left, *b = right;

	return a->pid != b->pid ? COMPARE(a->pid, b->pid) : strcmp(a->path, b->path);
}

static bool list_saved_journals(struct resolver *resolver, struct error *err)
{
	int fd = openat(resolver->folder_fd, "journals", O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	AUTO_CLOSEDIR DIR *folder = fd < 0 ? NULL : fdopendir(fd);
	const struct dirent *entry;

	if (!folder && errno == EACCES)
		cli_warn("%s/journals: %s", resolver->folder, strerror(errno));
	while (folder && (entry = readdir(folder)))
		if (span_ends(span_of(entry->d_name), ".journal") &&
		    !note_saved_journal(resolver, entry->d_name, err))
			return false;
	vec_sort(&resolver->saved_journals, compare_saved);
	for (size_t i = resolver->saved_journals.count; i--;)
		if (!u64map_set(&resolver->saved_by_pid, resolver->saved_journals.items[i].pid, i))
			return error_nomem(err);
	return true;
}

/* The usual cause is a PID as a container sees it. */
static void warn_of_absent_process(const struct resolver *resolver, const struct map_option *option)
{
	if (option->pid && !u64map_find(&resolver->processes.latest, (uint64_t)option->pid))
		cli_warn(
			"--map %d=%s names nothing: the recording has no process %d\n"
			"  see which it has: perf report --sort pid",
			option->pid, option->path, option->pid);
}

bool search_prepare(struct resolver *resolver, struct error *err)
{
	vec_for_each(option, &resolver->options->maps) {
		if (!read_given(resolver, option, err))
			return false;
		warn_of_absent_process(resolver, option);
	}
	return list_saved_journals(resolver, err);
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
		source = source_read(search->resolver, &in,
				     live->pid ? process_clock_offset(live) : 0, &damaged, err);
	if (source || err->code == ENOENT || err->code == ENODATA)
		return source;
	if (err->code == EPERM)
		error_hint(err, "if you trust it: perfmap-resolve --map %" PRIu32 "=%s",
			   search->pid, name);
	if (err->code == ENOMEM)
		resolver_fail(search->resolver, err);
	else
		cli_report_warning(err);
	return NULL;
}

static bool use(const struct search *search, struct source *source, struct error *err)
{
	if (!source)
		return true;
	search->target->runs_lua |= source->has_lua;
	return vec_push(&search->target->sources, source) || error_nomem(err);
}

/* It must have been started while this program ran, not under an earlier owner of the PID. */
static bool is_of_this_life(const struct search *search, const struct source *journal)
{
	const struct process *live = &search->target->live;
	struct perf_period life = search->target->process->life;

	if (live->pid && strcmp(journal->owner.boot_id, search->resolver->boot_id) == 0 &&
	    journal->owner.start_ticks != live->start_ticks)
		return false;
	if (journal->timeless || search->resolver->clock.fit != CLOCK_FIT_EXACT)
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
	struct resolver *resolver = search->resolver;
	const uint64_t *first = u64map_find(&resolver->saved_by_pid, search->pid);

	for (size_t i = first ? *first : SIZE_MAX; i < resolver->saved_journals.count; i++) {
		struct saved_journal *saved = &resolver->saved_journals.items[i];
		const char *inside = saved->path + strlen(resolver->folder);

		if (saved->pid != search->pid)
			break;
		if (!saved->tried)
			saved->source =
				read_found(search, open_regular(resolver->folder_fd, inside, err),
					   saved->path, err);
		saved->tried = true;
		if (!use_journal(search, saved->source, err))
			return false;
	}
	return true;
}

/* Once a process is gone, nothing says whose it was; the recording's owner is the best guess. */
static uid_t trusted_user(const struct search *search)
{
	return search->target->live.pid ? search->target->live.uid : search->resolver->owner;
}

/* Whether the folder has given us all that this journal in /tmp could. */
static bool is_saved_already(const struct search *search, const struct journal_owner *owner,
			     uint64_t size)
{
	const struct resolver *resolver = search->resolver;

	vec_for_each(source, &search->target->sources) {
		const struct journal_owner *saved = &(*source)->owner;

		if (journal_same_owner(saved, owner) &&
		    strcmp(saved->runtime, owner->runtime) == 0 &&
		    ((*source)->size >= size || ((*source)->last_start < resolver->last_time &&
						 (*source)->last_stop >= resolver->last_time)))
			return true;
	}
	return false;
}

/* Looks at the header only, since a leftover may be large. */
static bool is_worth_reading(const struct search *search, int fd, const char *name)
{
	CLEANUP(input_close) struct input in = { 0 };
	struct journal_owner owner;
	struct error ignored;
	bool has_header = input_adopt(&in, fcntl(fd, F_DUPFD_CLOEXEC, 0), name, &ignored) &&
			  journal_read_header(&in, &owner, &ignored);

	lseek(fd, 0, SEEK_SET);
	if (!has_header)
		return true;
	if (strcmp(owner.boot_id, search->resolver->boot_id) != 0) {
		cli_warn(
			"%s is from another boot, and is not used\n"
			"  if it is this recording's: perfmap-resolve --map %s",
			name, name);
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

/* The recording has the file's inode, which proves more than its owner would. */
static int open_jitdump(const struct search *search, const struct perf_mapping *mapping,
			struct error *err)
{
	struct source_home home = target_home(search->resolver, search->target);
	AUTO_FREE char *saved =
		saved_binary_path(search->resolver, search->target->process, mapping->path);
	AUTO_CLOSE int fd = saved ? open_regular(search->resolver->root, saved, err)
				  : open_regular(home.root, mapping->path, err);
	struct stat file;

	/* Node writes it in its working folder, and people move it along with the recording. */
	if (fd < 0 && err->code == ENOENT)
		fd = open_regular(search->resolver->beside_fd, strrchr(mapping->path, '/'), err);
	if (fd < 0 || fstat(fd, &file) != 0)
		return -1;
	if (saved || file.st_ino == mapping->inode || !file.st_uid || file.st_uid == geteuid() ||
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
		if (fd < 0 && err->code == ENOENT)
			cli_warn("%s, the jitdump of process %" PRIu32
				 ", is gone\n"
				 "  if you have a copy: perfmap-resolve --map %" PRIu32 "=FILE",
				 mapping->path, search->pid, search->pid);
		return use(search, read_found(search, fd, mapping->path, err), err);
	}
	return true;
}

/* The last one given is asked first. A journal says itself whose it is. */
static bool use_given(struct search *search, struct error *err)
{
	const struct resolver *resolver = search->resolver;

	for (size_t i = resolver->given.count; i--;) {
		struct source *source = resolver->given.items[i];
		uint32_t pid = (uint32_t)resolver->options->maps.items[i].pid;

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

	if (!clock_wall_time(perf_reader_meta(search->resolver->reader), target->process->life.from,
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
		cli_warn("%s is older than its process, and is not used", place->shown);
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
	CLEANUP(text_deinit) struct text path = { 0 };
	const struct resolver *resolver = search->resolver;
	struct source *map = NULL;

	text_printf(&path, "%s/maps/%" PRIu32 ".map", resolver->folder, search->pid);
	if (resolver->folder_fd >= 0 && !path.failed)
		map = read_found(search,
				 open_regular(resolver->folder_fd,
					      path.data + strlen(resolver->folder), err),
				 path.data, err);
	if (!map)
		map = read_inner_map(search, err);
	if (!map && place_in_our_tmp(&place, (pid_t)search->pid, "map", err))
		map = read_map_at(search, &place, err);
	return map;
}

bool search_sources(struct resolver *resolver, struct target *target, struct error *err)
{
	struct search search = { resolver, target, target->process->pid, false };

	if (!find_saved_journals(&search, err) || !find_journal_in_tmp(&search, "journal", err) ||
	    !find_journal_in_tmp(&search, "lua.journal", err) || !find_jitdump(&search, err) ||
	    !use_given(&search, err))
		return false;
	/* Beside a journal, a map adds only the names that are no longer true. */
	return search.has_journal || use(&search, read_plain_map(&search, err), err);
}
