#include "lib/symbolize/runtimes/v8/described.h"

#include "lib/sourcemap/compare.h"
#include "lib/sourcemap/lookup.h"
#include "lib/symbolize/runtimes/v8/cpu.h"
#include "lib/symbolize/runtimes/v8/scripts.h"
#include "lib/symbolize/runtimes/v8/spelling.h"

#include <inttypes.h>

/* Follows a file's name where lines are not that file's own, but those of what it was turned into.
 */
#define GENERATED "[generated]"

/* What is worked out once for each script. */
struct script_view {
	struct text path;  /* at which to look for its file */
	struct text shown; /* the file in the names of functions that no map covers */
	bool may_use_file; /* for its source map */
	bool is_generated;
	bool tried_inline_map;
	struct mapped_script *inline_map;
	struct u64map functions; /* to an index in `known` */
	VEC(struct known_code) known;
};

/* In known_code.own: the map that gave the function's place, which must give its lines too. */
enum {
	BY_NO_MAP,
	BY_FILE_MAP,
	BY_INLINE_MAP,
};

struct naming {
	struct sourcemaps *maps;
	const struct walk *walk;
	const struct source *journal;
	struct script_home home;
	bool has_columns;
};

bool v8_take_description(struct source *journal, const struct journal_record *record,
			 struct error *err)
{
	if (!journal->tables)
		journal->tables = calloc(1, sizeof(struct v8_records));
	return (journal->tables && v8_records_take(journal->tables, journal->timeline, record)) ||
	       error_nomem(err);
}

void v8_free_descriptions(struct source *journal)
{
	struct v8_records *records = journal->tables;

	if (!records)
		return;
	vec_for_each(script, &records->scripts) {
		struct script_view *view = (*script)->user;

		if (!view)
			continue;
		text_deinit(&view->path);
		text_deinit(&view->shown);
		u64map_deinit(&view->functions);
		vec_deinit(&view->known);
		free(view);
	}
	v8_records_deinit(records);
	free(records);
	journal->tables = NULL;
}

const char *v8_unread_reason(const struct source *journal)
{
	const struct v8_records *records = journal->tables;

	return records && records->unread.size ? records->unread.data : NULL;
}

/* V8 runs none of these as they are, but for Node's stripping of types, which moves nothing. */
static bool needs_compiling(const struct v8_recorded_script *script, struct span path)
{
	static const char *const suffixes[] = { ".ts",	".mts",	   ".cts", ".tsx",
						".jsx", ".coffee", ".vue", ".svelte" };

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (span_ends(path, suffixes[i]))
			return span_starts(path, "/") && !script->source_url.size;
	return false;
}

static enum script_match compare_with_file(const struct naming *naming,
					   const struct v8_recorded_script *script,
					   const struct text *path)
{
	if (sourcemaps_has_copy(naming->maps, naming->home, text_span(path)))
		return SCRIPT_SAME;
	/* A script with an offset is only a part of its file. */
	if (script->line_offset || script->column_offset ||
	    strcmp(naming->journal->owner.boot_id, naming->walk->survey->boot_id) != 0)
		return SCRIPT_UNKNOWN;
	return script_compare(naming->home, text_string(path), script->lines->ends,
			      script->lines->count);
}

static void look_at_script(const struct naming *naming, const struct v8_recorded_script *script,
			   struct script_view *view)
{
	struct span name = text_span(&script->name);
	struct name_parts parts = { 0 };
	enum script_match match;
	bool is_webpack;

	if (script->source_url.size && !span_starts(name, "/") && !span_starts(name, "file://"))
		name = text_span(&script->source_url);
	else if (script->hash)
		name.size = 0;
	is_webpack = span_starts(name, "webpack://") || span_starts(name, "webpack-internal://");
	if (is_webpack)
		name_drop_suffix(&name, "?");
	name_set_file(&parts, name);
	name_source_path(&view->path, &parts);
	name_add_script(&view->shown, &parts);
	if (!name.size)
		text_printf(&view->shown, "<eval-%08" PRIx32 ">", script->hash);
	if (!naming->maps)
		return;

	match = compare_with_file(naming, script, &view->path);
	view->may_use_file = match == SCRIPT_SAME || (match == SCRIPT_UNKNOWN && !script->map.size);
	if (is_webpack || match == SCRIPT_DIFFERENT ||
	    (match == SCRIPT_UNKNOWN && needs_compiling(script, text_span(&view->path)))) {
		text_add(&view->shown, span_of(GENERATED));
		view->is_generated = true;
	}
}

static struct script_view *view_of(const struct naming *naming, struct v8_recorded_script *script)
{
	if (!script->user && (script->user = calloc(1, sizeof(struct script_view))))
		look_at_script(naming, script, script->user);
	return script->user;
}

/* Within the script's own text, to which its map refers. */
static struct source_place place_at(const struct v8_recorded_script *script, uint32_t offset)
{
	const struct script_view *view = script->user;
	struct position at = v8_lines_find(script->lines, offset);

	return (struct source_place){ span_of(""), text_span(&view->path), at.line + 1,
				      at.column + 1 };
}

static struct position reported_at(const struct v8_recorded_script *script, uint32_t offset)
{
	return v8_reported_position(v8_lines_find(script->lines, offset), script->line_offset,
				    script->column_offset);
}

/* The file comes first, since with its text the names that a minifier changed can be found. */
static uint64_t map_function(const struct naming *naming, const struct v8_recorded_script *script,
			     const struct source_place *generated, struct source_place *original)
{
	struct script_view *view = script->user;

	if (view->may_use_file &&
	    sourcemaps_function(naming->maps, naming->home, generated, original))
		return BY_FILE_MAP;
	if (naming->maps && script->map.size && !view->tried_inline_map) {
		view->inline_map = sourcemaps_add_inline(naming->maps, text_span(&view->path),
							 text_span(&script->map));
		view->tried_inline_map = true;
	}
	return view->inline_map && mapped_script_function(view->inline_map, generated, original)
		       ? BY_INLINE_MAP
		       : BY_NO_MAP;
}

/* `spelt` is the name to keep with --tiers. */
static struct known_code add_function(const struct naming *naming, const struct v8_frame *frame,
				      struct span spelt)
{
	const struct script_view *view = frame->script->user;
	struct source_place generated = place_at(frame->script, frame->start), original;
	struct position at = reported_at(frame->script, frame->start);
	CLEANUP(text_deinit) struct text name = { 0 };
	struct name_parts parts;
	struct known_code known;

	text_add_unescaped(&name, frame->name);
	generated.name = text_span(&name);
	known.own = map_function(naming, frame->script, &generated, &original);
	if (known.own == BY_NO_MAP)
		original = (struct source_place){ generated.name, text_span(&view->shown), at.line,
						  at.column };
	parts = (struct name_parts){ &js_language,
				     original.name,
				     original.file,
				     original.line,
				     naming->has_columns ? original.column : 0,
				     false };
	/* An ES module's URL may have a query, which its path must not. */
	if (known.own == BY_NO_MAP && !view->is_generated &&
	    span_starts(text_span(&frame->script->name), "file://"))
		name_set_file(&parts, text_span(&frame->script->name));
	known.function = walk_function(naming->walk, spelt, &parts);
	return known;
}

static const struct known_code *function_of(const struct naming *naming,
					    const struct v8_frame *frame, struct span spelt)
{
	struct script_view *view = view_of(naming, frame->script);
	uint64_t key = hash_u64(hash_bytes(frame->name) ^ frame->start) ^ hash_bytes(spelt);
	const uint64_t *index = view ? u64map_find(&view->functions, key) : NULL;

	if (index)
		return &view->known.items[*index];
	if (!view || !vec_push(&view->known, add_function(naming, frame, spelt)) ||
	    !u64map_set(&view->functions, key, view->known.count - 1))
		return NULL;
	return &view->known.items[view->known.count - 1];
}

static const struct frame *running_frame(const struct naming *naming, const struct v8_frame *frame,
					 const struct known_code *known)
{
	const struct script_view *view = frame->script->user;
	struct frame_table *table = naming->walk->table;
	struct source_place generated, original;

	if (!frame->source)
		return known->function->frame;
	if (known->own == BY_NO_MAP)
		return frame_table_at(table, known->function, NULL,
				      reported_at(frame->script, frame->source - 1).line);
	generated = place_at(frame->script, frame->source - 1);
	if (known->own == BY_FILE_MAP
		    ? sourcemaps_line(naming->maps, naming->home, &generated, &original)
		    : mapped_script_line(view->inline_map, &generated, &original))
		return frame_table_at(table, known->function, original.file.data, original.line);
	return known->function->frame;
}

/* V8's own name for the code has the place of its function, which ours must equal. */
static bool agrees(const struct v8_frame *outermost, const struct name_parts *logged)
{
	struct position at = reported_at(outermost->script, outermost->start);

	/* A listing gives top-level code no place of its own. */
	return !outermost->start ||
	       (at.line == logged->line && (!logged->column || at.column == logged->column));
}

static bool name_frames(const struct naming *naming, const struct v8_frames *found,
			struct span spelt, struct site *site)
{
	const struct frame *frames[V8_FRAMES_MAX + 1] = { 0 };

	for (size_t i = 0; i < found->count; i++) {
		const struct known_code *known = function_of(
			naming, &found->items[i], i + 1 == found->count ? spelt : span_of(""));

		if (!known)
			return false;
		frames[i] = running_frame(naming, &found->items[i], known);
	}
	site->frame = frames[0];
	if (found->count > 1)
		site->callers = frame_table_list(naming->walk->table, frames + 1);
	return true;
}

bool v8_name_described(struct sourcemaps *maps, const struct walk *walk, const struct hit *hit,
		       struct site *site)
{
	const struct code *code = hit->place.code;
	const struct source *journal = hit->source;
	struct name_parts logged;
	struct v8_frames found;
	enum v8_answer answer;

	if (!journal->tables || journal->runtime != &v8_runtime)
		return false;
	answer = v8_records_find(journal->tables, hit->place.id, site->address - hit->place.start,
				 &found);
	logged = walk_parts_of(code);
	if (!logged.file.data || (answer == V8_UNDESCRIBED && !v8_unread_reason(journal)))
		return false;
	if (answer != V8_FOUND || !agrees(&found.items[found.count - 1], &logged)) {
		site->kind |= V8_SITE_UNREAD;
		return false;
	}
	if (!found.has_table && found.tier == V8_TIER_MAGLEV)
		site->kind |= V8_SITE_NO_TABLE;
	return name_frames(
		&(struct naming){ maps, walk, journal, v8_script_home(walk, hit), logged.column },
		&found, walk->survey->options->keep_tiers ? code->name : span_of(""), site);
}
