/* All that we know of the Lua code in one process: its VMs, their traces, and the functions. */
#ifndef PERFMAP_LUAJIT_VM_MODEL_H
#define PERFMAP_LUAJIT_VM_MODEL_H

#include "lib/map/timeline.h"
#include "perfmap-gen/luajit/trace/traces.h"
#include "perfmap-gen/luajit/vm/builtins.h"
#include "perfmap-gen/luajit/vm/health.h"

#define MODEL_MAX_VMS 1024U

struct vm {
	struct vm_address at;
	uint64_t allocator; /* its lua_Alloc */
	struct traces traces;
	struct jit_health health;
	uint64_t polled; /* when its traces were last looked at */
};

/* Code that has gone, and the last time at which its name is to be believed. */
struct departure {
	uint64_t start;
	uint64_t size;
	uint64_t time;
};

struct model {
	struct layout layout;
	bool has_layout;
	bool has_other_build; /* a VM of a second LuaJIT library was passed over */
	bool vms_changed;     /* the follower clears this */
	bool wants_names;     /* a sample had a function without one; likewise */
	VEC(struct vm) vms;
	struct luastack_jit closed_vms; /* the sum of their health */
	struct functions functions;
	struct builtins builtins;
	VEC(struct function *)
	interpreted;			  /* by samples, since they were checked for blacklisting */
	VEC(struct departure) departures; /* the publisher empties this */
};

/* All zeroes is an empty one, and this leaves one. */
void model_deinit(struct model *model);

struct vm *model_find_vm(const struct model *model, uint64_t global);
/* Adds the VM whose main thread is there, if one is. */
void model_add_vm(struct model *model, struct memory *memory, uint64_t main_thread, bool gc64);
/* The same, for a known build, from the global state's address. */
void model_add_global(struct model *model, struct memory *memory, uint64_t global);

/* Drops the VMs that were closed, updates the others' traces, and says whether anything changed. */
bool model_poll(struct model *model, struct memory *memory, uint64_t now);

/* Once the changes and departures are published. */
void model_clear_changes(struct model *model);

/* The text of a struct code. */
struct spelling {
	struct text name;
	struct text file;
};

void spelling_deinit(struct spelling *spelling);

/* These describe code for a map or a journal. The result points into `spelling`. */
struct code model_function_code(const struct function *function, struct spelling *spelling);
struct code model_trace_code(const struct trace *trace, struct spelling *spelling);
/* Its size is 0 if the built-in has no name or no address of its own. */
struct code model_builtin_code(const struct model *model, const struct builtin *builtin,
			       struct spelling *spelling);

#endif
