#include "lib/symbolize/runtimes/luajit/journal.h"

/* A process has a new interpreter only when it execs, or loads the library anew. */
#define MAX_VM_RECORDS 4096

void lua_journal_deinit(struct lua_journal *journal)
{
	vec_deinit(&journal->vms);
	vec_deinit(&journal->tables);
	vec_deinit(&journal->steps);
}

static bool take_vm(struct lua_journal *journal, const struct journal_record *record)
{
	struct lua_vm_record vm = { .time = record->time };

	return journal->vms.count == MAX_VM_RECORDS ||
	       !luajit_parse_interpreter(record->fields, &vm.interpreter) ||
	       vec_push(&journal->vms, vm);
}

static bool take_u16(struct span *fields, uint32_t *out)
{
	uint64_t value;

	if (!span_to_hex(span_cut(fields, '\t'), &value) || value > UINT16_MAX)
		return false;
	*out = (uint32_t)value;
	return true;
}

static bool take_table(struct lua_journal *journal, const struct journal_record *record,
		       bool is_trace)
{
	struct lua_table table = { .time = record->time, .first_step = journal->steps.count };
	struct span fields = record->fields, steps;
	struct lua_step step;

	if (!span_to_hex(span_cut(&fields, '\t'), &table.start) ||
	    (is_trace &&
	     !(take_u16(&fields, &table.trace) && take_u16(&fields, &table.stack_adjust))))
		return true;
	steps = span_cut(&fields, '\t');
	while (luajit_take_step(&steps, &step.offset, &step.value)) {
		if (!vec_push(&journal->steps, step))
			return false;
	}
	table.step_count = journal->steps.count - table.first_step;
	journal->is_sorted = false;
	return vec_push(&journal->tables, table);
}

bool lua_journal_take(struct lua_journal *journal, const struct journal_record *record)
{
	if (span_is(record->kind, LUAJIT_VM_RECORD))
		return take_vm(journal, record);
	if (span_is(record->kind, LUAJIT_LINES_RECORD))
		return take_table(journal, record, false);
	return !span_is(record->kind, LUAJIT_TRACE_RECORD) || take_table(journal, record, true);
}

const struct luajit_interpreter *lua_journal_interpreter(const struct lua_journal *journal,
							 uint64_t time)
{
	const struct lua_vm_record *found = NULL;

	vec_for_each(vm, &journal->vms) {
		if (!found || vm->time <= time)
			found = vm;
	}
	return found ? &found->interpreter : NULL;
}

static int by_start_and_time(const void *a, const void *b)
{
	const struct lua_table *first = a, *second = b;

	if (first->start != second->start)
		return COMPARE(first->start, second->start);
	if (first->time != second->time)
		return COMPARE(first->time, second->time);
	return COMPARE(first->first_step, second->first_step);
}

const struct lua_table *lua_journal_table(struct lua_journal *journal, uint64_t start,
					  uint64_t time)
{
	const struct lua_table key = { .start = start, .time = time, .first_step = SIZE_MAX };
	size_t low = 0, high = journal->tables.count;

	if (!journal->is_sorted)
		vec_sort(&journal->tables, by_start_and_time);
	journal->is_sorted = true;
	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (by_start_and_time(&journal->tables.items[middle], &key) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	if (!low || journal->tables.items[low - 1].start != start)
		return NULL;
	return &journal->tables.items[low - 1];
}

uint64_t lua_journal_value(const struct lua_journal *journal, const struct lua_table *table,
			   uint64_t offset)
{
	size_t low = 0, high = table ? table->step_count : 0;

	while (low < high) {
		const size_t middle = low + (high - low) / 2;

		if (journal->steps.items[table->first_step + middle].offset <= offset)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? journal->steps.items[table->first_step + low - 1].value : 0;
}
