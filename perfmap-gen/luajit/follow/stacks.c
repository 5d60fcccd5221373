#include "perfmap-gen/luajit/follow/stacks.h"

#include "lib/luastack/luastack.h"

struct builder {
	struct stack_writer *stacks;
	struct model *model;
	const struct walker_stack *record;
	uint64_t last_cframe;
	bool at_leaf;
	struct luastack stack;
	struct luastack_frame frames[LUASTACK_MAX_FRAMES];
};

/* One Lua thread's entries. */
struct thread {
	const struct walker_entry *cframes;
	const struct walker_entry *frames;
	const struct walker_entry *end;
};

static void write_function(struct stack_writer *stacks, const struct function *function)
{
	const struct lua_function parts = function_spelling(function);

	luastack_add_function(stacks->out,
			      &(struct luastack_function){ function->number, parts.first_line,
							   parts.name, parts.chunk });
}

static void write_builtin(struct stack_writer *stacks, const struct builtins *builtins, size_t id)
{
	const struct builtin *builtin = &builtins->by_id[id];
	struct luastack_function record = { .number = builtin->number, .chunk = span_of("") };
	char unknown[BUILTIN_MAX_NAME];

	snprintf(unknown, sizeof(unknown), "builtin#%zu", id);
	record.name = span_of(builtin->name[0] ? builtin->name : unknown);
	luastack_add_function(stacks->out, &record);
}

void stacks_write_changes(struct stack_writer *stacks, struct model *model)
{
	vec_for_each(function, &model->functions.changes) {
		if ((*function)->number)
			write_function(stacks, *function);
	}
	for (size_t id = 0; id < BUILTIN_IDS; id++) {
		if (model->builtins.by_id[id].is_changed && model->builtins.by_id[id].number)
			write_builtin(stacks, &model->builtins, id);
	}
}

static void add_frame(struct builder *builder, uint32_t function, uint32_t place)
{
	if (builder->stack.count < LUASTACK_MAX_FRAMES)
		builder->frames[builder->stack.count++] =
			(struct luastack_frame){ function, place };
	else
		builder->stack.flags |= LUASTACK_CUT;
}

static void add_function(struct builder *builder, struct function *function, uint32_t index)
{
	if (!function->number) {
		function->number = ++builder->stacks->functions;
		function->is_pinned = true;
		builder->model->wants_names |= !function->name;
		write_function(builder->stacks, function);
	}
	add_frame(builder, function->number, function_line(function, index));
}

static void add_builtin(struct builder *builder, uint8_t id)
{
	struct builtin *builtin = &builder->model->builtins.by_id[id];

	if (!builtin->number) {
		builtin->number = ++builder->stacks->functions;
		builder->model->wants_names |= !builtin->name[0];
		write_builtin(builder->stacks, &builder->model->builtins, id);
	}
	add_frame(builder, builtin->number, 0);
}

/* A trace that another has just jumped to runs a few instructions before it stores its number. */
static const struct trace *trace_entered(const struct vm *vm, const struct trace *numbered,
					 uint64_t ip)
{
	return trace_holds(numbered, ip) ? NULL : traces_find(&vm->traces, ip);
}

const struct trace *stacks_find_trace(const struct model *model, const struct walker_stack *record,
				      uint64_t *ip)
{
	const struct walker_trace *running = &record->trace;
	const struct vm *vm = model_find_vm(model, record->global);
	const struct trace *found = NULL, *entered;

	if (!vm || !running->is_running)
		return NULL;
	if (running->identity) {
		found = running->number < vm->traces.by_number.count
				? vm->traces.by_number.items[running->number]
				: NULL;
		if (!found || found->identity != running->identity)
			return NULL;
		entered = trace_entered(vm, found, record->ip);
		*ip = entered ? record->ip : running->ip;
		return entered ? entered : found;
	}
	return stacks_find_hidden_trace(vm, record, ip);
}

/* After a return to a lower frame, a snapshot may still speak of the function that returned. */
static bool add_inlined(struct builder *builder, const struct trace *trace, uint64_t ip,
			const struct function *on_stack)
{
	const struct trace_place *place = trace_place_at(trace, ip);
	const struct trace_frame *frames = place ? trace->frames.items + place->first_frame : NULL;

	if (!place ||
	    (!place->after_tail_call && frames[place->frame_count - 1].function != on_stack))
		return false;
	for (uint32_t i = 0; i < place->frame_count; i++) {
		if (frames[i].function)
			add_function(builder, frames[i].function, frames[i].index);
		else
			add_builtin(builder, (uint8_t)frames[i].index);
	}
	return true;
}

static void add_leaf(struct builder *builder, struct function *function, uint32_t index)
{
	uint64_t ip;
	const struct trace *trace = stacks_find_trace(builder->model, builder->record, &ip);

	if (luastack_state(&builder->stack) == LUASTACK_INTERPRETED && !function->interpreted_in &&
	    vec_push(&builder->model->interpreted, function))
		function->interpreted_in = builder->record->global;
	if (trace && trace->start.function == function)
		index = trace->start.index;
	if (!trace || !add_inlined(builder, trace, ip, function))
		add_function(builder, function, index);
	if (trace) {
		builder->stack.trace = (uint16_t)trace->number;
		builder->stack.compiled = builder->stack.count;
	}
}

static void add_entry(struct builder *builder, const struct walker_entry *entry)
{
	struct function *function = functions_find(&builder->model->functions, entry->value);

	if (entry->kind == WALKER_BUILTIN)
		add_builtin(builder, (uint8_t)entry->value);
	else if (!function)
		builder->stack.flags |= LUASTACK_TORN;
	else if (builder->at_leaf)
		add_leaf(builder, function, entry->detail);
	else
		add_function(builder, function, entry->detail);
	builder->at_leaf = false;
}

/* Takes the frames up to the next call from C off the thread. */
static void take_run(struct builder *builder, struct thread *thread, bool keep)
{
	while (thread->frames < thread->end) {
		const struct walker_entry *entry = thread->frames++;

		if (entry->kind == WALKER_RUN_END)
			break;
		if (keep)
			add_entry(builder, entry);
	}
	builder->at_leaf = false;
}

/*
 * Each run of Lua frames has a C frame, but a call from C links the two up a few instructions
 * apart. So they are matched from the outside, where nothing is changing.
 */
static int spare_cframes(const struct thread *thread)
{
	int spare = 0;

	for (const struct walker_entry *entry = thread->cframes; entry < thread->end; entry++) {
		spare += entry->kind == WALKER_CFRAME && entry->detail;
		spare -= entry->kind == WALKER_RUN_END;
	}
	return thread->end->detail == WALKER_WHOLE ? spare : 0;
}

/* Fails where the C frames leave this C stack, as those of a thread that fibers share do. */
static bool add_thread(struct builder *builder, struct thread thread)
{
	const struct walker_entry *const last = thread.frames;
	int spare = spare_cframes(&thread);

	for (; spare < 0; spare++)
		take_run(builder, &thread, false);
	for (const struct walker_entry *cframe = thread.cframes; cframe < last; cframe++) {
		const uint64_t distance = cframe->value - builder->record->sp;

		if (cframe->value <= builder->last_cframe || distance > UINT32_MAX)
			return false;
		builder->last_cframe = cframe->value;
		if (cframe->detail && spare-- <= 0)
			take_run(builder, &thread, true);
		add_frame(builder, LUASTACK_CFRAME, (uint32_t)distance);
	}
	if (thread.end->detail != WALKER_WHOLE)
		builder->stack.flags |=
			thread.end->detail == WALKER_CUT ? LUASTACK_CUT : LUASTACK_TORN;
	return true;
}

static void add_threads(struct builder *builder)
{
	const struct walker_entry *entry = builder->record->entries;
	const struct walker_entry *const end = entry + builder->record->count;

	while (entry < end) {
		struct thread thread = { .cframes = entry };

		while (entry < end && entry->kind == WALKER_CFRAME)
			entry++;
		thread.frames = entry;
		while (entry < end && entry->kind != WALKER_THREAD_END)
			entry++;
		thread.end = entry;
		if (entry++ == end) {
			builder->stack.flags |= LUASTACK_CUT;
			return;
		}
		if (!add_thread(builder, thread))
			return;
	}
}

static enum luastack_state state_of(const struct layout *layout, const struct walker_stack *record)
{
	const int32_t below_c = layout->state_in_c - record->state;

	if (!record->global)
		return LUASTACK_UNKNOWN;
	if (record->state >= 0)
		return LUASTACK_COMPILED;
	if (below_c < 0)
		return LUASTACK_INTERPRETED;
	return (enum luastack_state)MIN(LUASTACK_IN_C + below_c, LUASTACK_COMPILER);
}

void stacks_write_sample(struct stack_writer *stacks, struct model *model,
			 const struct walker_stack *record)
{
	struct builder builder;

	builder.stacks = stacks;
	builder.model = model;
	builder.record = record;
	builder.last_cframe = 0;
	builder.at_leaf = true;
	builder.stack = (struct luastack){
		.head = { record->header.time, record->end_time, record->ip, record->sp,
			  record->header.pid, record->header.tid },
		.flags = (uint16_t)((record->trace.is_running ? LUASTACK_IN_TRACE : 0) |
				    state_of(&model->layout, record) << LUASTACK_STATE_SHIFT),
		.bytes = record->bytes,
	};
	add_threads(&builder);
	luastack_add_stack(stacks->out, &builder.stack, builder.frames);
}
