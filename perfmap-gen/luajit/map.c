/* One look at a process, printed as a map. */
#include "lib/base/output.h"
#include "lib/cli/message.h"
#include "lib/map/print.h"
#include "perfmap-gen/luajit/discover/look.h"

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

int print_map(const struct settings *settings)
{
	CLEANUP(look_deinit) struct look look = { 0 };
	CLEANUP(output_deinit) struct output out = { 0 };
	struct error err;

	if (!look_open(&look, settings->common.pids.items[0], settings, &err) ||
	    !output_open(&out, settings->common.output, 0666, &err) || !look_around(&look, &err) ||
	    !write_map(&look.target.model, &out, &err))
		return cli_fail(&err);
	return look_report_gaps(&look);
}
