/*
 * Makes one stack of a sample's native frames and its Lua frames. Each call from C into Lua leaves
 * one native frame of the VM, and the Lua functions of that call take its place.
 */
#include "lib/symbolize/runtimes/luajit/state.h"
#include "lib/symbolize/unwind/chain.h"

/* Only Lua's frames are missing. The native ones go on above this. */
#define CUT_NAME "Lua:[outer frames cut]"

struct join {
	struct lua *lua;
	const struct walk *walk;
	struct raw_stack *out;
	size_t next;	 /* of the walker's frames */
	size_t last_lua; /* the index after the last of those that is a function */
};

/* Where the journal missed a trace that the walker saw, it is the first frame that is in no file.
 */
bool lua_is_trace(const struct lua_sample *sample, const struct raw_frame *frame)
{
	const bool is_first = !sample->native_count ||
			      sample->natives[sample->native_count - 1].role == LUA_SUBROUTINE;

	if (frame->binary)
		return false;
	return raw_frame_runs(frame, &lua_language) ||
	       (is_first && sample->has_stack && sample->stack.flags & LUASTACK_IN_TRACE &&
		frame->fate >= FATE_FIRST_UNNAMED && (frame->fate != FATE_NO_CODE || frame->sp));
}

/* Where the run of functions that starts at the next frame has its C frame. */
static uint64_t cframe_of_run(const struct lua_sample *sample, size_t index)
{
	while (index < sample->stack.count && sample->frames[index].function != LUASTACK_CFRAME)
		index++;
	return index < sample->stack.count ? sample->stack.head.sp + sample->frames[index].place
					   : UINT64_MAX;
}

/* Adds the functions that ran in C frames up to this one, and says whether there were any. */
static bool add_runs(struct join *join, uint64_t cframe, struct raw_frame model)
{
	const struct lua_sample *sample = &join->lua->sample;
	const size_t before = join->out->count;
	uint64_t owner = 0;

	for (; join->next < join->last_lua; join->next++) {
		if (sample->frames[join->next].function == LUASTACK_CFRAME) {
			owner = 0;
			continue;
		}
		owner = owner ? owner : cframe_of_run(sample, join->next);
		if (owner > cframe)
			break;
		lua_name_walked(join->lua, join->walk, join->next,
				raw_stack_append(join->out, model));
		if (join->next + 1 == join->last_lua && sample->stack.flags & LUASTACK_CUT)
			raw_stack_append(join->out,
					 raw_frame_of(frame_table_parse(join->walk->table,
									span_of(CUT_NAME)),
						      model.ip, model.sp));
	}
	return join->out->count > before;
}

/* Says whether Lua functions took the frame's place. */
static bool replace(struct join *join, const struct lua_native *native, struct raw_frame frame)
{
	const struct lua_sample *sample = &join->lua->sample;
	const bool is_walked = sample->has_stack && !(sample->stack.flags & LUASTACK_TORN);

	if (native->role != LUA_SUBROUTINE && add_runs(join, native->cframe, frame))
		return true;
	raw_stack_append(join->out, frame);
	return !is_walked && lua_name_native(join->lua, join->walk, native,
					     &join->out->items[join->out->count - 1]);
}

void lua_drop_subroutine(struct raw_stack *frames, const struct lua_native *subroutine)
{
	struct raw_frame *frame = &frames->items[subroutine->index];

	if (subroutine->role != LUA_SUBROUTINE || frame->fate < FATE_FIRST_UNNAMED)
		return;
	frames->count--;
	memmove(frame, frame + 1, (frames->count - subroutine->index) * sizeof(*frame));
}

static void join_unwound(struct join *join)
{
	const struct lua_sample *sample = &join->lua->sample;
	const struct raw_stack *frames = join->walk->frames;
	size_t next = 0;

	for (size_t i = 0; i < frames->count; i++) {
		if (next == sample->native_count || sample->natives[next].index != i) {
			raw_stack_append(join->out, frames->items[i]);
			continue;
		}
		if (replace(join, &sample->natives[next], frames->items[i]) && next == 1 &&
		    sample->natives[0].index + 1 == i)
			lua_drop_subroutine(join->out, &sample->natives[0]);
		next++;
	}
	/* A stack that is whole without them shows that they are another thread's. */
	if (frames->end != STACK_WHOLE)
		add_runs(join, UINT64_MAX, (struct raw_frame){ 0 });
	if (frames->end == STACK_DUMP_SHORT && join->last_lua)
		join->walk->frames->end = STACK_JOINED;
}

/* The kernel follows rbp, which is the VM's to use: what it finds past the VM means nothing. */
static void join_recorded(struct join *join)
{
	struct lua_sample *sample = &join->lua->sample;
	const struct walk *walk = join->walk;
	const bool has_pc = register_known(&walk->regs, join->lua->cpu->pc);

	for (size_t i = 0; i < walk->frames->count; i++) {
		const struct raw_frame *frame = &walk->frames->items[i];
		struct lua_native native = { i, LUA_TRACE, UINT64_MAX, 0 };

		if (luajit_is_interpreter(sample->interpreter, frame->ip)) {
			native.role = LUA_INTERPRETER;
			native.pc = !i && has_pc ? walk->regs.value[join->lua->cpu->pc] : 0;
			join->lua->totals.without_registers += !i && !has_pc && !sample->has_stack;
		} else if (!lua_is_trace(sample, frame)) {
			if (i && frame->fate == FATE_NO_CODE && join->last_lua)
				break;
			raw_stack_append(join->out, *frame);
			continue;
		}
		sample->natives[sample->native_count++] = native;
		replace(join, &native, *frame);
		walk->frames->at_kernel_limit = false;
		return;
	}
	add_runs(join, UINT64_MAX, (struct raw_frame){ 0 });
}

static void count(struct lua *lua, const struct join *join)
{
	const struct lua_sample *sample = &lua->sample;

	if (!sample->native_count && !join->next)
		return;
	lua->totals.in_vm++;
	lua->totals.unpaired += !sample->has_stack;
	lua->totals.cut += sample->has_stack && sample->stack.flags & LUASTACK_CUT;
	lua->totals.torn += sample->has_stack && sample->stack.flags & LUASTACK_TORN;
}

static enum mark work_of(const struct lua_sample *sample)
{
	const enum luastack_state state =
		sample->has_stack ? luastack_state(&sample->stack) : LUASTACK_UNKNOWN;

	if (state == LUASTACK_GC)
		return MARK_GC;
	return state == LUASTACK_COMPILER ? MARK_COMPILER : MARK_NONE;
}

/*
 * The collector's and the compiler's frames go under a mark. Those that have no name, as in a
 * stripped build, would only hide it; and so would the allocator's hide the function that called.
 */
static void put_joined(struct lua *lua, const struct walk *walk)
{
	const enum mark mark = work_of(&lua->sample);
	const struct raw_stack *from = &lua->joined;
	struct raw_stack *to = walk->frames;
	size_t script = 0, at = 0;

	while (script < from->count && !raw_frame_runs(&from->items[script], &lua_language))
		script++;
	to->count = 0;
	if (script < from->count && (mark || lua_is_alloc_event(lua, walk->sample->event))) {
		for (; at < script; at++) {
			if (!from->items[at].frame->function->is_unnamed)
				raw_stack_append(to, from->items[at]);
		}
		if (mark)
			raw_stack_append(to, raw_frame_of(walk->table->marks[mark],
							  from->items[at].ip, from->items[at].sp));
	}
	for (; at < from->count; at++)
		raw_stack_append(to, from->items[at]);
}

static bool is_return_address(const struct walk *walk, const struct raw_frame *frame)
{
	struct perf_period unused = { 0, TIME_NEVER };

	/* A map names bytecode too, and a Lua stack is full of pointers to that. */
	if (raw_frame_runs(frame, &lua_language) && !frame->binary)
		return perf_process_mapping(walk->target->process, frame->ip - 1,
					    walk->sample->time, &unused);
	return frame->fate != FATE_NO_CODE;
}

/* LuaJIT points rbp at its own objects, through which the kernel walks on for up to 127 frames. */
static void cut_stray_frames(struct lua *lua, const struct walk *walk)
{
	struct raw_stack *frames = walk->frames;

	if (frames->end != STACK_AS_RECORDED || !lua->sample.has_source ||
	    !chain_knows_mappings(walk))
		return;
	for (size_t i = 1; i < frames->count; i++) {
		if (!is_return_address(walk, &frames->items[i])) {
			frames->count = i;
			frames->at_kernel_limit = false;
			lua->totals.strayed++;
		}
	}
}

static bool was_joined_earlier(const struct raw_stack *frames)
{
	for (size_t i = 0; i < frames->count; i++)
		if (raw_frame_runs(&frames->items[i], &lua_language) &&
		    frames->items[i].ip >= SYMBOL_FILES_START)
			return true;
	return false;
}

void lua_join(struct lua *lua, const struct walk *walk)
{
	const struct lua_sample *sample = &lua->sample;
	struct join join = { .lua = lua, .walk = walk, .out = &lua->joined };

	cut_stray_frames(lua, walk);
	if (lua->survey->was_resolved && was_joined_earlier(walk->frames))
		return;
	if (!sample->interpreter) {
		lua->cpu->name_by_map(lua, walk);
		return;
	}
	for (size_t i = 0; sample->has_stack && i < sample->stack.count; i++) {
		if (sample->frames[i].function != LUASTACK_CFRAME)
			join.last_lua = i + 1;
	}
	join.out->count = 0;
	if (walk->frames->end == STACK_AS_RECORDED)
		join_recorded(&join);
	else
		join_unwound(&join);
	count(lua, &join);
	put_joined(lua, walk);
}
