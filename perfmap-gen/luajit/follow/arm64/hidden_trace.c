#include "perfmap-gen/luajit/follow/stacks.h"

const struct trace *stacks_find_hidden_trace(const struct vm *vm, const struct walker_stack *record,
					     uint64_t *ip)
{
	const struct trace *found = traces_find(&vm->traces, record->ip);

	*ip = record->ip;
	for (size_t i = 0; !found && i < WALKER_RETURNS && record->trace.returns[i]; i++) {
		*ip = record->trace.returns[i] - 1;
		found = traces_find(&vm->traces, *ip);
	}
	return found;
}
