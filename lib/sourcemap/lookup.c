#include "lib/sourcemap/lookup.h"

#include "lib/sourcemap/syntax.h"
#include "lib/sourcemap/url.h"

/* V8 infers names such as `a.b.c` from assignments. Only the last few parts are looked up. */
#define NAME_PARTS_MAX 8
/* A minifier deals out names up to this size afresh in each build. */
#define MINIFIED_NAME_MAX 3

bool mapped_script_parse(struct mapped_script *mapped, struct span json, struct error *err)
{
	return segments_parse(&mapped->table, json, err) &&
	       (script_init(&mapped->script, text_span(&mapped->code)) || error_nomem(err));
}

void mapped_script_deinit(struct mapped_script *mapped)
{
	text_deinit(&mapped->code);
	text_deinit(&mapped->map_path);
	script_deinit(&mapped->script);
	segments_deinit(&mapped->table);
	text_deinit(&mapped->name);
	text_deinit(&mapped->file);
}

/*
 * Helpers that a compiler adds have no segments, so in a minified line they seem to belong to the
 * code before them. A segment that starts the line may be all that a coarse map has for it.
 */
static const struct segment *segment_of_head(const struct mapped_script *mapped, size_t place)
{
	const struct segment *segment =
		segments_find(&mapped->table, script_position(&mapped->script, place));
	size_t start;

	if (!segment || !segment->generated.column)
		return segment;
	script_offset(&mapped->script, segment->generated, &start);
	return js_in_one_statement(mapped->script.text, start, place) ? segment : NULL;
}

static const struct segment *segment_at(const struct mapped_script *mapped, size_t place)
{
	struct position position = script_position(&mapped->script, place);
	const struct segment *segment = segments_find(&mapped->table, position);

	return segment && segment->generated.column == position.column ? segment : NULL;
}

/* A map lists only the names that were changed, so a word without one stands for itself. */
static struct span original_word(const struct mapped_script *mapped, struct span word)
{
	const struct segment *segment = segment_at(mapped, (size_t)(word.data - mapped->code.data));

	if (!segment || segment->name == SEGMENT_NONE)
		return word;
	return mapped->table.names.items[segment->name];
}

/* The part after the last dot, or after the space in `get total`. */
static struct span last_part(struct span name)
{
	size_t start = name.size;

	while (start && name.data[start - 1] != '.' && name.data[start - 1] != ' ')
		start--;
	return (struct span){ name.data + start, name.size - start };
}

static void add_renamed(struct mapped_script *mapped, size_t place, struct span name)
{
	struct span parts[NAME_PARTS_MAX];
	struct span word = js_name_before(mapped->script.text, place, last_part(name));
	size_t count = 0;

	while (word.size && span_equal(word, last_part(name))) {
		parts[count++] = original_word(mapped, word);
		name.size -= word.size;
		word = js_owner_of(mapped->script.text, word);
		if (count == NAME_PARTS_MAX || !span_ends(name, ".") ||
		    !span_equal(word, last_part((struct span){ name.data, name.size - 1 })) ||
		    !word.size)
			break;
		name.size--;
	}
	text_add(&mapped->name, name);
	while (count--) {
		text_add(&mapped->name, parts[count]);
		text_add(&mapped->name, span_of(count ? "." : ""));
	}
}

/* A minifier drops the name of a function that it inlines, but the original text still has it. */
static void add_dropped_name(struct mapped_script *mapped, size_t place)
{
	const struct segment *head = segment_at(mapped, js_head_start(mapped->script.text, place));
	struct mapped_source *source = head ? &mapped->table.sources.items[head->source] : NULL;
	size_t offset;

	if (!source ||
	    (!source->script.marks.count && !script_init(&source->script, source->content)))
		return;
	if (script_offset(&source->script, head->original, &offset))
		text_add(&mapped->name, js_declared_name(source->content, offset));
}

static void add_file(struct mapped_script *mapped, const struct mapped_source *source)
{
	CLEANUP(text_deinit) struct text url = { 0 };

	if (source->root.size && !span_starts(source->url, "/") &&
	    !memmem(source->url.data, source->url.size, "://", strlen("://"))) {
		text_add(&url, source->root);
		text_add(&url, span_of(span_ends(source->root, "/") ? "" : "/"));
	}
	text_add(&url, source->url);
	/* In its eval modes, webpack adds a hash to each source as a query. */
	if (!mapped->code.size && url.data && span_starts(text_span(&url), "webpack://"))
		text_truncate(&url, strcspn(url.data, "?"));
	url_add_path(&mapped->file, text_span(&mapped->map_path), text_span(&url));
	mapped->file.failed |= url.failed;
}

static bool answer(struct mapped_script *mapped, const struct segment *segment, bool with_column,
		   struct source_place *original)
{
	if (!segment)
		return false;
	text_truncate(&mapped->file, 0);
	add_file(mapped, &mapped->table.sources.items[segment->source]);
	*original = (struct source_place){
		.name = text_span(&mapped->name),
		.file = text_span(&mapped->file),
		.line = segment->original.line + 1,
		.column = with_column ? segment->original.column + 1 : 0,
	};
	return !mapped->name.failed && !mapped->file.failed;
}

bool mapped_script_line(struct mapped_script *mapped, const struct source_place *generated,
			struct source_place *original)
{
	struct position position = { generated->line - 1, generated->column - 1 };

	text_truncate(&mapped->name, 0);
	if (!generated->line)
		return false;
	return answer(mapped,
		      generated->column ? segments_find(&mapped->table, position)
					: segments_find_line(&mapped->table, position.line),
		      generated->column, original);
}

/* Without a column, a function is known by being the only one of its name on the line. */
static bool search_line(const struct mapped_script *mapped, const struct source_place *generated,
			size_t *place)
{
	struct span text = mapped->script.text, name = last_part(generated->name);
	size_t from, another;

	if (!script_offset(&mapped->script, (struct position){ generated->line - 1, 0 }, &from))
		return false;
	script_offset(&mapped->script, (struct position){ generated->line, 0 }, &text.size);
	return js_next_function(text, name, &from, place) &&
	       !js_next_function(text, name, &from, &another);
}

static bool locate(const struct mapped_script *mapped, const struct source_place *generated,
		   size_t *place)
{
	struct position position = { generated->line - 1, generated->column - 1 };

	if (!generated->column)
		return search_line(mapped, generated, place);
	return script_offset(&mapped->script, position, place) &&
	       js_is_function_at(mapped->script.text, *place, last_part(generated->name));
}

static bool is_top_level(const struct source_place *generated)
{
	return !generated->name.size && generated->line == 1 && generated->column == 1;
}

bool mapped_script_confirms(const struct mapped_script *mapped,
			    const struct source_place *generated)
{
	struct span name = last_part(generated->name);
	size_t place;

	if (is_top_level(generated))
		return true;
	if (!generated->line || (!generated->column && name.size <= MINIFIED_NAME_MAX) ||
	    !locate(mapped, generated, &place))
		return false;
	return !name.size || js_name_before(mapped->script.text, place, name).size;
}

/* The code around all functions belongs to no one source, unless there is only one. */
static bool top_level(struct mapped_script *mapped, const struct source_place *generated,
		      struct source_place *original)
{
	const struct segment start = { .source = 0 };

	return mapped->table.sources.count == 1 && mapped->table.sources.items[0].url.size &&
	       answer(mapped, &start, generated->column, original);
}

bool mapped_script_function(struct mapped_script *mapped, const struct source_place *generated,
			    struct source_place *original)
{
	size_t place;

	text_truncate(&mapped->name, 0);
	if (!generated->line)
		return false;
	if (is_top_level(generated))
		return top_level(mapped, generated, original);
	/* Without the text the identifier cannot be found, but loaders seldom rename it. */
	if (!mapped->code.size) {
		struct position start = { generated->line - 1, generated->column - 1 };

		text_add(&mapped->name, generated->name);
		return answer(mapped, segments_find(&mapped->table, start), true, original);
	}
	if (!locate(mapped, generated, &place)) {
		text_add(&mapped->name, generated->name);
		return !generated->column &&
		       answer(mapped, segments_find_line(&mapped->table, generated->line - 1),
			      false, original);
	}
	if (generated->name.size)
		add_renamed(mapped, place, generated->name);
	else
		add_dropped_name(mapped, place);
	return answer(mapped, segment_of_head(mapped, place), generated->column, original);
}
