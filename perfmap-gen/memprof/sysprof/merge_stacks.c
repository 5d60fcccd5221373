#include "perfmap-gen/memprof/sysprof/merge_stacks.h"

#include "perfmap-gen/memprof/symbols/builtins.h"

enum role {
	ROLE_PLAIN,
	/* Of host frames. */
	ROLE_VM,	/* the interpreter */
	ROLE_VM_CALL,	/* the interpreter, calling a C function */
	ROLE_RESUME,	/* what lies above runs in another coroutine */
	ROLE_ENTER,	/* calls the interpreter */
	ROLE_ENTER_C,	/* calls the interpreter, only to run a C function */
	ROLE_CALLBACK,	/* a function that some Lua stack has */
	ROLE_SCHEDULER, /* Tarantool's event loop, which runs between its fibers */
	/* Of Lua frames. */
	ROLE_NATIVE, /* has a frame of its own on the host's stack */
};

struct clue {
	enum role role;
	const struct function *function; /* that a host frame lies in, or NULL */
};

struct merger {
	const struct sites *sites;
	struct clue *clues; /* by site */
	struct stacks *merged;
	stack_draft draft;
	struct stack lua; /* what is not placed yet */
	struct stack host;
	size_t run; /* how many frames of `lua` come before a native one */
	bool placed_any;
	bool lua_only;
};

/* Another program with libev may call Lua from that loop, in the frames that a sample lacks. */
#define TARANTOOL_MARK "tarantool_lua_run_script"
#define EVENT_LOOP "ev_run"

/* The lj_ names are the labels of vm_*.dasc, as buildvm prefixes them; the rest is Lua's API. */
static const struct {
	const char *prefix;
	enum role role;
} host_roles[] = {
	{ "lj_ff_coroutine_resume", ROLE_RESUME },
	{ "lj_ff_coroutine_wrap_aux", ROLE_RESUME },
	{ "lua_resume", ROLE_RESUME },
	{ "lj_BC_FUNCC", ROLE_VM_CALL },
	{ "lj_BC_", ROLE_VM },
	{ "lj_ff_", ROLE_VM },
	{ "lj_fff_", ROLE_VM },
	{ "lj_vmeta_", ROLE_VM },
	{ "lj_cont_", ROLE_VM },
	{ "lua_pcall", ROLE_ENTER },
	{ "lua_cpcall", ROLE_ENTER_C },
};

static struct clue host_clue(const struct functions *functions, const struct u64map *callbacks,
			     uint64_t return_address)
{
	struct clue clue = { ROLE_PLAIN, functions_find_caller(functions, return_address) };

	if (!clue.function)
		return clue;
	for (size_t i = 0; i < ARRAY_SIZE(host_roles); i++)
		if (span_starts(clue.function->name, host_roles[i].prefix))
			return (struct clue){ host_roles[i].role, clue.function };
	if (u64map_find(callbacks, clue.function->start))
		clue.role = ROLE_CALLBACK;
	return clue;
}

/* The interpreter runs pcall() and xpcall() without leaving its frame. */
static bool is_native(const struct site *site)
{
	const char *builtin = site->kind == SITE_BUILTIN ? builtin_by_number(site->owner) : NULL;

	if (builtin)
		return strcmp(builtin, "pcall") != 0 && strcmp(builtin, "xpcall") != 0;
	return site->kind == SITE_C || site->kind == SITE_BUILTIN;
}

static void mark_scheduler(struct merger *merger, const struct functions *functions)
{
	bool is_tarantool = false;

	vec_for_each(function, &functions->all)
		is_tarantool |= span_is(function->name, TARANTOOL_MARK);
	for (uint32_t id = 0; is_tarantool && id < sites_count(merger->sites); id++)
		if (merger->clues[id].function &&
		    span_is(merger->clues[id].function->name, EVENT_LOOP))
			merger->clues[id].role = ROLE_SCHEDULER;
}

static bool gather_clues(struct merger *merger, const struct functions *functions)
{
	CLEANUP(u64map_deinit) struct u64map callbacks = { 0 };
	uint32_t count = sites_count(merger->sites);

	for (uint32_t id = 0; id < count; id++) {
		const struct site *site = sites_get(merger->sites, id);

		if (site->kind == SITE_C && !u64map_entry(&callbacks, site->owner))
			return false;
	}
	for (uint32_t id = 0; id < count; id++) {
		const struct site *site = sites_get(merger->sites, id);

		if (site->kind == SITE_HOST)
			merger->clues[id] = host_clue(functions, &callbacks, site->owner);
		else if (is_native(site))
			merger->clues[id].role = ROLE_NATIVE;
	}
	mark_scheduler(merger, functions);
	return true;
}

/* table.sort is lj_cf_table_sort in C, and the slow path of string.sub is lj_ffh_string_sub. */
static bool implements(struct span symbol, const char *builtin)
{
	if (!builtin || !(span_skip(&symbol, "lj_cf_") || span_skip(&symbol, "lj_ffh_")) ||
	    symbol.size != strlen(builtin))
		return false;
	for (size_t i = 0; i < symbol.size; i++)
		if (symbol.data[i] != (builtin[i] == '.' ? '_' : builtin[i]))
			return false;
	return true;
}

static enum role role_at(const struct merger *merger, size_t at)
{
	return at < merger->host.depth ? merger->clues[merger->host.frames[at]].role : ROLE_PLAIN;
}

/* Whether this host frame is the next native frame of the Lua stack. */
static bool ends_run(const struct merger *merger, size_t at)
{
	const struct function *function;
	const struct site *native;

	if (at >= merger->host.depth || merger->run == merger->lua.depth)
		return false;
	function = merger->clues[merger->host.frames[at]].function;
	native = sites_get(merger->sites, merger->lua.frames[merger->run]);
	if (!function)
		return false;
	if (native->kind == SITE_C)
		return function->start == native->owner;
	return implements(function->name, builtin_by_number(native->owner));
}

/* In a stripped program the interpreter is known only by its neighbours. */
static bool is_interpreter(const struct merger *merger, size_t at)
{
	enum role role = role_at(merger, at), caller = role_at(merger, at - 1);

	return role == ROLE_VM || role == ROLE_VM_CALL ||
	       (role == ROLE_PLAIN && (caller == ROLE_ENTER || caller == ROLE_ENTER_C));
}

/*
 * Whether a frame of the interpreter ran the next Lua frames, although no callee shows it: there
 * may be none, or it may have made a tail call. Else it ran another coroutine, whose frames we
 * lack.
 */
static bool has_run(const struct merger *merger, size_t at, size_t first_match)
{
	if (merger->placed_any)
		return true;
	if (role_at(merger, at - 1) == ROLE_ENTER_C || role_at(merger, at + 1) == ROLE_CALLBACK)
		return false;
	if (role_at(merger, at) == ROLE_VM_CALL && merger->run == merger->lua.depth)
		return false;
	return first_match == merger->host.depth;
}

/* A run replaces the callee that ends it, if that is there, or else its interpreter. */
static bool stands_for_run(const struct merger *merger, size_t at, size_t first_match)
{
	return ends_run(merger, at) || (is_interpreter(merger, at) && !ends_run(merger, at + 1) &&
					has_run(merger, at, first_match));
}

static void measure_run(struct merger *merger)
{
	for (merger->run = 0; merger->run < merger->lua.depth; merger->run++)
		if (merger->clues[merger->lua.frames[merger->run]].role == ROLE_NATIVE)
			break;
}

/* The draft has room for both stacks. */
static void place(struct merger *merger, uint32_t site)
{
	merger->draft.items[merger->draft.count++] = site;
}

/* The next Lua frames, with the native one that ends them. */
static void place_run(struct merger *merger)
{
	for (size_t count = MIN(merger->run + 1, merger->lua.depth); count; count--) {
		place(merger, *merger->lua.frames++);
		merger->lua.depth--;
	}
	merger->placed_any = true;
	measure_run(merger);
}

static size_t coroutine_start(const struct merger *merger)
{
	size_t at = merger->host.depth;

	while (at && role_at(merger, at - 1) != ROLE_RESUME)
		at--;
	return at;
}

static void merge(struct merger *merger)
{
	size_t start = coroutine_start(merger), first_match = start;

	while (first_match < merger->host.depth && !ends_run(merger, first_match))
		first_match++;
	for (size_t at = 0; at < merger->host.depth; at++) {
		if (at >= start && stands_for_run(merger, at, first_match))
			place_run(merger);
		else if (!is_interpreter(merger, at))
			place(merger, merger->host.frames[at]);
	}
	while (merger->lua.depth)
		place_run(merger);
}

/* Its place on the host's stack, unless that has a sign of Lua too. Else the stack's depth. */
static size_t find_scheduler(const struct merger *merger)
{
	size_t found = merger->host.depth;

	for (size_t at = 0; at < merger->host.depth; at++) {
		if (role_at(merger, at) == ROLE_SCHEDULER)
			found = at;
		else if (role_at(merger, at) != ROLE_PLAIN)
			return merger->host.depth;
	}
	return found;
}

/* A sample between fibers has the Lua stack of the last one to yield, which is not running. */
static void leave_out_frames(struct merger *merger)
{
	size_t scheduler = find_scheduler(merger);
	bool between_fibers = scheduler < merger->host.depth;

	if (between_fibers)
		merger->lua.depth = 0;
	if (merger->lua_only)
		merger->host = (struct stack){ merger->host.frames + scheduler, between_fibers };
}

static void start_stack(struct merger *merger, struct stack both)
{
	size_t lua_depth = 0;

	for (; lua_depth < both.depth; lua_depth++) {
		enum site_kind kind = sites_get(merger->sites, both.frames[lua_depth])->kind;

		if (kind == SITE_HOST || kind == SITE_STATE)
			break;
	}
	merger->lua = (struct stack){ both.frames, lua_depth };
	merger->host = (struct stack){ both.frames + lua_depth, both.depth - lua_depth };
	/* Without a Lua stack the last frame is the VM's state, which stays the last. */
	if (!lua_depth)
		merger->host.depth--;
	leave_out_frames(merger);
	merger->placed_any = false;
	measure_run(merger);
}

static bool merge_all(struct merger *merger, const struct stacks *apart)
{
	for (uint32_t id = 0; id < stacks_count(apart); id++) {
		struct stack both = stacks_get(apart, id);
		uint32_t last = both.frames[both.depth - 1];

		if (!vec_reserve(&merger->draft, both.depth))
			return false;
		start_stack(merger, both);
		merge(merger);
		if (sites_get(merger->sites, last)->kind == SITE_STATE)
			place(merger, last);
		if (!stacks_add_draft(merger->merged, &merger->draft, apart->weights.items[id]))
			return false;
	}
	return true;
}

bool merge_stacks(const struct stacks *apart, const struct sites *sites,
		  const struct functions *functions, bool lua_only, struct stacks *merged,
		  struct error *err)
{
	AUTO_FREE struct clue *clues = calloc((size_t)sites_count(sites) + 1, sizeof(*clues));
	struct merger merger = {
		.sites = sites, .clues = clues, .merged = merged, .lua_only = lua_only
	};
	const bool done = clues && gather_clues(&merger, functions) && merge_all(&merger, apart);

	vec_deinit(&merger.draft);
	return done || error_nomem(err);
}
