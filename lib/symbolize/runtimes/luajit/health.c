#include "lib/symbolize/runtimes/luajit/health.h"

#include "lib/base/utf8.h"
#include "lib/luastack/names.h"

#include <inttypes.h>
#include <jansson.h>

#define HOTTEST 10U
#define MOST_TOLD 3U
/* A function is worth a line if the interpreter spends this share of all Lua samples in it. */
#define NOTABLE_SHARE 0.02

static const struct {
	const char *key;
	const char *text;
} state_names[LUASTACK_STATES] = {
	[LUASTACK_INTERPRETED] = { "interpreted", "interpreted" },
	[LUASTACK_COMPILED] = { "compiled", "compiled" },
	[LUASTACK_IN_C] = { "c", "in C" },
	[LUASTACK_GC] = { "gc", "GC" },
	[LUASTACK_TRACE_EXIT] = { "trace_exit", "leaving traces" },
	[LUASTACK_COMPILER] = { "jit_compiler", "JIT compiler" },
};

/* By their numbers in LuaJIT 2.1's lj_traceerr.h. "NYI" is its term for not yet implemented. */
static const char *const abort_reasons[] = {
	"an error was thrown, or a hook ran",
	"the trace was too short (minstitch)",
	"the trace was too long (maxrecord)",
	"the trace was too deep",
	"too many snapshots (maxsnap)",
	"it reaches blacklisted code",
	"a retry",
	"NYI: a bytecode, such as one that makes a closure",
	"the loop was left",
	"it has an inner loop",
	"the loopunroll limit",
	"an argument of a bad type",
	"the JIT is off for this function",
	"the callunroll limit",
	"down-recursion",
	"NYI: this use of a built-in",
	"NYI: a return to a lower frame",
	"a store with a nil or NaN key",
	"a missing metamethod",
	"a loop of __index lookups",
	"NYI: a table that is both sparse and dense",
	"a C symbol that was not cached",
	"NYI: a conversion of C types",
	"NYI: a type of C function",
	"a guard that would always fail",
	"too many PHIs",
	"types that keep changing",
	"no memory for machine code",
	"the machine code was too long (sizemcode)",
	"the limit on machine code",
	"too many spill slots",
};

/* Each worker has its own number for a function, so they are summed by name. */
struct hot_function {
	struct lua_tiers samples;
	uint32_t name;
	const struct luastack_blacklisted *blacklisted; /* its first such place */
};

struct hot_functions {
	struct strset names;
	VEC(struct hot_function) all; /* by name, until they are sorted */
};

void lua_health_deinit(struct lua_health *health)
{
	vec_deinit(&health->functions);
}

/* The time of a built-in is its caller's. */
void lua_health_count(struct lua_health *health, const struct luastack_reader *stacks,
		      const struct luastack *stack, const struct luastack_frame *frames)
{
	const enum luastack_state state = luastack_state(stack);
	uint32_t number = 0;

	health->states[state]++;
	for (size_t i = 0; i < stack->count && !number; i++) {
		if (frames[i].function &&
		    stacks->functions.items[frames[i].function - 1].chunk.size)
			number = frames[i].function;
	}
	while (health->functions.count <= number) {
		if (!vec_push(&health->functions, (struct lua_tiers){ 0 }))
			return;
	}
	health->functions.items[number].interpreted += state == LUASTACK_INTERPRETED;
	health->functions.items[number].compiled += state == LUASTACK_COMPILED;
}

/* Takes the value over. */
static void add_note(struct notes *notes, const char *key, const struct text *text, json_t *value)
{
	AUTO_FREE char *json = json_dumps(value, JSON_COMPACT | JSON_REAL_PRECISION(4));

	if (json)
		notes_add(notes, (struct note){ key, text_string(text), json });
	json_decref(value);
}

static void note_states(const struct lua_health *health, double total, struct notes *notes)
{
	CLEANUP(text_deinit) struct text text = { 0 };
	json_t *shares = json_object();

	for (size_t state = LUASTACK_INTERPRETED; state < LUASTACK_STATES; state++) {
		const double share = (double)health->states[state] / total;

		json_object_set_new(shares, state_names[state].key, json_real(share));
		if (share >= 0.005)
			text_printf(&text, "%s%.0f%% %s",
				    text.size ? ", " : "LuaJIT's time: ", 100 * share,
				    state_names[state].text);
	}
	add_note(notes, "luajit_states", &text, shares);
}

static void note_compiler(const struct luastack_reader *stacks, struct notes *notes)
{
	CLEANUP(text_deinit) struct text text = { 0 };
	struct luastack_jit sum = { 0 };
	const char *limit = NULL;
	bool thrashes = false;

	vec_for_each(jit, &stacks->jits) {
		sum.traces += jit->traces;
		sum.flushes += jit->flushes;
		thrashes |= jit->flushes > 1;
		if (jit->limit) {
			limit = jit->limit == LUASTACK_MAXTRACE ? "maxtrace" : "maxmcode";
			sum.limit_value = jit->limit_value;
		}
	}
	text_printf(&text, "%s %s%" PRIu32 " traces made, %" PRIu32 " flush%s",
		    thrashes ? "Warning: the JIT is thrashing:" : "JIT:",
		    sum.flushes ? "at least " : "", sum.traces, sum.flushes,
		    sum.flushes == 1 ? "" : "es");
	if (limit)
		text_printf(&text, "; it hits %s=%" PRIu32 ", which jit.opt.start() can raise",
			    limit, sum.limit_value);
	else if (thrashes)
		text_printf(&text, "; no limit seems to be hit, so look for calls of jit.flush()");
	add_note(notes, "luajit_jit", &text,
		 json_pack("{sI sI sb ss? so?}", "traces", (json_int_t)sum.traces, "flushes",
			   (json_int_t)sum.flushes, "thrashing", thrashes, "limit", limit,
			   "limit_value", limit ? json_integer(sum.limit_value) : NULL));
}

static void hot_functions_deinit(struct hot_functions *hot)
{
	strset_deinit(&hot->names);
	vec_deinit(&hot->all);
}

static struct hot_function *find_hot(struct hot_functions *hot,
				     const struct luastack_reader *stacks, size_t number)
{
	const struct luastack_function *function = &stacks->functions.items[number - 1];
	CLEANUP(text_deinit) struct text spelt = { 0 };
	CLEANUP(text_deinit) struct text name = { 0 };
	uint32_t id;

	text_printf(&spelt, "Lua:%.*s%s", SPAN_ARGS(function->name),
		    function->name.size ? " " : "");
	lua_add_file(&spelt, function->chunk);
	text_printf(&spelt, ":%" PRIu32, function->first_line);
	utf8_add_printable(&name, text_span(&spelt));
	if (!strset_intern(&hot->names, text_span(&name), &id) ||
	    (id >= hot->all.count && !vec_push(&hot->all, (struct hot_function){ .name = id })))
		return NULL;
	return id < hot->all.count ? &hot->all.items[id] : NULL;
}

static uint64_t samples_of(const struct hot_function *function)
{
	return function->samples.interpreted + function->samples.compiled;
}

static int hotter_first(const void *a, const void *b)
{
	return COMPARE(samples_of(b), samples_of(a));
}

static void gather(struct hot_functions *hot, const struct lua_health *health,
		   const struct luastack_reader *stacks)
{
	struct hot_function *function;

	for (size_t number = 1; number < health->functions.count; number++) {
		const struct lua_tiers *samples = &health->functions.items[number];

		if ((samples->interpreted || samples->compiled) &&
		    (function = find_hot(hot, stacks, number))) {
			function->samples.interpreted += samples->interpreted;
			function->samples.compiled += samples->compiled;
		}
	}
	vec_for_each(place, &stacks->blacklisted) {
		if (place->function - 1 < stacks->functions.count &&
		    (function = find_hot(hot, stacks, place->function)) &&
		    (!function->blacklisted || function->blacklisted->reason == LUASTACK_NO_REASON))
			function->blacklisted = place;
	}
	vec_sort(&hot->all, hotter_first);
}

static const char *reason_of(const struct luastack_blacklisted *place)
{
	return place->reason < ARRAY_SIZE(abort_reasons) ? abort_reasons[place->reason] : NULL;
}

static void note_function(const struct hot_function *function, const char *name, bool is_told,
			  struct notes *notes)
{
	const double share = (double)function->samples.interpreted / (double)samples_of(function);
	const struct luastack_blacklisted *place = function->blacklisted;
	CLEANUP(text_deinit) struct text text = { 0 };

	text_printf(&text, "%s ran %.0f%% interpreted", name, 100 * share);
	if (place && place->line)
		text_printf(&text, "; its loop at line %" PRIu32 " is blacklisted", place->line);
	else if (place)
		text_printf(&text, "; it is blacklisted");
	if (place && reason_of(place))
		text_printf(&text, " (%s)", reason_of(place));
	text_truncate(&text, is_told ? text.size : 0);
	add_note(notes, "luajit_function", &text,
		 json_pack("{ss sf so?}", "name", name, "interpreted", share, "blacklisted",
			   place ? json_pack("{so? ss?}", "loop_line",
					     place->line ? json_integer(place->line) : NULL,
					     "reason", reason_of(place))
				 : NULL));
}

void lua_health_add_notes(const struct lua_health *health, const struct luastack_reader *stacks,
			  struct notes *notes)
{
	CLEANUP(hot_functions_deinit) struct hot_functions hot = { 0 };
	double total = 0;
	size_t told = 0;

	for (size_t state = LUASTACK_INTERPRETED; state < LUASTACK_STATES; state++)
		total += (double)health->states[state];
	if (total <= 0)
		return;
	gather(&hot, health, stacks);
	vec_for_each(function, &hot.all) {
		const bool is_told = told < MOST_TOLD &&
				     (double)function->samples.interpreted >= NOTABLE_SHARE * total;

		told += is_told;
		if (samples_of(function) &&
		    (function < hot.all.items + HOTTEST || function->blacklisted))
			note_function(function, strset_get(&hot.names, function->name).data,
				      is_told, notes);
	}
	note_states(health, total, notes);
	if (stacks->jits.count)
		note_compiler(stacks, notes);
}
