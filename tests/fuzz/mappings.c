/* Seeds: maps/process.maps */
#include "lib/proc/maps.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(mappings_deinit) struct mappings mappings = { 0 };
	struct error err;

	text_add(&mappings.source, (struct span){ (const char *)data, size });
	process_stat_field(text_span(&mappings.source), 22);
	if (mappings_parse(&mappings, "maps", &err))
		vec_for_each(mapping, &mappings)
			mappings_find(&mappings, mapping->start + strlen(mapping->path));
	return 0;
}
