/* One look at a process, for its map or for --stacks. Its threads are found by a scan of its heap.
 */
#include "lib/base/output.h"
#include "lib/cli/message.h"
#include "lib/luastack/census.h"
#include "lib/map/map.h"
#include "lib/remote/scan.h"
#include "perfmap-gen/lua/commands.h"
#include "perfmap-gen/lua/discover/interpreter.h"
#include "perfmap-gen/lua/vm/naming.h"

#define SCANNED_MAX (4 * GIB)
#define CALLS_MAX 4096

/* A running thread changes as we read it, so it gets several tries. */
#define TRIES 50

/* From lua.h. A thread's status is 0, this, or the error that ended it. */
#define LUA_YIELD 1

struct inspection {
	struct process process;
	struct remote remote;
	struct interpreter interpreter;
	struct naming naming;
	VEC(uint64_t) threads;
	VEC(struct walker_call) calls; /* of the thread at hand, innermost first */
	bool failed;
};

static void inspection_deinit(struct inspection *inspection)
{
	free(inspection->naming.reader.memory);
	naming_deinit(&inspection->naming);
	vec_deinit(&inspection->threads);
	vec_deinit(&inspection->calls);
	remote_close(&inspection->remote);
	process_close(&inspection->process);
}

static void look_again(struct inspection *inspection)
{
	memory_begin(inspection->naming.reader.memory, remote_source(&inspection->remote));
}

static void find_threads(void *context, const uint8_t *bytes, size_t size, uint64_t address)
{
	struct inspection *inspection = context;
	struct reader *reader = &inspection->naming.reader;

	for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
		const uint64_t thread = address + at - LUA_TYPE_AT;
		uint64_t global;

		if (bytes[at] != LUA_THREAD ||
		    !(global = global_of(reader, &reader->version->calls, thread)) ||
		    type_at(reader, global + reader->version->registry) != LUA_TABLE)
			continue;
		inspection->failed |= !vec_push(&inspection->threads, thread);
	}
}

static uint64_t status_of(struct reader *reader, uint64_t thread)
{
	return memory_integer(reader->memory, thread + reader->version->status, 1);
}

/* The slot of a call's function. A saved one counts from the stack's start, the base call's slot.
 */
static uint64_t function_slot(struct reader *reader, uint64_t thread, uint64_t info, bool is_top)
{
	const struct version *version = reader->version;
	const struct call_layout *layout = &version->calls;

	if (is_top && version->yielded_function && status_of(reader, thread) == LUA_YIELD)
		return peek(reader, base_call(reader, layout, thread) + layout->call_function) +
		       peek(reader, info + version->yielded_function);
	return peek(reader, info + layout->call_function);
}

/* Fills `calls`, and says whether they are the whole stack, or the innermost of a very deep one. */
static bool read_calls(struct inspection *inspection, uint64_t thread)
{
	struct reader *reader = &inspection->naming.reader;
	const struct call_layout *layout = &reader->version->calls;
	const uint64_t base = base_call(reader, layout, thread),
		       top = peek(reader, thread + layout->call);
	struct walker_call call;

	inspection->calls.count = 0;
	for (uint64_t info = top; info != base && inspection->calls.count < CALLS_MAX;
	     info = caller_of(reader, layout, info))
		if (!read_call(reader, layout, function_slot(reader, thread, info, info == top),
			       saved_pc(reader, layout, thread, info, info == top), &call) ||
		    !vec_push(&inspection->calls, call))
			return false;
	return true;
}

static bool read_thread(struct inspection *inspection, uint64_t thread)
{
	for (int tries = 0; !read_calls(inspection, thread); tries++) {
		if (tries == TRIES)
			return false;
		look_again(inspection);
	}
	vec_for_each(call, &inspection->calls)
		if (call->kind == CALL_LUA)
			naming_add_function(&inspection->naming, call->function, call->closure);
	return true;
}

static bool look(struct inspection *inspection, pid_t pid, struct error *err)
{
	CLEANUP(recogniser_deinit) struct recogniser recogniser = { 0 };
	CLEANUP(scan_deinit) struct scan scan = { 0 };
	struct reader *reader = &inspection->naming.reader;

	if (!process_open(&inspection->process, pid, err) ||
	    !interpreter_find(&inspection->interpreter, &recogniser, &inspection->process, err) ||
	    !remote_open(&inspection->remote, &inspection->process, err) ||
	    !scan_init(&scan, &inspection->process, err))
		return false;
	*reader = (struct reader){ malloc(sizeof(*reader->memory)), inspection->interpreter.version,
				   inspection->interpreter.redis_bss };
	if (!reader->memory)
		return error_nomem(err);
	look_again(inspection);
	while (scan_step(&scan, &inspection->remote, find_threads, inspection) &&
	       scan.bytes < SCANNED_MAX)
		;
	if (inspection->failed)
		return error_nomem(err);
	if (scan.bytes >= SCANNED_MAX)
		cli_warn("%d: only the first 4 GiB of its memory were searched", pid);
	vec_for_each(thread, &inspection->threads)
		naming_add_state(&inspection->naming,
				 global_of(reader, &reader->version->calls, *thread));
	vec_for_each(thread, &inspection->threads)
		read_thread(inspection, *thread);
	return inspection->threads.count ||
	       error_set(err, "%d: it has no Lua state, or none that is laid out as the original's",
			 pid);
}

static struct lua_function describe(const struct inspection *inspection, uint64_t function,
				    struct proto *proto)
{
	naming_set_library(&inspection->naming, function, proto);
	return (struct lua_function){ naming_find(&inspection->naming, function),
				      text_span(&proto->chunk), proto->first_line };
}

static void count_thread(struct inspection *inspection, uint64_t thread, struct census *census)
{
	bool runs_lua = false;

	/* An error leaves a dead coroutine's calls in place, for a traceback. */
	if (status_of(&inspection->naming.reader, thread) > LUA_YIELD)
		return;
	if (!read_thread(inspection, thread)) {
		census_add_mark(census, "[changing]");
		census_end_stack(census, true);
		return;
	}
	vec_for_each(call, &inspection->calls) {
		CLEANUP(proto_deinit) struct proto proto = { 0 };
		struct lua_function function;

		runs_lua |= call->kind == CALL_LUA &&
			    proto_read(&proto, &inspection->naming.reader, call->function);
		function = describe(inspection, call->function, &proto);
		if (function.name.size || function.chunk.size)
			census_add_function(census, &function,
					    proto_line(&proto, call->pc) & ~LINE_IS_CALL);
	}
	if (inspection->calls.count == CALLS_MAX)
		census_add_mark(census, "[outer frames cut]");
	census_end_stack(census, runs_lua);
}

static void add_map(struct inspection *inspection, struct text *map)
{
	CLEANUP(text_deinit) struct text name = { 0 };

	vec_for_each(address, &inspection->naming.protos) {
		CLEANUP(proto_deinit) struct proto proto = { 0 };
		struct lua_function function;

		if (!proto_read(&proto, &inspection->naming.reader, *address))
			continue;
		function = describe(inspection, *address, &proto);
		text_truncate(&name, 0);
		lua_add_name(&name, &function, 0);
		map_add_line(map, proto.code, (uint64_t)proto.code_size * LUA_INSTRUCTION_SIZE,
			     text_span(&name));
	}
	map->failed |= name.failed;
}

int inspect_lua(const struct follow_settings *settings, bool folded)
{
	CLEANUP(census_deinit) struct census census = { 0 };
	CLEANUP(output_deinit) struct output out = { 0 };
	CLEANUP(text_deinit) struct text map = { 0 };
	struct error err;
	size_t done = 0;

	vec_for_each(pid, &settings->pids) {
		CLEANUP(inspection_deinit) struct inspection inspection = { 0 };

		if (!look(&inspection, *pid, &err)) {
			cli_report(&err);
			continue;
		}
		done++;
		if (!settings->census)
			add_map(&inspection, &map);
		for (size_t i = 0; settings->census && i < inspection.threads.count; i++)
			count_thread(&inspection, inspection.threads.items[i], &census);
	}
	if (!done)
		return STATUS_FAILED;
	if (!settings->census)
		return output_save(settings->output, &map, &err) ? STATUS_DONE : cli_fail(&err);
	if (!census.stacks.weights.count)
		cli_say("no coroutine is running Lua, or waiting to go on");
	if (!output_open(&out, settings->output, 0666, &err) ||
	    !census_print(&census, folded, out.file, &err) || !output_commit(&out, &err))
		return cli_fail(&err);
	return done == settings->pids.count ? STATUS_DONE : STATUS_PARTIAL;
}
