/* One look at a process, printed as a map. */
#include "lib/base/clock.h"
#include "lib/base/output.h"
#include "lib/cli/message.h"
#include "lib/map/print.h"
#include "perfmap-gen/luajit/discover/target.h"

static bool look(struct target *target, struct memory *memory, struct error *err)
{
	CLEANUP(progress_deinit) struct progress progress;

	progress_init(&progress);
	if (!survey_begin(&target->survey, &target->model, target->process, true, err))
		return false;
	target_look(target, memory);
	while (survey_step(&target->survey, &target->model, target->remote, memory))
		progress_bytes(&progress, "searching its memory", target->survey.bytes, 0);
	target_look(target, memory);
	model_poll(&target->model, memory, monotonic_ns());
	return target->model.vms.count || target_explain_no_vm(target, err);
}

static bool add_code(struct timeline *timeline, uint64_t time, struct code code, struct error *err)
{
	return !code.size || timeline_add(timeline, time, &code, err);
}

/* Should a function have replaced another while we looked, the timeline keeps the later one. */
static bool gather(const struct model *model, struct timeline *timeline, struct error *err)
{
	CLEANUP(spelling_deinit) struct spelling text = { 0 };
	const struct function *function;
	bool done = true;

	for (size_t at = 0; done && (function = functions_next(&model->functions, &at));)
		done = add_code(timeline, function->seen, model_function_code(function, &text),
				err);
	for (size_t id = 0; done && id < BUILTIN_IDS; id++)
		done = add_code(timeline, 0,
				model_builtin_code(model, &model->builtins.by_id[id], &text), err);
	vec_for_each(vm, &model->vms) {
		vec_for_each(trace, &vm->traces.by_number) {
			if (done && *trace)
				done = add_code(timeline, 0, model_trace_code(*trace, &text), err);
		}
	}
	return done && (!(text.name.failed || text.file.failed) || error_nomem(err)) &&
	       timeline_seal(timeline, err);
}

static bool write_map(const struct model *model, struct output *out, struct error *err)
{
	struct timeline *timeline = timeline_new();
	const bool done = (timeline || error_nomem(err)) && gather(model, timeline, err) &&
			  map_print(timeline, out->file, err) && output_commit(out, err);

	timeline_free(timeline);
	return done;
}

static bool is_complete(const struct target *target, struct error *err)
{
	if (target->survey.is_capped)
		return target_explain_cap(target, err);
	return !target->model.has_other_build || target_explain_other_build(target, err);
}

int print_map(const struct settings *settings)
{
	CLEANUP(process_close) struct process process = { 0 };
	CLEANUP(remote_close) struct remote remote = { 0 };
	CLEANUP(target_deinit) struct target target = { 0 };
	CLEANUP(output_deinit) struct output out = { 0 };
	AUTO_FREE struct memory *memory = malloc(sizeof(*memory));
	struct error err;

	if (!(memory || error_nomem(&err)) ||
	    !process_open(&process, settings->common.pids.items[0], &err) ||
	    !remote_open(&remote, &process, &err))
		return cli_fail(&err);
	target_init(&target, &remote, settings);
	if (!output_open(&out, settings->common.output, 0666, &err) ||
	    !look(&target, memory, &err) || !write_map(&target.model, &out, &err))
		return cli_fail(&err);
	if (is_complete(&target, &err))
		return STATUS_DONE;
	cli_report(&err);
	return STATUS_PARTIAL;
}
