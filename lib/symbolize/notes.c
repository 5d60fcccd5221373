#include "lib/symbolize/notes.h"

void notes_deinit(struct notes *notes)
{
	strset_deinit(&notes->stored);
}

void note_store(struct text *out, struct note note)
{
	text_printf(out, "%s%c%s%c%s%c", note.key, '\0', note.text, '\0', note.json, '\0');
}

void notes_add(struct notes *notes, struct note note)
{
	CLEANUP(text_deinit) struct text stored = { 0 };
	uint32_t unused;

	note_store(&stored, note);
	if (!stored.failed)
		strset_intern(&notes->stored, text_span(&stored), &unused);
}

static bool take_note(struct span *stored, struct note *out)
{
	const char **fields[] = { &out->key, &out->text, &out->json };

	for (size_t i = 0; i < ARRAY_SIZE(fields); i++) {
		if (!stored->size || !memchr(stored->data, '\0', stored->size))
			return false;
		*fields[i] = span_cut(stored, '\0').data;
	}
	return true;
}

void notes_add_stored(struct notes *notes, struct span stored)
{
	for (struct note note; take_note(&stored, &note);)
		notes_add(notes, note);
}

bool notes_get(const struct notes *notes, size_t index, struct note *out)
{
	struct span stored;

	if (index >= strset_count(&notes->stored))
		return false;
	stored = strset_get(&notes->stored, (uint32_t)index);
	return take_note(&stored, out);
}
