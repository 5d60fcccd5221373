#include "lib/symbolize/runtimes/v8/scripts.h"

#include "lib/symbolize/runtimes/v8/spelling.h"

/* In known_code.own: its name came through a source map, so its lines must do so too. */
#define SOURCE_MAPPED 1

struct script_home v8_script_home(const struct walk *walk, const struct hit *hit)
{
	const struct perf_process *process = walk->target->process;
	const struct recording_clock *clock = &walk->survey->clock;
	struct script_home home = { .root = target_root(walk->survey, walk->target),
				    .process = hash_u64(process->life.from) ^ process->pid };

	if (hit->source->timeless)
		return home;
	home.compiled = clock_wall_ns(clock, hit->place.from);
	home.started = clock_wall_ns(clock, MAX(process->life.from, hit->source->process_start));
	return home;
}

static void add_function(struct sourcemaps *maps, const struct walk *walk, const struct hit *hit,
			 struct known_code *known)
{
	CLEANUP(text_deinit) struct text path = { 0 };
	struct name_parts parts = walk_parts_of(hit->place.code);
	struct source_place generated = { parts.function, { 0 }, parts.line, parts.column };
	struct source_place original;

	name_source_path(&path, &parts);
	generated.file = text_span(&path);
	if (maps && parts.file.data &&
	    sourcemaps_function(maps, v8_script_home(walk, hit), &generated, &original)) {
		parts = (struct name_parts){ &js_language,  original.name,   original.file,
					     original.line, original.column, false };
		known->own = SOURCE_MAPPED;
	}
	known->function = walk_function(walk, hit->place.code->name, &parts);
}

/* For a position in a script as it ran, which a source map may move. */
static const struct frame *frame_at(struct sourcemaps *maps, const struct walk *walk,
				    const struct hit *hit, const struct jitdump_line *at)
{
	const struct known_code *known = &hit->source->known[hit->place.id];
	struct source_place generated = { .line = at->line, .column = at->column }, original;
	struct name_parts parts = walk_parts_of(hit->place.code);
	CLEANUP(text_deinit) struct text path = { 0 };

	if (at->file)
		name_set_file(&parts, span_of(at->file));
	if (!parts.file.data || (!at->file && known->own != SOURCE_MAPPED))
		return frame_table_at(walk->table, known->function, NULL, at->line);
	name_source_path(&path, &parts);
	generated.file = text_span(&path);
	if (maps && sourcemaps_line(maps, v8_script_home(walk, hit), &generated, &original))
		return frame_table_at(walk->table, known->function, original.file.data,
				      original.line);
	if (!at->file)
		return known->function->frame;
	return frame_table_at(walk->table, known->function, text_string(&path), at->line);
}

void v8_name_code(struct sourcemaps *maps, const struct walk *walk, const struct hit *hit,
		  struct site *site)
{
	struct known_code *known = &hit->source->known[hit->place.id];
	const struct code *code = hit->place.code;
	struct jitdump_line at;

	if (!known->function)
		add_function(maps, walk, hit, known);
	site->frame = known->function->frame;
	if (hit->source->kind == SOURCE_JITDUMP &&
	    jitdump_find_line(&hit->source->dump, code, v8_script_of(code->name),
			      site->address - hit->place.start, &at))
		site->frame = frame_at(maps, walk, hit, &at);
}
