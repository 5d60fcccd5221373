#include "perfmap-gen/luajit/vm/model.h"

void model_deinit(struct model *model)
{
	vec_for_each(vm, &model->vms)
		traces_deinit(&vm->traces);
	vec_deinit(&model->vms);
	functions_deinit(&model->functions);
	vec_deinit(&model->departures);
	vec_deinit(&model->interpreted);
	memset(model, 0, sizeof(*model));
}

struct vm *model_find_vm(const struct model *model, uint64_t global)
{
	vec_for_each(vm, &model->vms) {
		if (vm->at.global == global)
			return vm;
	}
	return NULL;
}

/* The library may have been unloaded, so a VM that comes after the last one may bring a new one. */
static bool adopt_layout(struct model *model, struct memory *memory, const struct vm_address *at)
{
	struct layout layout;

	if (model->has_layout && layout_fits(memory, at, &model->layout))
		return true;
	if (!layout_discover(memory, at, &layout))
		return false;
	if (model->vms.count) {
		model->has_other_build = true;
		return false;
	}
	model->layout = layout;
	model->has_layout = true;
	return true;
}

void model_add_vm(struct model *model, struct memory *memory, uint64_t main_thread, bool gc64)
{
	struct vm vm = { .polled = model->functions.now };

	if (model->vms.count == MODEL_MAX_VMS ||
	    !layout_check_vm(memory, main_thread, gc64, &vm.at) ||
	    model_find_vm(model, vm.at.global) || !adopt_layout(model, memory, &vm.at))
		return;
	vm.allocator =
		memory_integer(memory, vm.at.global + model->layout.allocator, sizeof(uint64_t));
	model->vms_changed |= vec_push(&model->vms, vm);
}

void model_add_global(struct model *model, struct memory *memory, uint64_t global)
{
	for (uint64_t back = 8; back < LAYOUT_MAX_THREAD_BYTES; back += 8)
		model_add_vm(model, memory, global - back, model->layout.interpreter.gc64);
}

static void depart(struct model *model, const struct trace *trace, uint64_t time)
{
	if (trace && trace->is_listed)
		(void)vec_push(&model->departures,
			       (struct departure){ trace->code, trace->size, time });
}

/*
 * Machine code is only added to, until all of it is flushed. So unless a trace has gone, each new
 * one has had its addresses to itself since the last look.
 */
static bool poll_traces(struct model *model, struct vm *vm, struct memory *memory, uint64_t now)
{
	const struct heap heap = { memory, &model->layout };
	const uint64_t last_look = vm->polled;
	struct traces *traces = &vm->traces;

	vm->polled = now;
	model->functions.now = last_look;
	if (!traces_update(traces, &model->functions, &heap, vm->at.global)) {
		vm->health.has_baseline = true;
		return false;
	}
	health_note_look(&vm->health, traces, &heap, vm->at.global);
	vec_for_each(trace, &traces->gone)
		depart(model, *trace, last_look);
	vec_for_each(trace, &traces->by_number) {
		if (*trace && !(*trace)->since)
			(*trace)->since = traces->gone.count ? now : last_look;
	}
	traces_free_gone(traces);
	return true;
}

static bool is_open(const struct model *model, const struct vm *vm, struct memory *memory)
{
	struct vm_address at;

	return layout_check_vm(memory, vm->at.main_thread, vm->at.gc64, &at) &&
	       at.global == vm->at.global && layout_fits(memory, &at, &model->layout);
}

static void remove_vm(struct model *model, struct vm *vm, uint64_t now)
{
	vec_for_each(trace, &vm->traces.by_number)
		depart(model, *trace, now);
	traces_deinit(&vm->traces);
	health_sum(&vm->health, &model->closed_vms);
	*vm = model->vms.items[--model->vms.count];
	model->vms_changed = true;
}

bool model_poll(struct model *model, struct memory *memory, uint64_t now)
{
	bool changed = false;

	for (size_t i = model->vms.count; i--;) {
		struct vm *vm = &model->vms.items[i];

		if (is_open(model, vm, memory))
			changed |= poll_traces(model, vm, memory, now);
		else
			remove_vm(model, vm, now);
	}
	model->functions.now = now;
	return changed;
}

void model_clear_changes(struct model *model)
{
	vec_for_each(function, &model->functions.changes) {
		(*function)->is_changed = false;
		if (!(*function)->since)
			functions_retire(&model->functions, *function);
	}
	model->functions.changes.count = 0;
	model->departures.count = 0;
	for (size_t id = 0; id < BUILTIN_IDS; id++)
		model->builtins.by_id[id].is_changed = false;
}

void spelling_deinit(struct spelling *spelling)
{
	text_deinit(&spelling->name);
	text_deinit(&spelling->file);
}

/* The whole prototype, so that a pc just past the last instruction is inside too. */
struct code model_function_code(const struct function *function, struct spelling *spelling)
{
	const struct lua_function parts = function_spelling(function);
	struct code code = lua_code(&parts, 0, &spelling->name, &spelling->file);

	code.start = function->address;
	code.size = function->size;
	return code;
}

struct code model_trace_code(const struct trace *trace, struct spelling *spelling)
{
	const struct lua_function parts = function_spelling(trace->start.function);
	struct code code = lua_code(&parts, trace->number, &spelling->name, &spelling->file);

	code.start = trace->code;
	code.size = trace->size;
	return code;
}

static bool has_own_stub(const struct model *model, const struct builtin *builtin)
{
	vec_for_each(vm, &model->vms) {
		if (builtin->stub - vm->at.global - model->layout.dispatch < LJ_DISPATCH_AND_STUBS)
			return true;
	}
	return false;
}

struct code model_builtin_code(const struct model *model, const struct builtin *builtin,
			       struct spelling *spelling)
{
	const struct lua_function parts = { .name = span_of(builtin->name) };
	struct code code = lua_code(&parts, 0, &spelling->name, &spelling->file);

	code.start = builtin->stub;
	code.size = parts.name.size && has_own_stub(model, builtin) ? LJ_INSTRUCTION_SIZE : 0;
	return code;
}
