/* The summary for scripts. Each maker gives NULL when memory runs out, which jansson passes on. */
#include "lib/profile/json.h"

#include "perf-scripts/summary/summary.h"

/* Enough digits for a microsecond of the wall clock. */
#define DIGITS 16

static json_t *append(json_t *array, json_t *item)
{
	if (json_array_append_new(array, item) == 0)
		return array;
	json_decref(array);
	return NULL;
}

static json_t *text_or_null(const char *text)
{
	return text && *text ? json_printable(span_of(text)) : json_null();
}

static double seconds(uint64_t ns)
{
	return (double)ns / NS_PER_SECOND;
}

/* In seconds of perf's clock, as --time takes them. */
static double perf_time(const struct profile *profile, uint64_t time)
{
	return (double)(int64_t)(time - profile->clock_offset) / NS_PER_SECOND;
}

static json_t *wall_time(const struct profile *profile, uint64_t time)
{
	return profile->has_wall_clock && time ? json_real(seconds(time)) : json_null();
}

static json_t *make_states(const struct summary *summary, const struct rows *states, uint64_t whole)
{
	json_t *object = json_object();

	vec_for_each(state, &states->all) {
		json_auto_t *name = json_printable(strset_get(&summary->state_names, state->id));

		if (json_object_set_new(object, json_string_value(name),
					json_real((double)state->self / (double)whole)) != 0) {
			json_decref(object);
			return NULL;
		}
	}
	return object;
}

static json_t *make_task(const struct summary *summary, const struct task *task, bool is_process)
{
	const struct profile_thread *thread = task->thread;
	json_t *states = make_states(summary, &task->states, task->weight);
	double share = summary_share(summary, task->weight);

	if (is_process)
		return json_pack("{si so sf so}", "pid", (int)thread->pid, "name",
				 text_or_null(thread->process_name), "share", share, "states",
				 states);
	return json_pack("{si si so so sf so}", "pid", (int)thread->pid, "tid", (int)thread->tid,
			 "name", text_or_null(thread->name), "script", text_or_null(thread->script),
			 "share", share, "states", states);
}

static json_t *make_process(const struct summary *summary, size_t at)
{
	return make_task(summary, &summary->processes.all.items[at], true);
}

static json_t *make_thread(const struct summary *summary, size_t at)
{
	return make_task(summary, &summary->threads.all.items[at], false);
}

static json_t *make_function(const struct summary *summary, size_t at)
{
	const struct row *row = &summary->functions.all.items[at];
	const struct function *function = summary->profile.functions.items[row->id];

	return json_pack("{so sf sf so sI}", "name", json_printable(function->name), "self",
			 summary_share(summary, row->self), "total",
			 summary_share(summary, row->total), "file",
			 text_or_null(function->file.data), "line", (json_int_t)function->line);
}

static json_t *make_line(const struct summary *summary, size_t at)
{
	const struct row *row = &summary->lines.all.items[at];
	const struct frame *frame = summary->profile.frames.items[row->id];
	CLEANUP(text_deinit) struct text name = { 0 };

	frame_add_name_with_line(&name, frame);
	return json_pack("{so so so sI sf}", "name", json_printable(text_span(&name)), "function",
			 json_printable(frame->function->name), "file",
			 text_or_null(frame->file.data), "line", (json_int_t)frame->line, "self",
			 summary_share(summary, row->self));
}

static json_t *make_stall(const struct summary *summary, size_t at)
{
	const struct profile *profile = &summary->profile;
	const struct stall *stall = &summary->stalls.all.items[at];
	const struct profile_thread *thread = &profile->threads.items[stall->thread];
	json_t *stack = json_array();

	for (size_t i = 0; i < stall->path.depth; i++)
		stack = append(
			stack,
			json_printable(profile_function(profile, stall->path.frames[i])->name));
	return json_pack(
		"{si si sf so sf so so}", "pid", (int)thread->pid, "tid", (int)thread->tid, "start",
		perf_time(profile, stall->start), "unix_time", wall_time(profile, stall->start),
		"seconds", seconds(stall->length), "function",
		json_printable(profile->functions.items[stall->function]->name), "stack", stack);
}

static json_t *make_note(const struct summary *summary, size_t at)
{
	const struct profile_note *kept = &summary->profile.notes.items[at];
	const struct note *note = &kept->note;

	return json_pack("{so so so? so}", "key", text_or_null(note->key), "text",
			 text_or_null(note->text), "value",
			 json_loads(note->json, JSON_DECODE_ANY, NULL), "unix_time",
			 wall_time(&summary->profile, kept->start));
}

static json_t *make_list(const struct summary *summary, size_t count,
			 json_t *(*make)(const struct summary *summary, size_t at))
{
	json_t *list = json_array();

	for (size_t at = 0; list && at < count; at++)
		list = append(list, make(summary, at));
	return list;
}

bool summary_write_json(FILE *out, const struct summary *summary, size_t rows, struct error *err)
{
	const struct profile *profile = &summary->profile;
	/* clang-format off */
	json_auto_t *root = json_pack("{so so so sI sI sf so sf so so so so so so so}",
		"event", text_or_null(profile->event),
		"weight", text_or_null(profile->weight_name),
		"unit", text_or_null(profile->unit),
		"total", (json_int_t)profile->total,
		"samples", (json_int_t)profile->samples.count,
		"start", profile->samples.count ? perf_time(profile, profile->start) : 0,
		"unix_time", wall_time(profile, profile->start),
		"seconds", seconds(profile->end - profile->start),
		"states", make_states(summary, &summary->states, profile->total),
		"processes", make_list(summary, MIN(summary->processes.all.count, rows), make_process),
		"threads", make_list(summary, MIN(summary->threads.all.count, rows), make_thread),
		"functions", make_list(summary, MIN(summary->functions.all.count, rows), make_function),
		"lines", make_list(summary, MIN(summary->lines.all.count, rows), make_line),
		"stalls", make_list(summary, MIN(summary->stalls.all.count, rows), make_stall),
		"notes", make_list(summary, profile->notes.count, make_note));
	/* clang-format on */
	AUTO_FREE char *text = json_dumps(root, JSON_INDENT(1) | JSON_REAL_PRECISION(DIGITS));

	if (text)
		fprintf(out, "%s\n", text);
	return text || error_nomem(err);
}
