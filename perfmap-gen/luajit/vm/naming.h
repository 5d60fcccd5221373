/*
 * Names functions by what holds them: a walk, breadth first, from a VM's modules, globals,
 * registry and stacks through tables, metatables and upvalues. It goes in steps, between which the
 * VM runs on.
 */
#ifndef PERFMAP_LUAJIT_VM_NAMING_H
#define PERFMAP_LUAJIT_VM_NAMING_H

#include "lib/base/strset.h"
#include "perfmap-gen/luajit/vm/builtins.h"
#include "perfmap-gen/luajit/vm/functions.h"

/* Code is near the roots, and what lies past these is data. */
#define NAMING_MAX_OBJECTS 200000U
#define NAMING_MAX_SLOTS 16384U /* of one table */
#define NAMING_MAX_TOTAL_SLOTS 4000000U

struct holder {
	uint64_t address;
	uint64_t module; /* the string under which package.loaded holds it, or 0 */
	enum lj_type type;
};

/* The names of C functions. A recording has their native frames instead. */
struct c_functions {
	struct strset names;
	struct u64map by_closure;
};

/* The caller sets the first three, of which the last may be NULL. */
struct naming {
	struct functions *functions;
	struct builtins *builtins;
	struct c_functions *c_functions;
	VEC(struct holder) queue;
	size_t next;
	size_t slots;
	struct u64map queued;
};

/* Leaves it ready for another walk. */
void naming_deinit(struct naming *naming);

void naming_add_vm(struct naming *naming, const struct heap *heap, const struct vm_address *vm);

/* Visits a few objects, and says whether any are left. */
bool naming_step(struct naming *naming, const struct heap *heap);

#endif
