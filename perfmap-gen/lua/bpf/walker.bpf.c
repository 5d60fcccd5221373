// SPDX-License-Identifier: MIT OR GPL-2.0-only
/*
 * Runs for each sample of perf's own events, and sends the Lua stack of the sampled task to
 * perfmap-lua. It only reads.
 *
 * Lua does not note which of its threads is running, but the C stack does. We search that for a
 * return address in luaV_execute(), and the words above it for a lua_State, which the interpreter's
 * callers have saved there. A running thread's errorJmp points into this very stack, and the lowest
 * of them is the innermost thread's. Above a coroutine, the search goes on for its resumer.
 */
#include "perfmap-gen/lua/bpf/calls.h"

#define VIEW_BYTES 8U
#include "lib/follow/bpf/walker.h"
#include "perfmap-gen/lua/bpf/cpu.h"

#define WORD sizeof(uint64_t)
/* The most of the C stack that is searched, and the words above the interpreter that are tried. */
#define SEARCHED_WORDS 16384U
#define TRIED_WORDS 128U
/* An errorJmp that is farther away than this is on another thread's stack. */
#define STACK_REACH (1U << 20)
#define MAX_THREADS 200U /* LUAI_MAXCCALLS, which also bounds protected calls */
#define MET 1024U
#define REMEMBERED 2048U
#define TRUSTED_SHARE 8
#define TRUSTED_NS_MAX 100000000U
/* Pointer authentication may have put a signature into the bits above these. */
#define CODE_MASK ((1ULL << 39) - 1)

/*
 * A walk's time is little but the number of its reads, and a closure takes three. So we remember
 * closures, and trust one for a share of the time that it has already stayed the same. One that
 * lives briefly, and whose address is soon another's, is thus read every time.
 */
struct remembered {
	struct walker_call call;
	uint64_t code;
	uint32_t code_bytes;
	uint32_t pid;
	uint64_t since, trusted_until;
};

WALKER_MAP(closures, BPF_MAP_TYPE_PERCPU_ARRAY, REMEMBERED, struct remembered);

struct reader {
	struct views views;
	struct walker_layout vm;
	struct registers regs;

	uint64_t cursor; /* on the C stack */
	uint32_t tries;	 /* how many more words to try as threads */
	uint64_t floor;	 /* threads whose errorJmp is not above this are walked already */
	uint64_t thread, jump, last_thread;
	uint64_t info, base;
	uint64_t recent_thread; /* the innermost of the last sample that had one; 0 once tried */
	uint32_t recent_tid;

	uint32_t met[MET]; /* identities of functions that were sent before */
	bool has_news;	   /* the follower is to read a function while it still lives */
	struct walker_stack out;
};

WALKER_MAP(readers, BPF_MAP_TYPE_PERCPU_ARRAY, 1, struct reader);

/* The verifier checks a global function only once, however often it is called. */
__noinline uint64_t peek_user(uint64_t address)
{
	struct reader *reader = only_value(&readers);

	return reader ? view_u64(&reader->views, address) : 0;
}

/* A call is slow where the kernel guards its returns against speculation, so a hit makes none. */
CALLS_INLINE uint64_t peek(struct reader *reader, uint64_t address)
{
	return view_is_held(&reader->views, address)
		       ? *(const uint64_t *)view_held(&reader->views, address)
		       : peek_user(address);
}

static __always_inline bool is_in_interpreter(const struct reader *reader, uint64_t address)
{
	return ((address - reader->vm.execute) & CODE_MASK) < reader->vm.execute_size;
}

/* Says whether it is certainly the innermost: only a C function can be running another thread. */
static __always_inline bool try_thread(struct reader *reader, uint64_t thread)
{
	const struct call_layout *layout = &reader->vm.calls;
	struct walker_call top;
	uint64_t jump, info;

	if (thread % WORD || thread < LOWEST_ADDRESS || thread - reader->regs.sp < STACK_REACH ||
	    thread == reader->thread || thread == reader->last_thread ||
	    !global_of(reader, layout, thread))
		return false;
	jump = peek(reader, thread + layout->error_jump);
	info = peek(reader, thread + layout->call);
	/* lua_call() without any lua_pcall() above it sets no errorJmp. */
	if (!jump && thread == main_thread_of(layout, peek(reader, thread + layout->global)) &&
	    info != base_call(reader, layout, thread))
		jump = UINT64_MAX;
	else if (jump - reader->regs.sp >= STACK_REACH)
		return false;
	if (jump <= reader->floor || (reader->thread && jump >= reader->jump))
		return false;
	reader->thread = thread;
	reader->jump = jump;
	return read_function(reader, layout, peek(reader, info + layout->call_function), &top) &&
	       top.kind == CALL_LUA;
}

/*
 * Most often the last sample's thread still runs, which saves a read for each word that is none.
 * But another task's would pass the test too, if that task was preempted in Lua.
 */
static __always_inline bool try_recent_thread(struct reader *reader)
{
	const uint64_t thread = reader->recent_thread;

	if (reader->last_thread || !thread || reader->recent_tid != reader->out.header.tid)
		return false;
	reader->recent_thread = 0;
	if (try_thread(reader, thread))
		return true;
	reader->thread = 0;
	return false;
}

static long search_word(uint32_t index UNUSED, struct reader **context)
{
	struct reader *reader = *context;
	const uint8_t *bytes = view(&reader->views, reader->cursor);
	uint64_t word;

	if (!bytes || reader->cursor - reader->regs.sp >= SEARCHED_WORDS * WORD ||
	    (reader->thread && reader->cursor > reader->jump))
		return LOOP_DONE;
	word = *(const uint64_t *)bytes;
	reader->cursor += WORD;
	if (is_in_interpreter(reader, word)) {
		reader->tries = TRIED_WORDS;
		return LOOP_ON;
	}
	if (!reader->tries)
		return LOOP_ON;
	reader->tries--;
	return try_recent_thread(reader) || try_thread(reader, word) ? LOOP_DONE : LOOP_ON;
}

/* The last entry is kept for the thread's end. */
static __always_inline struct walker_call *next_call(struct reader *reader, uint32_t spare)
{
	uint64_t count = reader->out.count;

	barrier_var(count);
	if (count >= WALKER_MAX_CALLS - spare)
		return NULL;
	/* Otherwise clang computes the address before the check, and Linux 6.1 sees no bound. */
	barrier_var(count);
	return &reader->out.calls[count];
}

/* 5.1 and 5.4 save the PC only for calls and errors. Meanwhile it is in a register. */
static __always_inline void take_running_pc(struct reader *reader, struct walker_call *top)
{
	const struct call_layout *layout = &reader->vm.calls;
	const uint64_t second = peek(reader, top->function + layout->code) + LUA_INSTRUCTION_SIZE;
	const uint64_t size = (uint32_t)peek(reader, top->function + layout->code_size);

#pragma unroll
	for (uint32_t i = 0; i < KEPT_REGISTERS; i++) {
		const uint64_t pc = reader->regs.kept[i];

		if (pc % LUA_INSTRUCTION_SIZE == 0 && pc - second <= size * LUA_INSTRUCTION_SIZE) {
			top->pc = pc;
			return;
		}
	}
}

static __always_inline void remember(struct reader *reader, const struct walker_call *call,
				     struct remembered *known)
{
	const struct call_layout *layout = &reader->vm.calls;
	const uint64_t now = reader->out.header.time;
	uint64_t trust;

	if (known->pid != reader->out.header.pid || known->call.closure != call->closure ||
	    known->call.function != call->function || known->call.identity != call->identity) {
		*known = (struct remembered){ *call, .pid = reader->out.header.pid, .since = now };
		if (call->kind == CALL_LUA) {
			known->code = peek(reader, call->function + layout->code);
			known->code_bytes =
				(uint32_t)peek(reader, call->function + layout->code_size) *
				LUA_INSTRUCTION_SIZE;
		}
	}
	trust = (now - known->since) / TRUSTED_SHARE;
	known->trusted_until = now + (trust < TRUSTED_NS_MAX ? trust : TRUSTED_NS_MAX);
}

static __always_inline bool recall_call(struct reader *reader, bool is_top,
					struct walker_call *call)
{
	const struct call_layout *layout = &reader->vm.calls;
	const uint64_t slot = peek(reader, reader->info + layout->call_function);
	const uint64_t pc = saved_pc(reader, layout, reader->thread, reader->info, is_top);
	const uint64_t closure = peek(reader, slot);
	const uint32_t index = (uint32_t)(closure * HASH_FACTOR >> 32) % REMEMBERED;
	struct remembered *known = bpf_map_lookup_elem(&closures, &index);
	uint32_t *met;

	if (known && known->call.closure == closure && known->pid == reader->out.header.pid &&
	    known->trusted_until > reader->out.header.time &&
	    (known->call.kind == CALL_C || pc - known->code <= known->code_bytes)) {
		*call = known->call;
		call->pc = call->kind == CALL_LUA ? pc : 0;
		return true;
	}
	if (!known || !read_call(reader, layout, slot, pc, call))
		return false;
	remember(reader, call, known);
	met = &reader->met[call->identity % MET];
	reader->has_news |= *met != call->identity;
	*met = call->identity;
	return true;
}

static long walk_call(uint32_t index, struct reader **context)
{
	struct reader *reader = *context;
	struct walker_call *call = next_call(reader, 1);

	if (reader->info == reader->base)
		return LOOP_DONE;
	if (!call) {
		reader->out.flags |= WALKER_CUT;
		return LOOP_DONE;
	}
	if (recall_call(reader, !index, call)) {
		reader->out.count++;
	} else if (index) {
		reader->out.flags |= WALKER_TORN;
		return LOOP_DONE;
	}
	reader->info = caller_of(reader, &reader->vm.calls, reader->info);
	return LOOP_ON;
}

/* Each struct lua_longjmp starts with the one before it. The last is that of lua_resume(). */
static long leave_protected_call(uint32_t index UNUSED, struct reader **context)
{
	struct reader *reader = *context;
	const uint64_t previous = peek(reader, reader->jump);

	if (previous <= reader->jump)
		return LOOP_DONE;
	reader->jump = previous;
	return LOOP_ON;
}

static long walk_thread(uint32_t index, struct reader **context)
{
	struct reader *reader = *context;
	const struct call_layout *layout = &reader->vm.calls;
	struct walker_call *end;
	uint64_t global;
	bool is_last;

	reader->thread = 0;
	bpf_loop(SEARCHED_WORDS, search_word, &reader, 0);
	if (!reader->thread)
		return LOOP_DONE;
	if (!index) {
		reader->recent_thread = reader->thread;
		reader->recent_tid = reader->out.header.tid;
	}
	reader->info = peek(reader, reader->thread + layout->call);
	reader->base = base_call(reader, layout, reader->thread);
	bpf_loop(WALKER_MAX_CALLS + 1, walk_call, &reader, 0);

	global = peek(reader, reader->thread + layout->global);
	is_last = reader->thread == main_thread_of(layout, global) && !reader->vm.has_many_states;
	if (is_last)
		reader->jump = UINT64_MAX;
	else
		bpf_loop(MAX_THREADS, leave_protected_call, &reader, 0);
	end = next_call(reader, 0);
	if (!end)
		return LOOP_DONE;
	*end = (struct walker_call){ global, .pc = reader->jump, .kind = CALL_THREAD_END };
	reader->out.count++;
	reader->cursor = reader->floor = reader->jump;
	reader->last_thread = reader->thread;
	reader->tries = 0;
	return is_last || reader->out.flags & (WALKER_CUT | WALKER_TORN) ? LOOP_DONE : LOOP_ON;
}

static bool walk_sample(const struct walker_header *header, const struct walker_layout *layout)
{
	struct reader *reader = only_value(&readers);
	uint64_t count;

	if (!reader)
		return true;
	views_forget(&reader->views);
	take_registers(&reader->regs);
	reader->vm = *layout;
	reader->out.header = *header;
	reader->out.ip = reader->regs.ip;
	reader->out.sp = reader->floor = reader->regs.sp;
	reader->out.flags = is_in_interpreter(reader, reader->regs.ip) ? WALKER_IN_INTERPRETER : 0;
	reader->out.count = 0;
	reader->cursor = reader->regs.sp & ~(WORD - 1);
	reader->tries =
		reader->out.flags || is_in_interpreter(reader, reader->regs.link) ? TRIED_WORDS : 0;
	reader->last_thread = 0;
	reader->has_news = false;

	bpf_loop(MAX_THREADS, walk_thread, &reader, 0);
	if (reader->out.count && reader->out.calls[0].kind == CALL_LUA)
		take_running_pc(reader, &reader->out.calls[0]);

	/* An empty stack is sent too, so that its sample is not paired with a neighbour's. */
	count = reader->out.count;
	if (count > WALKER_MAX_CALLS || (!count && header->pid != header->layout_pid))
		return true;
	reader->out.end_time = bpf_ktime_get_ns();
	send_stack(&reader->out,
		   offsetof(struct walker_stack, calls) + count * sizeof(struct walker_call),
		   reader->has_news);
	return true;
}
