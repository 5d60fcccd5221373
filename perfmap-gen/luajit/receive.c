/* Learns from the walker's records, while what they speak of is still in the target's memory. */
#include "perfmap-gen/luajit/follower.h"

#include "lib/base/clock.h"

static struct followed *adopt_fork(struct follower *follower, pid_t pid)
{
	struct error ignored;
	struct followed *fork = follower_add(follower, pid, &ignored);

	if (fork)
		fork->is_fork = true;
	return fork;
}

/* A fork is a copy of its parent, so it can be read at once, before its first survey. */
static void inherit_layout(struct target *fork, const struct target *parent)
{
	if (!fork->survey.began)
		fork->survey.began = monotonic_ns();
	fork->model.layout = parent->model.layout;
	fork->model.has_layout = true;
}

/*
 * The walker introduces a function only once, so all records of a process must go to one model. For
 * a fork that has gone already, that is the parent's, which knows whatever was inherited.
 */
static struct followed *owner_of(struct follower *follower, const struct walker_header *record)
{
	struct followed *process = follower_find(follower, (pid_t)record->pid);
	struct followed *parent;

	if (process && process->target.model.has_layout)
		return process;
	parent = follower_find(follower, (pid_t)record->layout_pid);
	if (!parent || !parent->target.model.has_layout)
		return NULL;
	if (!process && !follower->settings->output && !follower->is_ending)
		process = adopt_fork(follower, (pid_t)record->pid);
	if (!process)
		return parent;
	inherit_layout(&process->target, &parent->target);
	return process;
}

static void receive_function(struct follower *follower, struct target *target,
			     const struct walker_function *record)
{
	struct functions *functions = &target->model.functions;
	const struct span chunk = { record->chunk, strnlen(record->chunk, sizeof(record->chunk)) };
	struct function *function = functions_find(functions, record->identity);

	if (!function) {
		const struct heap heap = target_look(target, follower->memory);

		functions->now = monotonic_ns();
		functions_learn(functions, &heap, record->address);
		function = functions_find(functions, record->identity);
	}
	if (!function)
		function =
			functions_add_lost(functions, record->identity, chunk, record->first_line);
	if (function)
		function->is_pinned = true;
}

/* A look that began after the sample has seen all that a new one would. */
static void catch_up(struct follower *follower, struct followed *process,
		     const struct walker_stack *record)
{
	struct target *target = &process->target;
	struct model *model = &target->model;
	uint64_t ip;

	if (!record->global || record->end_time < process->caught_up)
		return;
	if (model_find_vm(model, record->global) &&
	    (!record->trace.identity || stacks_find_trace(model, record, &ip)))
		return;
	model->functions.now = monotonic_ns();
	process->caught_up = model->functions.now - (uint64_t)follower->clock_offset;
	if (remote_check_gone(&target->remote))
		return;
	target_look(target, follower->memory);
	if (!model_find_vm(model, record->global))
		model_add_global(model, follower->memory, record->global);
	model_poll(model, follower->memory, model->functions.now);
}

void follower_receive(void *context, const struct walker_header *record)
{
	struct follower *follower = context;
	struct followed *process = owner_of(follower, record);

	if (!process)
		return;
	if (record->type == WALKER_FUNCTION) {
		receive_function(follower, &process->target,
				 (const struct walker_function *)record);
		return;
	}
	catch_up(follower, process, (const struct walker_stack *)record);
	stacks_add(&follower->stacks, &process->target.model, (const struct walker_stack *)record);
}
