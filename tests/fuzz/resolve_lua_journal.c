/* Seeds: lua/luajit.journal */
#include "lib/symbolize/runtimes/luajit/journal.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(lua_journal_deinit) struct lua_journal journal = { 0 };
	const struct luajit_interpreter *interpreter;

	for (struct span rest = { (const char *)data, size }; rest.size;) {
		struct journal_record record = { .fields = span_cut(&rest, '\n') };

		span_to_u64(span_cut(&record.fields, '\t'), &record.time);
		record.kind = span_cut(&record.fields, '\t');
		lua_journal_take(&journal, &record);
	}
	interpreter = lua_journal_interpreter(&journal, size);
	if (interpreter && (interpreter->prologue_count > LUAJIT_MAX_EDGES ||
			    interpreter->epilogue_count > LUAJIT_MAX_EDGES))
		abort();
	for (size_t i = 0; i < journal.tables.count; i++) {
		const struct lua_table wanted = journal.tables.items[i];
		const struct lua_table *table =
			lua_journal_table(&journal, wanted.start, wanted.time);

		if (!table)
			abort();
		lua_journal_value(&journal, table, size % 256);
	}
	return 0;
}
