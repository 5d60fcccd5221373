/*
 * All that a new runtime needs in the symbolizer: this folder, and a line in the table. Its
 * functions are spelt "toy!NAME", and a journal record "inlined NAME" says that the code before it
 * has that function inlined.
 */
#include "lib/symbolize/unwind/site.h"

static const struct language toy_language = { .name = "Toy",
					      .symbol_file = "toy.so",
					      .anonymous = "" };

struct toy {
	char inlined[32];
};

static bool parse(struct span name, struct name_parts *parts)
{
	if (!span_skip(&name, "toy!") && !span_skip(&name, "Toy:"))
		return false;
	*parts = (struct name_parts){ .language = &toy_language, .function = name };
	return true;
}

static void *open_toy(struct survey *survey, struct error *err)
{
	struct toy *toy = calloc(1, sizeof(*toy));

	(void)survey;
	if (!toy)
		error_nomem(err);
	return toy;
}

static bool take_record(void *state, struct source *journal, const struct journal_record *record,
			struct error *err)
{
	struct toy *toy = state;

	(void)journal, (void)err;
	if (span_is(record->kind, "inlined"))
		snprintf(toy->inlined, sizeof(toy->inlined), "%.*s", SPAN_ARGS(record->fields));
	return true;
}

static void name_code(void *state, const struct walk *walk, const struct hit *hit,
		      struct site *site)
{
	const struct toy *toy = state;
	const struct name_parts inlined = { .language = &toy_language,
					    .function = span_of(toy->inlined) };

	site_name_plainly(walk, hit, site);
	site->callers =
		frame_table_list(walk->table, (const struct frame *[]){ site->frame, NULL });
	site->frame = walk_function(walk, span_of(""), &inlined)->frame;
}

static void add_notes(const void *state, struct notes *notes)
{
	(void)state;
	notes_add(notes, (struct note){ "toys", "one toy was wound up", "1" });
}

const struct spelling toy_spelling = { &toy_language, parse };

const struct runtime toy_runtime = {
	.name = "toy",
	.language = &toy_language,
	.open = open_toy,
	.close = free,
	.take_record = take_record,
	.name_code = name_code,
	.add_notes = add_notes,
};
