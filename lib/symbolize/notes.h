/*
 * What runtimes have to say about a recording, such as how often compiled code was flushed. Resolve
 * keeps the notes in its symbol files, so that they travel with the names.
 */
#ifndef PERFMAP_SYMBOLIZE_NOTES_H
#define PERFMAP_SYMBOLIZE_NOTES_H

#include "lib/base/strset.h"
#include "lib/base/text.h"

struct note {
	const char *key;  /* its name in JSON; there may be one note of a key for each process */
	const char *text; /* one line for people, or "" if it is not worth one */
	const char *json; /* a JSON value */
};

/* All zeroes is an empty set. */
struct notes {
	struct strset stored;
};

void notes_deinit(struct notes *notes);

/* Copies the note, unless it is there already. One that does not fit in memory is left out. */
void notes_add(struct notes *notes, struct note note);

bool notes_get(const struct notes *notes, size_t index, struct note *out);

/* In a symbol file, each is its three strings with their NULs. */
void note_store(struct text *out, struct note note);
void notes_add_stored(struct notes *notes, struct span stored);

#endif
