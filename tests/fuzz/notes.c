/* Seeds: maps/small.journal */
#include "lib/symbolize/notes.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(notes_deinit) struct notes notes = { 0 };
	CLEANUP(text_deinit) struct text again = { 0 };
	struct note note;

	notes_add_stored(&notes, (struct span){ (const char *)data, size });
	for (size_t i = 0; notes_get(&notes, i, &note); i++)
		note_store(&again, note);
	if (again.size > size)
		abort();
	return 0;
}
