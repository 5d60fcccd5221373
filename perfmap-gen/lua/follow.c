/*
 * --follow. The journal says only where the interpreter and the collector are; the functions go to
 * the file of stacks. There, each run of calls that shares one luaV_execute() ends in a C frame,
 * whose place is the end of its coroutine's part of the C stack.
 */
#include "lib/base/clock.h"
#include "lib/cli/message.h"
#include "lib/follow/follower.h"
#include "lib/luastack/luastack.h"
#include "perfmap-gen/lua/commands.h"
#include "perfmap-gen/lua/discover/interpreter.h"
#include "perfmap-gen/lua/functions.h"

#include <inttypes.h>

#define STATES_MAX 256

/* Searches for names take at most this share of our time, and have at least this pause. */
#define PAUSE_PER_SEARCH_COST 50
#define PAUSE_MIN (20 * NS_PER_MS)

/* After so many samples in the interpreter without one stack, the layout must be another. */
#define MISSES_MAX 20

EMBED_WALKER();

struct session {
	struct recogniser recogniser;
	struct numbering numbering;
};

struct watched {
	struct interpreter interpreter;
	struct functions functions;
	uint64_t search_due;
	unsigned int misses;
	bool is_verified;
};

static struct reader look(struct follower *follower, struct followed *process)
{
	const struct watched *watched = process->state;

	return (struct reader){ follower_look(follower, process), watched->interpreter.version,
				watched->interpreter.redis_bss };
}

static struct numbering *numbering_of(struct follower *follower)
{
	struct session *session = follower->context;

	session->numbering.out = &follower->stacks.pending;
	return &session->numbering;
}

static void tell_walker(struct follower *follower, struct followed *process)
{
	const struct watched *watched = process->state;
	const struct interpreter *found = &watched->interpreter;
	const struct walker_layout layout = { found->execute.start, (uint32_t)found->execute.size,
					      watched->functions.globals.count > 1,
					      found->version->calls };

	follower_walk(follower, process, &layout);
}

static void start(struct follower *follower, struct followed *process, uint64_t time)
{
	const struct interpreter *found = &((const struct watched *)process->state)->interpreter;
	struct text *journal = &process->journal.pending;
	struct error err;

	if (!follower_start_journal(follower, process, time, &err)) {
		follower_fail(follower, process, &err);
		return;
	}
	text_printf(journal, "%" PRIu64 "\tlua-interpreter\t%" PRIx64 "\t%" PRIx64 "\n", time,
		    found->execute.start, found->execute.size);
	for (size_t i = 0; i < ARRAY_SIZE(found->collector); i++)
		text_printf(journal, "%" PRIu64 "\tlua-collector\t%" PRIx64 "\t%" PRIx64 "\n", time,
			    found->collector[i].start, found->collector[i].size);
	tell_walker(follower, process);
}

static void request(struct follower *follower, struct followed *process)
{
	struct session *session = follower->context;
	struct watched *watched = process->state;
	struct error err;

	if (!process->started &&
	    interpreter_find(&watched->interpreter, &session->recogniser, &process->process, &err))
		start(follower, process, monotonic_ns());
	else if (!process->started && (err.code != ENOENT || !follower->settings->serve))
		follower_fail(follower, process, &err);
	follower_answer(follower, process, process->started ? "on" : "waiting");
}

/* Its first samples came before we heard of it, and its parent's journal was true for them. */
static void inherit(struct follower *follower, struct followed *fork, const struct followed *parent)
{
	struct watched *watched = fork->state;

	watched->interpreter = ((const struct watched *)parent->state)->interpreter;
	start(follower, fork, monotonic_ns());
}

static void note_state(struct follower *follower, struct followed *process, uint64_t global)
{
	struct functions *functions = &((struct watched *)process->state)->functions;

	vec_for_each(known, &functions->globals)
		if (*known == global)
			return;
	/* Where states come and go, the newest are the ones that live. */
	if (functions->globals.count == STATES_MAX)
		functions->globals.count = 1;
	if (vec_push(&functions->globals, global) && functions->globals.count == 2)
		tell_walker(follower, process);
}

static void verify(struct follower *follower, struct followed *process,
		   const struct walker_stack *record)
{
	struct watched *watched = process->state;
	struct error err;

	watched->is_verified |= record->count > 1 && !(record->flags & WALKER_TORN);
	if (watched->is_verified || !(record->flags & WALKER_IN_INTERPRETER) ||
	    ++watched->misses != MISSES_MAX)
		return;
	error_set(&err,
		  "%d: its Lua 5.%d is not laid out as the original is, so it gets no Lua frames",
		  process->process.pid, watched->interpreter.version->number / 10 % 10);
	follower_fail(follower, process, &err);
}

/* The place of the C frames of the coroutine that this call is in. */
static uint32_t thread_limit(const struct walker_stack *record, uint32_t at)
{
	while (at < record->count && record->calls[at].kind != CALL_THREAD_END)
		at++;
	return at < record->count ? (uint32_t)MIN(record->calls[at].pc - record->sp, UINT32_MAX)
				  : UINT32_MAX;
}

static uint16_t make_frames(struct follower *follower, struct followed *process,
			    const struct walker_stack *record, struct luastack_frame *frames)
{
	struct watched *watched = process->state;
	struct reader reader = look(follower, process);
	uint32_t limit = thread_limit(record, 0);
	bool in_run = false;
	uint16_t count = 0;

	for (uint32_t at = 0; at < record->count; at++) {
		const struct walker_call *call = &record->calls[at];
		const struct known *known = NULL;
		uint32_t line;

		if (call->kind != CALL_THREAD_END)
			known = functions_get(&watched->functions, &reader, call,
					      numbering_of(follower));
		line = known ? proto_line(&known->proto, call->pc) : 0;
		/* A C function, a metamethod and an iterator each get an interpreter of their own.
		 */
		if (in_run && !(line & LINE_IS_CALL))
			frames[count++] = (struct luastack_frame){ LUASTACK_CFRAME, limit };
		if (known)
			frames[count++] =
				(struct luastack_frame){ known->number, line & ~LINE_IS_CALL };
		in_run = known && call->kind == CALL_LUA;
		if (call->kind == CALL_THREAD_END) {
			note_state(follower, process, call->function);
			limit = thread_limit(record, at + 1);
		}
	}
	return count;
}

static void receive(struct follower *follower, struct followed *process,
		    const struct walker_header *header, size_t size)
{
	const struct walker_stack *record = (const struct walker_stack *)header;
	const size_t head = offsetof(struct walker_stack, calls);
	struct luastack_frame frames[LUASTACK_MAX_FRAMES];
	struct luastack stack = { 0 };

	_Static_assert(2 * WALKER_MAX_CALLS <= LUASTACK_MAX_FRAMES, "each call may end a run");
	if (size < head || record->count > WALKER_MAX_CALLS ||
	    size - head < record->count * sizeof(*record->calls))
		return;
	verify(follower, process, record);
	stack.head = (struct stackfile_head){ header->time, record->end_time, record->ip,
					      record->sp,   header->pid,      header->tid };
	stack.flags = (record->flags & WALKER_CUT ? LUASTACK_CUT : 0) |
		      (record->flags & WALKER_TORN ? LUASTACK_TORN : 0);
	stack.count = make_frames(follower, process, record, frames);
	luastack_add_stack(&follower->stacks.pending, &stack, frames);
}

static void search_names(struct follower *follower, struct followed *process)
{
	struct watched *watched = process->state;
	const uint64_t began = cpu_time_ns();

	if (!watched->functions.wants_names)
		return;
	functions_name(&watched->functions, look(follower, process), numbering_of(follower));
	watched->search_due =
		monotonic_ns() + MAX(PAUSE_MIN, (cpu_time_ns() - began) * PAUSE_PER_SEARCH_COST);
}

/* A program may exit at any time, so names are not left until the end. */
static uint64_t work(struct follower *follower)
{
	uint64_t due = UINT64_MAX;

	vec_for_each(process, &follower->processes) {
		const struct watched *watched = (*process)->state;

		if (watched->search_due <= monotonic_ns())
			search_names(follower, *process);
		if (watched->functions.wants_names)
			due = MIN(due, watched->search_due);
	}
	return due;
}

static void end(struct follower *follower, struct followed *process)
{
	(void)follower;
	functions_deinit(&((struct watched *)process->state)->functions);
}

static const char *suffix_in_tmp(const struct followed *process)
{
	(void)process;
	return "puc.journal";
}

int follow_lua(const struct follow_settings *settings)
{
	static const struct follow_runtime runtime = {
		.name = "lua",
		.language = "Lua",
		.journal_suffix = "puc.journal",
		.suffix_in_tmp = suffix_in_tmp,
		.stacks_magic = LUASTACK_MAGIC,
		.stacks_version = LUASTACK_VERSION,
		.walker_image = walker_image,
		.state_size = sizeof(struct watched),
		.request = request,
		.inherit = inherit,
		.receive = receive,
		.work = work,
		.last_look = search_names,
		.end = end,
	};
	struct session session = { 0 };
	const int status = follow(&runtime, settings, &session);

	recogniser_deinit(&session.recogniser);
	return status;
}
