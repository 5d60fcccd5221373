/* Turns the walker's records into the file of Lua stacks. */
#ifndef PERFMAP_LUAJIT_FOLLOW_STACKS_H
#define PERFMAP_LUAJIT_FOLLOW_STACKS_H

#include "perfmap-gen/luajit/bpf/protocol.h"
#include "perfmap-gen/luajit/vm/model.h"

struct stack_writer {
	struct text *out;
	uint32_t functions; /* numbered so far */
};

/* The trace that a stack was running, if the model has it, and the address within it. */
const struct trace *stacks_find_trace(const struct model *model, const struct walker_stack *record,
				      uint64_t *ip);

void stacks_write_sample(struct stack_writer *stacks, struct model *model,
			 const struct walker_stack *record);

/* Renames the functions and built-ins that are in the file and have changed. */
void stacks_write_changes(struct stack_writer *stacks, struct model *model);

/* The same where the VM's state does not say which trace runs. Each CPU has its own. */
const struct trace *stacks_find_hidden_trace(const struct vm *vm, const struct walker_stack *record,
					     uint64_t *ip);

#endif
