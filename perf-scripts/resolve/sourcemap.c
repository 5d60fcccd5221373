/* Finds each script's map, and keeps it. */
#include "perf-scripts/resolve/sourcemap.h"

#include "lib/base/strset.h"
#include "lib/proc/rootfile.h"
#include "perf-scripts/resolve/sourcemap_lookup.h"
#include "perf-scripts/resolve/sourcemap_url.h"

#define FILE_SIZE_MAX (256 * MIB)

struct sourcemaps {
	struct strset keys;		     /* a script's identity and path */
	VEC(struct mapped_script *) scripts; /* numbered like `keys`; NULL where there is no map */
	size_t problems;
	struct error first_problem;
};

struct sourcemaps *sourcemaps_new(void)
{
	return calloc(1, sizeof(struct sourcemaps));
}

static void free_script(struct mapped_script *mapped)
{
	if (mapped)
		mapped_script_deinit(mapped);
	free(mapped);
}

void sourcemaps_free(struct sourcemaps *maps)
{
	if (!maps)
		return;
	vec_for_each(mapped, &maps->scripts)
		free_script(*mapped);
	vec_deinit(&maps->scripts);
	strset_deinit(&maps->keys);
	free(maps);
}

static bool read_map_file(int root, const char *path, struct text *json, struct error *err)
{
	CLEANUP(rootfile_deinit) struct rootfile file = { 0 };

	return rootfile_find(&file, root, path, err) &&
	       rootfile_read(&file, FILE_SIZE_MAX, json, err);
}

/* Sets `map_path` and `json`. Fails with the code ENOMSG if no map was to be expected. */
static bool fetch_map(struct mapped_script *mapped, int root, const char *script, struct text *json,
		      struct error *err)
{
	struct text *path = &mapped->map_path;
	struct span url;
	bool named = url_of_map(text_span(&mapped->code), &url);

	if (named && url_add_data(json, url)) {
		text_add(path, span_of(script));
		return (!json->failed && !path->failed) || error_nomem(err);
	}
	/* A script that names a server's map may well have it beside itself too. */
	if (!named || !url_add_path(path, span_of(script), span_cut(&url, '?'))) {
		text_truncate(path, 0);
		text_printf(path, "%s.map", script);
	}
	if (read_map_file(root, text_string(path), json, err))
		return true;
	/* Many packages are published without the maps that they name. */
	if (err->code == ENOENT && (!named || strstr(script, "/node_modules/")))
		err->code = ENOMSG;
	return false;
}

static bool load(struct mapped_script *mapped, int root, const char *script, struct error *err)
{
	CLEANUP(text_deinit) struct text json = { 0 };

	if (!fetch_map(mapped, root, script, &json, err))
		return false;
	return mapped_script_parse(mapped, text_span(&json), err) ||
	       error_prefix(err, "%s", text_string(&mapped->map_path));
}

static struct mapped_script *load_new(struct sourcemaps *maps, int root,
				      const struct rootfile *script)
{
	struct mapped_script *mapped = calloc(1, sizeof(*mapped));
	struct error err;

	if (!mapped)
		error_nomem(&err);
	else if (rootfile_read(script, FILE_SIZE_MAX, &mapped->code, &err) &&
		 load(mapped, root, script->path, &err))
		return mapped;
	if (err.code != ENOMSG && !maps->problems++)
		maps->first_problem = err;
	free_script(mapped);
	return NULL;
}

/* The inode is part of the key, since one path may be different files in different containers. */
static struct mapped_script *find_script(struct sourcemaps *maps, int root, struct span file)
{
	AUTO_FREE char *path = span_starts(file, "/") ? strndup(file.data, file.size) : NULL;
	CLEANUP(rootfile_deinit) struct rootfile script = { 0 };
	CLEANUP(text_deinit) struct text key = { 0 };
	struct error ignored;
	uint32_t id;

	if (!path || !rootfile_find(&script, root, path, &ignored))
		return NULL;
	text_printf(&key, "%ju %ju %s", (uintmax_t)script.info.st_dev,
		    (uintmax_t)script.info.st_ino, path);
	if (key.failed || !vec_reserve(&maps->scripts, maps->scripts.count + 1) ||
	    !strset_intern(&maps->keys, text_span(&key), &id))
		return NULL;
	if (id == maps->scripts.count)
		maps->scripts.items[maps->scripts.count++] = load_new(maps, root, &script);
	return maps->scripts.items[id];
}

bool sourcemaps_function(struct sourcemaps *maps, int root, const struct source_place *generated,
			 struct source_place *original)
{
	struct mapped_script *mapped = find_script(maps, root, generated->file);

	return mapped && mapped_script_function(mapped, generated, original);
}

bool sourcemaps_line(struct sourcemaps *maps, int root, const struct source_place *generated,
		     struct source_place *original)
{
	struct mapped_script *mapped = find_script(maps, root, generated->file);

	return mapped && mapped_script_line(mapped, generated, original);
}

size_t sourcemaps_problems(const struct sourcemaps *maps, const struct error **first)
{
	*first = &maps->first_problem;
	return maps->problems;
}
