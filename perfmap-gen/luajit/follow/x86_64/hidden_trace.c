#include "perfmap-gen/luajit/follow/stacks.h"

#include "lib/luajit/x86_64/cframe.h"

/* The address to which C code would return, if this were the trace that called it. */
static uint64_t return_into(const struct trace *trace, const struct walker_trace *running)
{
	const size_t index = trace->stack_adjust / LJ_CFRAME_ALIGN;

	return index < WALKER_RETURNS ? running->returns[index] - 1 : 0;
}

/* The walker gives the return address for each stack adjustment that a trace may have. */
const struct trace *stacks_find_hidden_trace(const struct vm *vm, const struct walker_stack *record,
					     uint64_t *ip)
{
	const struct walker_trace *running = &record->trace;
	const struct trace *found = NULL;

	/* What lies deeper than the true return address is the callee's, and may be a leftover. */
	vec_for_each(trace, &vm->traces.by_number) {
		if (*trace && trace_holds(*trace, return_into(*trace, running)) &&
		    (!found || (*trace)->stack_adjust < found->stack_adjust))
			found = *trace;
	}
	*ip = found ? return_into(found, running) : 0;
	return found;
}
