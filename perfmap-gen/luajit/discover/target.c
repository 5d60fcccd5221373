#include "perfmap-gen/luajit/discover/target.h"

#include "lib/runtime/recognise.h"

#include <inttypes.h>

void target_init(struct target *target, struct remote *remote, const struct settings *settings)
{
	target->process = remote->process;
	target->remote = remote;
	target->survey.limits = (struct survey_limits){ settings->max_bytes, settings->timeout };
}

void target_deinit(struct target *target)
{
	survey_deinit(&target->survey);
	model_deinit(&target->model);
}

struct heap target_look(struct target *target, struct memory *memory)
{
	memory_begin(memory, remote_source(target->remote));
	return (struct heap){ memory, &target->model.layout };
}

unsigned int target_runtimes(const struct target *target)
{
	CLEANUP(recogniser_deinit) struct recogniser recogniser = { 0 };
	CLEANUP(mappings_deinit) struct mappings mappings = { 0 };
	unsigned int runtimes = 0;
	struct error ignored;

	if (!mappings_read(&mappings, target->process, &ignored) ||
	    !recognise(&recogniser, target->process, &mappings, &runtimes, &ignored))
		return 0;
	return runtimes;
}

bool target_explain_cap(const struct target *target, struct error *err)
{
	const struct survey *survey = &target->survey;
	const bool by_size = survey->bytes >= survey->limits.bytes;

	error_set(err,
		  "%d: the search of its memory stopped at its limit, after %" PRIu64
		  " MiB, so some %s may be missing",
		  target->process->pid, survey->bytes / MIB,
		  target->model.vms.count ? "functions" : "VM");
	return error_hint(err, "raise %s", by_size ? "--max-bytes" : "--timeout");
}

bool target_explain_other_build(const struct target *target, struct error *err)
{
	return error_set(err, "%d: it holds two LuaJIT libraries, and only one of them is read",
			 target->process->pid);
}

bool target_explain_no_vm(const struct target *target, struct error *err)
{
	const struct process *process = target->process;
	const unsigned int runtimes = target_runtimes(target);

	if (!process_is_alive(process))
		return error_code(err, ESRCH, "%d: it exited while it was being read",
				  process->pid);
	if (runtimes & RUNTIME_LUAJIT && target->survey.is_capped)
		return target_explain_cap(target, err);
	if (runtimes & RUNTIME_LUAJIT) {
		error_set(err, "%d (%s): it has LuaJIT, but no running VM was found", process->pid,
			  process->name);
		return error_hint(err, "to wait for one: perfmap-luajit --follow %d", process->pid);
	}
	error_set(err, "%d (%s): not a LuaJIT process", process->pid, process->name);
	if (runtimes & RUNTIME_NODE)
		error_hint(err, "it is Node.js: perfmap-inject %d", process->pid);
	return false;
}
