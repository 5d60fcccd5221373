/* Learns from the walker's records, while what they speak of is still in the target's memory. */
#include "perfmap-gen/luajit/follow/follow.h"

#include "lib/base/clock.h"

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
static void catch_up(struct follower *follower, struct watched *process,
		     const struct walker_stack *record)
{
	struct target *target = &process->target;
	struct model *model = &target->model;
	uint64_t ip;

	if (!record->global || record->end_time < process->caught_up)
		return;
	if (model_find_vm(model, record->global) &&
	    (!record->trace.is_running || record->state < 0 ||
	     stacks_find_trace(model, record, &ip)))
		return;
	model->functions.now = monotonic_ns();
	process->caught_up = model->functions.now - (uint64_t)follower->clock_offset;
	if (remote_check_gone(target->remote))
		return;
	target_look(target, follower->memory);
	if (!model_find_vm(model, record->global))
		model_add_global(model, follower->memory, record->global);
	model_poll(model, follower->memory, model->functions.now);
}

static void receive_stack(struct follower *follower, struct watched *process,
			  const struct walker_stack *record)
{
	struct vm *vm;

	catch_up(follower, process, record);
	vm = model_find_vm(&process->target.model, record->global);
	if (vm && record->traces_in_use)
		health_note_sample(&vm->health, record->traces_in_use);
	stacks_write_sample(&session_of(follower)->stacks, &process->target.model, record);
}

static bool is_whole_stack(const struct walker_stack *stack, size_t size)
{
	const size_t head = offsetof(struct walker_stack, entries);

	return size >= head && stack->count <= WALKER_MAX_ENTRIES &&
	       size - head >= stack->count * sizeof(*stack->entries);
}

void receive_record(struct follower *follower, struct followed *process,
		    const struct walker_header *record, size_t size)
{
	const struct walker_stack *stack = (const struct walker_stack *)record;

	if (record->type == WALKER_FUNCTION && size >= sizeof(struct walker_function)) {
		receive_function(follower, target_of(process),
				 (const struct walker_function *)record);
	} else if (record->type == WALKER_STACK && is_whole_stack(stack, size)) {
		receive_stack(follower, watched_of(process), stack);
	}
}
