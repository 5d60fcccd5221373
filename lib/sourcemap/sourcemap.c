/* Finds each script's map, and decides whether the script is the one that ran. */
#include "lib/sourcemap/sourcemap.h"

#include "lib/base/clock.h"
#include "lib/base/hash.h"
#include "lib/base/strset.h"
#include "lib/proc/rootfile.h"
#include "lib/sourcemap/lookup.h"
#include "lib/sourcemap/url.h"

#include <inttypes.h>

/* A process's start is known to a clock tick. */
#define TIME_SLACK (20 * NS_PER_MS)

/* A script that has a map. */
struct entry {
	struct mapped_script mapped;
	struct text map_file; /* as it was read, until it is copied; empty for an inline one */
	struct script_copy copy;
	bool is_copied;
	bool is_reported;
};

/* A script as one process had it. */
struct use {
	struct entry *entry; /* NULL if there is no map */
	uint64_t key;
	bool is_kept;
};

struct sourcemaps {
	struct script_store store;
	struct strset identities;
	VEC(struct entry *) entries; /* numbered like `identities`; NULL where there is no map */
	VEC(struct entry *) inline_entries;
	VEC(struct use) uses;
	struct u64map use_by_key;
	size_t problems;
	struct error first_problem;
	bool store_failed;
	struct error store_failure;
};

struct sourcemaps *sourcemaps_new(void)
{
	return calloc(1, sizeof(struct sourcemaps));
}

void sourcemaps_set_store(struct sourcemaps *maps, struct script_store store)
{
	maps->store = store;
}

static void free_entry(struct entry *entry)
{
	if (!entry)
		return;
	mapped_script_deinit(&entry->mapped);
	text_deinit(&entry->map_file);
	free(entry);
}

void sourcemaps_free(struct sourcemaps *maps)
{
	if (!maps)
		return;
	vec_for_each(entry, &maps->entries)
		free_entry(*entry);
	vec_for_each(entry, &maps->inline_entries)
		free_entry(*entry);
	vec_deinit(&maps->entries);
	vec_deinit(&maps->inline_entries);
	strset_deinit(&maps->identities);
	vec_deinit(&maps->uses);
	u64map_deinit(&maps->use_by_key);
	free(maps);
}

static void note_problem(struct sourcemaps *maps, const struct error *err)
{
	if (!maps->problems++)
		maps->first_problem = *err;
}

/* Where a script is read: at its own path in the process's root, or else as a copy. */
struct origin {
	const char *path;
	int root;
	bool is_copy;
	struct script_copy copy;
	struct rootfile file;
};

static void origin_deinit(struct origin *origin)
{
	rootfile_deinit(&origin->file);
}

static bool read_map_file(const struct origin *origin, const char *path, struct text *json,
			  struct error *err)
{
	CLEANUP(rootfile_deinit) struct rootfile file = { 0 };

	return rootfile_find(&file, origin->root, origin->is_copy ? origin->copy.map : path, err) &&
	       rootfile_read(&file, SCRIPT_SIZE_MAX, json, err);
}

/*
 * Sets `map_path`, and reads the map into `inline_map` or the entry's `map_file`. The code ENOMSG
 * means that the script has no map, and that this is no surprise.
 */
static bool fetch_map(struct entry *entry, const struct origin *origin, struct text *inline_map,
		      struct error *err)
{
	struct text *path = &entry->mapped.map_path;
	const char *script = origin->path;
	struct span url;
	bool named = url_of_map(text_span(&entry->mapped.code), &url);

	if (named && url_add_data(inline_map, url)) {
		text_add(path, span_of(script));
		return (!inline_map->failed && !path->failed) || error_nomem(err);
	}
	/* A script that names a server's map may well have it beside itself too. */
	if (!named || !url_add_path(path, span_of(script), span_cut(&url, '?'))) {
		text_truncate(path, 0);
		text_printf(path, "%s.map", script);
	}
	if (read_map_file(origin, text_string(path), &entry->map_file, err))
		return true;
	/* Many packages are published without the maps that they name. */
	if (err->code == ENOENT && (!named || strstr(script, "/node_modules/")))
		err->code = ENOMSG;
	return false;
}

static bool load(struct entry *entry, const struct origin *origin, struct error *err)
{
	CLEANUP(text_deinit) struct text inline_map = { 0 };

	entry->copy = origin->copy;
	entry->is_copied = origin->is_copy;
	if (!rootfile_read(&origin->file, SCRIPT_SIZE_MAX, &entry->mapped.code, err) ||
	    !fetch_map(entry, origin, &inline_map, err))
		return false;
	return mapped_script_parse(&entry->mapped,
				   text_span(inline_map.size ? &inline_map : &entry->map_file),
				   err) ||
	       error_prefix(err, "%s", text_string(&entry->mapped.map_path));
}

static struct entry *load_new(struct sourcemaps *maps, const struct origin *origin)
{
	struct entry *entry = calloc(1, sizeof(*entry));
	struct error err;

	if (entry ? load(entry, origin, &err) : error_nomem(&err)) {
		if (origin->is_copy || !maps->store.may_add)
			text_deinit(&entry->map_file);
		return entry;
	}
	if (err.code != ENOMSG)
		note_problem(maps, &err);
	free_entry(entry);
	return NULL;
}

static uint64_t wall_ns(struct timespec time)
{
	return time.tv_sec < 0 ? 0 : (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}

/* An archive can give a file any modification time, even a future one. */
uint64_t script_modified(const struct stat *info)
{
	return MIN(wall_ns(info->st_mtim), wall_ns(info->st_ctim));
}

bool script_is_newer(uint64_t modified, uint64_t time)
{
	return time && modified > time + TIME_SLACK;
}

static bool find_origin(const struct sourcemaps *maps, int root, uint64_t key,
			struct origin *origin)
{
	struct error ignored;

	origin->root = maps->store.folder_fd;
	origin->is_copy = store_find(&maps->store, key, &origin->copy) &&
			  rootfile_find(&origin->file, origin->root, origin->copy.script, &ignored);
	if (origin->is_copy)
		return true;
	rootfile_deinit(&origin->file);
	origin->root = root;
	if (!rootfile_find(&origin->file, root, origin->path, &ignored))
		return false;
	origin->copy.modified = script_modified(&origin->file.info);
	return true;
}

/* The inode is part of the identity, since one path may be different files in two containers. */
static void find_entry(struct sourcemaps *maps, int root, struct span file, struct use *use)
{
	AUTO_FREE char *path = strndup(file.data, file.size);
	CLEANUP(origin_deinit) struct origin origin = { .path = path };
	CLEANUP(text_deinit) struct text identity = { 0 };
	uint32_t id;

	if (!path || !find_origin(maps, root, use->key, &origin))
		return;
	text_printf(&identity, "%ju %ju %" PRIu64 " %s", (uintmax_t)origin.file.info.st_dev,
		    (uintmax_t)origin.file.info.st_ino, origin.copy.modified, path);
	if (identity.failed || !vec_reserve(&maps->entries, maps->entries.count + 1) ||
	    !strset_intern(&maps->identities, text_span(&identity), &id))
		return;
	if (id == maps->entries.count)
		maps->entries.items[maps->entries.count++] = load_new(maps, &origin);
	use->entry = maps->entries.items[id];
	use->is_kept = origin.is_copy;
}

static void report_change(struct sourcemaps *maps, struct entry *entry, struct span file,
			  const char *how)
{
	struct error err;

	if (entry->is_reported)
		return;
	entry->is_reported = true;
	error_set(&err, "%.*s %s", SPAN_ARGS(file), how);
	note_problem(maps, &err);
}

/* NULL unless the script has a map, and may be the one that ran. Lasts until the next call. */
static struct use *find_use(struct sourcemaps *maps, struct script_home home, struct span file)
{
	struct use new = { .key = store_key(&maps->store, home.process, file) }, *use;

	if (!span_starts(file, "/"))
		return NULL;
	if (!u64map_find(&maps->use_by_key, new.key)) {
		find_entry(maps, home.root, file, &new);
		if (!vec_push(&maps->uses, new) ||
		    !u64map_set(&maps->use_by_key, new.key, maps->uses.count - 1))
			return NULL;
	}
	use = &maps->uses.items[*u64map_find(&maps->use_by_key, new.key)];
	if (!use->entry || !script_is_newer(use->entry->copy.modified, home.compiled))
		return use->entry ? use : NULL;
	report_change(maps, use->entry, file,
		      "has changed since it was compiled\n"
		      "    put back the build that ran, with its file times (cp -p)");
	return NULL;
}

/*
 * Copies a script to the store. That waits until the script has named something, since a copy of
 * the wrong build would hide the right one.
 */
static void keep(struct sourcemaps *maps, struct use *use)
{
	struct entry *entry = use->entry;
	struct error err;

	if (use->is_kept || !maps->store.may_add || !maps->store.recording)
		return;
	use->is_kept = true;
	entry->is_copied =
		entry->is_copied || store_add_copy(&maps->store, text_span(&entry->mapped.code),
						   text_span(&entry->map_file), &entry->copy, &err);
	text_deinit(&entry->map_file);
	if (entry->is_copied && store_add_key(&maps->store, use->key, &entry->copy, &err))
		return;
	error_hint(&err, "to resolve again, keep the scripts and their source maps as they are");
	maps->store_failure = err;
	maps->store_failed = true;
	maps->store.may_add = false;
}

bool sourcemaps_function(struct sourcemaps *maps, struct script_home home,
			 const struct source_place *generated, struct source_place *original)
{
	struct use *use = find_use(maps, home, generated->file);

	if (!use)
		return false;
	/*
	 * A script that is newer than its process was either deployed over the one that runs, or
	 * built by the process itself. Only its text can tell which.
	 */
	if (script_is_newer(use->entry->copy.modified, home.started) &&
	    !mapped_script_confirms(&use->entry->mapped, generated)) {
		report_change(maps, use->entry, generated->file,
			      "is newer than its process, so only functions that are plainly still "
			      "in their places were mapped");
		return false;
	}
	if (!mapped_script_function(&use->entry->mapped, generated, original))
		return false;
	keep(maps, use);
	return true;
}

bool sourcemaps_line(struct sourcemaps *maps, struct script_home home,
		     const struct source_place *generated, struct source_place *original)
{
	struct use *use = find_use(maps, home, generated->file);

	if (!use || !mapped_script_line(&use->entry->mapped, generated, original))
		return false;
	keep(maps, use);
	return true;
}

struct mapped_script *sourcemaps_add_inline(struct sourcemaps *maps, struct span path,
					    struct span json)
{
	struct entry *entry = calloc(1, sizeof(*entry));
	struct error err;

	if (!entry || !vec_push(&maps->inline_entries, entry)) {
		free(entry);
		return NULL;
	}
	text_add(&entry->mapped.map_path, path);
	if (mapped_script_parse(&entry->mapped, json, &err))
		return &entry->mapped;
	error_prefix(&err, "%.*s", SPAN_ARGS(path));
	note_problem(maps, &err);
	return NULL;
}

bool sourcemaps_has_copy(const struct sourcemaps *maps, struct script_home home, struct span path)
{
	struct script_copy copy;

	return store_find(&maps->store, store_key(&maps->store, home.process, path), &copy);
}

const struct error *sourcemaps_store_failure(const struct sourcemaps *maps)
{
	return maps->store_failed ? &maps->store_failure : NULL;
}

size_t sourcemaps_problems(const struct sourcemaps *maps, const struct error **first)
{
	*first = &maps->first_problem;
	return maps->problems;
}
