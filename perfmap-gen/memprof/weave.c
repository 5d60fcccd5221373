#include "perfmap-gen/memprof/weave.h"

#include "perfmap-gen/memprof/builtins.h"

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

struct weaver {
	const struct sites *sites;
	struct clue *clues; /* by site */
	struct stacks *woven;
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

static void mark_scheduler(struct weaver *weaver, const struct functions *functions)
{
	bool is_tarantool = false;

	vec_for_each(function, &functions->all)
		is_tarantool |= span_is(function->name, TARANTOOL_MARK);
	for (uint32_t id = 0; is_tarantool && id < sites_count(weaver->sites); id++)
		if (weaver->clues[id].function &&
		    span_is(weaver->clues[id].function->name, EVENT_LOOP))
			weaver->clues[id].role = ROLE_SCHEDULER;
}

static bool gather_clues(struct weaver *weaver, const struct functions *functions)
{
	CLEANUP(u64map_deinit) struct u64map callbacks = { 0 };
	uint32_t count = sites_count(weaver->sites);

	for (uint32_t id = 0; id < count; id++) {
		const struct site *site = sites_get(weaver->sites, id);

		if (site->kind == SITE_C && !u64map_entry(&callbacks, site->owner))
			return false;
	}
	for (uint32_t id = 0; id < count; id++) {
		const struct site *site = sites_get(weaver->sites, id);

		if (site->kind == SITE_HOST)
			weaver->clues[id] = host_clue(functions, &callbacks, site->owner);
		else if (is_native(site))
			weaver->clues[id].role = ROLE_NATIVE;
	}
	mark_scheduler(weaver, functions);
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

static enum role role_at(const struct weaver *weaver, size_t at)
{
	return at < weaver->host.depth ? weaver->clues[weaver->host.frames[at]].role : ROLE_PLAIN;
}

/* Whether this host frame is the next native frame of the Lua stack. */
static bool ends_run(const struct weaver *weaver, size_t at)
{
	const struct function *function;
	const struct site *native;

	if (at >= weaver->host.depth || weaver->run == weaver->lua.depth)
		return false;
	function = weaver->clues[weaver->host.frames[at]].function;
	native = sites_get(weaver->sites, weaver->lua.frames[weaver->run]);
	if (!function)
		return false;
	if (native->kind == SITE_C)
		return function->start == native->owner;
	return implements(function->name, builtin_by_number(native->owner));
}

/* In a stripped program the interpreter is known only by its neighbours. */
static bool is_interpreter(const struct weaver *weaver, size_t at)
{
	enum role role = role_at(weaver, at), caller = role_at(weaver, at - 1);

	return role == ROLE_VM || role == ROLE_VM_CALL ||
	       (role == ROLE_PLAIN && (caller == ROLE_ENTER || caller == ROLE_ENTER_C));
}

/*
 * Whether a frame of the interpreter ran the next Lua frames, although no callee shows it: there
 * may be none, or it may have made a tail call. Else it ran another coroutine, whose frames we
 * lack.
 */
static bool has_run(const struct weaver *weaver, size_t at, size_t first_match)
{
	if (weaver->placed_any)
		return true;
	if (role_at(weaver, at - 1) == ROLE_ENTER_C || role_at(weaver, at + 1) == ROLE_CALLBACK)
		return false;
	if (role_at(weaver, at) == ROLE_VM_CALL && weaver->run == weaver->lua.depth)
		return false;
	return first_match == weaver->host.depth;
}

/* A run replaces the callee that ends it, if that is there, or else its interpreter. */
static bool stands_for_run(const struct weaver *weaver, size_t at, size_t first_match)
{
	return ends_run(weaver, at) || (is_interpreter(weaver, at) && !ends_run(weaver, at + 1) &&
					has_run(weaver, at, first_match));
}

static void measure_run(struct weaver *weaver)
{
	for (weaver->run = 0; weaver->run < weaver->lua.depth; weaver->run++)
		if (weaver->clues[weaver->lua.frames[weaver->run]].role == ROLE_NATIVE)
			break;
}

/* The draft has room for both stacks. */
static void place(struct weaver *weaver, uint32_t site)
{
	weaver->woven->draft.items[weaver->woven->draft.count++] = site;
}

/* The next Lua frames, with the native one that ends them. */
static void place_run(struct weaver *weaver)
{
	for (size_t count = MIN(weaver->run + 1, weaver->lua.depth); count; count--) {
		place(weaver, *weaver->lua.frames++);
		weaver->lua.depth--;
	}
	weaver->placed_any = true;
	measure_run(weaver);
}

static size_t coroutine_start(const struct weaver *weaver)
{
	size_t at = weaver->host.depth;

	while (at && role_at(weaver, at - 1) != ROLE_RESUME)
		at--;
	return at;
}

static void weave(struct weaver *weaver)
{
	size_t start = coroutine_start(weaver), first_match = start;

	while (first_match < weaver->host.depth && !ends_run(weaver, first_match))
		first_match++;
	for (size_t at = 0; at < weaver->host.depth; at++) {
		if (at >= start && stands_for_run(weaver, at, first_match))
			place_run(weaver);
		else if (!is_interpreter(weaver, at))
			place(weaver, weaver->host.frames[at]);
	}
	while (weaver->lua.depth)
		place_run(weaver);
}

/* Its place on the host's stack, unless that has a sign of Lua too. Else the stack's depth. */
static size_t find_scheduler(const struct weaver *weaver)
{
	size_t found = weaver->host.depth;

	for (size_t at = 0; at < weaver->host.depth; at++) {
		if (role_at(weaver, at) == ROLE_SCHEDULER)
			found = at;
		else if (role_at(weaver, at) != ROLE_PLAIN)
			return weaver->host.depth;
	}
	return found;
}

/* A sample between fibers has the Lua stack of the last one to yield, which is not running. */
static void leave_out_frames(struct weaver *weaver)
{
	size_t scheduler = find_scheduler(weaver);
	bool between_fibers = scheduler < weaver->host.depth;

	if (between_fibers)
		weaver->lua.depth = 0;
	if (weaver->lua_only)
		weaver->host = (struct stack){ weaver->host.frames + scheduler, between_fibers };
}

static void start_stack(struct weaver *weaver, struct stack both)
{
	size_t lua_depth = 0;

	for (; lua_depth < both.depth; lua_depth++) {
		enum site_kind kind = sites_get(weaver->sites, both.frames[lua_depth])->kind;

		if (kind == SITE_HOST || kind == SITE_STATE)
			break;
	}
	weaver->lua = (struct stack){ both.frames, lua_depth };
	weaver->host = (struct stack){ both.frames + lua_depth, both.depth - lua_depth };
	/* Without a Lua stack the last frame is the VM's state, which stays the last. */
	if (!lua_depth)
		weaver->host.depth--;
	leave_out_frames(weaver);
	weaver->placed_any = false;
	measure_run(weaver);
}

static bool weave_all(struct weaver *weaver, const struct stacks *apart)
{
	for (uint32_t id = 0; id < stacks_count(apart); id++) {
		struct stack both = stacks_get(apart, id);
		uint32_t last = both.frames[both.depth - 1];

		if (!vec_reserve(&weaver->woven->draft, both.depth))
			return false;
		start_stack(weaver, both);
		weave(weaver);
		if (sites_get(weaver->sites, last)->kind == SITE_STATE)
			place(weaver, last);
		if (!stacks_add_draft(weaver->woven, apart->weights.items[id]))
			return false;
	}
	return true;
}

bool weave_stacks(const struct stacks *apart, const struct sites *sites,
		  const struct functions *functions, bool lua_only, struct stacks *woven,
		  struct error *err)
{
	AUTO_FREE struct clue *clues = calloc((size_t)sites_count(sites) + 1, sizeof(*clues));
	struct weaver weaver = {
		.sites = sites, .clues = clues, .woven = woven, .lua_only = lua_only
	};

	return (clues && gather_clues(&weaver, functions) && weave_all(&weaver, apart)) ||
	       error_nomem(err);
}
