#include "perfmap-gen/luajit/discover/look.h"

#include "lib/base/clock.h"
#include "lib/cli/message.h"

bool look_open(struct look *look, pid_t pid, const struct settings *settings, struct error *err)
{
	look->memory = malloc(sizeof(*look->memory));
	if (!look->memory)
		return error_nomem(err);
	if (!process_open(&look->process, pid, err) ||
	    !remote_open(&look->remote, &look->process, err))
		return false;
	target_init(&look->target, &look->remote, settings);
	return true;
}

void look_deinit(struct look *look)
{
	target_deinit(&look->target);
	remote_close(&look->remote);
	process_close(&look->process);
	free(look->memory);
}

static bool run_survey(struct look *look, bool until_vm, struct error *err)
{
	CLEANUP(progress_deinit) struct progress progress;
	struct target *target = &look->target;

	progress_init(&progress);
	if (!survey_begin(&target->survey, &target->model, target->process, true, err))
		return false;
	target_look(target, look->memory);
	while (survey_step(&target->survey, &target->model, target->remote, look->memory) &&
	       !(until_vm && target->model.vms.count))
		progress_bytes(&progress, "searching its memory", target->survey.bytes, 0);
	return true;
}

bool look_for_vm(struct look *look, struct error *err)
{
	return run_survey(look, true, err) &&
	       (look->target.model.vms.count || target_explain_no_vm(&look->target, err));
}

bool look_around(struct look *look, struct error *err)
{
	struct target *target = &look->target;

	if (!run_survey(look, false, err))
		return false;
	target_look(target, look->memory);
	model_poll(&target->model, look->memory, monotonic_ns());
	return target->model.vms.count || target_explain_no_vm(target, err);
}

int look_report_gaps(const struct look *look)
{
	struct error err;

	if (look->target.survey.is_capped)
		target_explain_cap(&look->target, &err);
	else if (look->target.model.has_other_build)
		target_explain_other_build(&look->target, &err);
	else
		return STATUS_DONE;
	cli_report(&err);
	return STATUS_PARTIAL;
}
