#include "perfmap-gen/luajit/journal.h"

#include "lib/base/clock.h"
#include "lib/map/journal.h"
#include "lib/map/place.h"
#include "lib/runtime/recognise.h"

#include <fcntl.h>
#include <inttypes.h>

static bool place_in_folder(struct place *place, const char *folder, const struct process *process,
			    struct error *err)
{
	place->folder = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
	if (place->folder < 0)
		return error_errno(err, "%s", folder);
	snprintf(place->name, sizeof(place->name), "%d-%" PRIu64 ".lua.journal", process->pid,
		 process->start_ticks);
	snprintf(place->shown, sizeof(place->shown), "%.44s/%s", folder, place->name);
	return true;
}

/* In a Node.js process the plain name is the agent's. */
static bool choose_place(struct place *place, const struct target *target, const char *folder,
			 struct error *err)
{
	if (folder)
		return place_in_folder(place, folder, &target->process, err);
	return place_in_our_tmp(place, target->process.pid,
				target_runtimes(target) & RUNTIME_NODE ? "lua.journal" : "journal",
				err);
}

static bool open_in_place(struct log *log, const struct target *target, const char *folder,
			  struct error *err)
{
	CLEANUP(place_deinit) struct place place = { .folder = -1 };
	int fd;

	if (!choose_place(&place, target, folder, err))
		return false;
	fd = place_create(&place, O_RDWR | O_APPEND, 0600, (uid_t)-1, (gid_t)-1, err);
	if (fd < 0 && err->code == EEXIST)
		fd = place_open(&place, O_RDWR | O_APPEND, geteuid(), err);
	return fd >= 0 && log_adopt(log, fd, place.shown, err);
}

static bool belongs_to(const struct log *log, const struct journal_owner *owner)
{
	CLEANUP(input_close) struct input in = { 0 };
	struct journal_owner found;
	struct error ignored;
	char head[512], last = 0;
	const ssize_t size = pread(log->fd, head, sizeof(head), 0);

	if (size <= 0 || pread(log->fd, &last, 1, (off_t)log->size - 1) != 1 || last != '\n')
		return false;
	input_from_memory(&in, head, (size_t)size, log->name);
	return journal_read_header(&in, &found, &ignored) && journal_same_owner(&found, owner) &&
	       found.clock_offset == owner->clock_offset;
}

bool lua_journal_open(struct log *log, const struct target *target, const struct settings *settings,
		      struct error *err)
{
	CLEANUP(process_close) struct process self = { 0 };
	struct journal_owner owner;

	if (!process_open(&self, getpid(), err) ||
	    !journal_owner_init(&owner, &target->process, &self, "luajit", err) ||
	    !(settings->output ? log_open(log, settings->output, err)
			       : open_in_place(log, target, settings->journal_folder, err)))
		return false;
	if (belongs_to(log, &owner))
		return true;
	journal_add_header(&log->pending, target->survey.began, &owner);
	return log_empty(log, err);
}

static void begin_record(struct log *log, uint64_t time, const char *kind)
{
	text_printf(&log->pending, "%" PRIu64 "\t%s", time, kind);
}

static void end_record(struct log *log)
{
	text_add(&log->pending, span_of("\n"));
}

void lua_journal_start(struct log *log, uint64_t time)
{
	begin_record(log, time, "start");
	end_record(log);
}

void lua_journal_stop(struct log *log, const char *reason)
{
	begin_record(log, monotonic_ns(), "stop");
	journal_add_field(&log->pending, span_of(reason));
	end_record(log);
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
