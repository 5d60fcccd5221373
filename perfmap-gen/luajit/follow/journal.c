#include "perfmap-gen/luajit/follow/journal.h"

#include "lib/map/journal.h"

#include <inttypes.h>

static void begin_record(struct log *log, uint64_t time, const char *kind)
{
	text_printf(&log->pending, "%" PRIu64 "\t%s", time, kind);
}

static void end_record(struct log *log)
{
	text_add(&log->pending, span_of("\n"));
}

void lua_journal_add_interpreter(struct log *log, const struct model *model, uint64_t time)
{
	begin_record(log, time, LUAJIT_VM_RECORD);
	luajit_add_interpreter(&log->pending, &model->layout.interpreter);
	end_record(log);
}

/* The interpreter's pc is past the instruction that it runs, so that is what the tables use. */
static uint64_t pc_offset(const struct model *model, uint32_t index)
{
	return LJ_PROTO_BYTES(model->layout.interpreter.gc64) +
	       (index + 1ULL) * LJ_INSTRUCTION_SIZE;
}

static void add_lines(struct log *log, const struct model *model, const struct function *function,
		      uint64_t time)
{
	if (!function->lines)
		return;
	begin_record(log, time, LUAJIT_LINES_RECORD);
	text_printf(&log->pending, "\t%" PRIx64 "\t", function->address);
	for (uint32_t i = 0; i < function->instructions; i++) {
		if (!i || function->lines[i] != function->lines[i - 1])
			luajit_add_step(&log->pending, !i, pc_offset(model, i), function->lines[i]);
	}
	end_record(log);
}

/* A function that is renamed is listed again at its first time, where the later record wins. */
static void add_function(struct log *log, const struct model *model, struct function *function,
			 uint64_t start, struct spelling *spelling)
{
	const struct code code = model_function_code(function, spelling);
	const uint64_t time = MAX(function->since, start);

	if (!function->since)
		return;
	journal_add_code(&log->pending, time, &code);
	if (!function->is_listed)
		add_lines(log, model, function, time);
	function->is_listed = true;
}

static uint64_t pc_of(const struct model *model, const struct trace_frame *frame)
{
	return frame->function->address + pc_offset(model, frame->index);
}

static uint64_t leaf_pc(const struct model *model, const struct trace *trace,
			const struct trace_place *place)
{
	for (uint32_t i = 0; i < place->frame_count; i++) {
		const struct trace_frame *frame = &trace->frames.items[place->first_frame + i];

		if (frame->function)
			return pc_of(model, frame);
	}
	return pc_of(model, &trace->start);
}

static void add_trace(struct log *log, const struct model *model, struct trace *trace,
		      uint64_t start, struct spelling *spelling)
{
	const struct code code = model_trace_code(trace, spelling);
	const uint64_t time = MAX(trace->since, start);

	journal_add_code(&log->pending, time, &code);
	begin_record(log, time, LUAJIT_TRACE_RECORD);
	text_printf(&log->pending, "\t%" PRIx64 "\t%" PRIx32 "\t%" PRIx32 "\t", trace->code,
		    trace->number, trace->stack_adjust);
	luajit_add_step(&log->pending, true, 0, pc_of(model, &trace->start));
	vec_for_each(place, &trace->places)
		luajit_add_step(&log->pending, false, place->offset, leaf_pc(model, trace, place));
	end_record(log);
	trace->is_listed = true;
}

static void add_builtins(struct log *log, const struct model *model, uint64_t start,
			 struct spelling *spelling)
{
	for (size_t id = 0; id < BUILTIN_IDS; id++) {
		const struct builtin *builtin = &model->builtins.by_id[id];
		struct code code;

		if (!builtin->is_changed)
			continue;
		code = model_builtin_code(model, builtin, spelling);
		if (code.size)
			journal_add_code(&log->pending, start, &code);
	}
}

void lua_journal_add_changes(struct log *log, struct model *model, uint64_t start)
{
	CLEANUP(spelling_deinit) struct spelling spelling = { 0 };

	vec_for_each(departure, &model->departures) {
		begin_record(log, MAX(departure->time, start), "gone");
		text_printf(&log->pending, "\t%" PRIx64 "\t%" PRIx64, departure->start,
			    departure->size);
		end_record(log);
	}
	vec_for_each(function, &model->functions.changes)
		add_function(log, model, *function, start, &spelling);
	vec_for_each(vm, &model->vms) {
		vec_for_each(trace, &vm->traces.by_number) {
			if (*trace && !(*trace)->is_listed)
				add_trace(log, model, *trace, start, &spelling);
		}
	}
	add_builtins(log, model, start, &spelling);
}
