#include "perfmap-gen/v8/follow/namer.h"

#include "lib/base/clock.h"
#include "lib/map/journal.h"

#include <inttypes.h>

/*
 * A frame's ids show that listed code is still its function's, but not that the function was never
 * compiled again to the same place. That takes a deoptimisation and a full collection, so code is
 * trusted for as long again as it has lasted, within these bounds.
 */
#define MIN_TRUST_NS (250 * NS_PER_MS)
#define MAX_TRUST_NS (10 * NS_PER_SECOND)
#define REGEXP_TRUST_NS (5 * NS_PER_MS)
#define SEARCH_AGAIN_NS (100 * NS_PER_MS)
#define SEARCH_PAGE 4096U

void namer_deinit(struct namer *namer)
{
	listing_deinit(&namer->listing);
	scripts_deinit(&namer->scripts);
	for (size_t i = 0; i < NAMER_MODULES; i++)
		wasm_module_deinit(&namer->modules[i]);
	u64map_deinit(&namer->no_code);
	u64map_deinit(&namer->arrays);
}

static uint64_t identity_of(int32_t script_id, int32_t literal_id)
{
	return (uint64_t)(uint32_t)script_id << 32 | (uint32_t)literal_id;
}

static bool is_of(const struct listed *listed, enum listed_kind kind,
		  const struct walker_function *function)
{
	return listed && listed->kind == kind &&
	       listed->identity == identity_of(function->script_id, function->literal_id);
}

static struct listed entry_for(uint64_t start, uint32_t size, enum listed_kind kind,
			       uint64_t identity)
{
	return (struct listed){ .start = start, .size = size, .kind = kind, .identity = identity };
}

static bool list(struct namer *namer, struct listed listed, const struct text *name)
{
	const struct code code = { .start = listed.start,
				   .size = listed.size,
				   .name = text_span(name),
				   .bytecode = listed.kind == LISTED_BYTECODE };

	listed.since = namer->time;
	listed.trusted_until = namer->time + MIN_TRUST_NS;
	if (name->failed || !listing_add(&namer->listing, &listed))
		return false;
	journal_add_code(namer->journal, namer->time, &code);
	return true;
}

void namer_forget(struct namer *namer, uint64_t address)
{
	if (!listing_find(&namer->listing, address))
		return;
	listing_remove(&namer->listing, address, 1);
	text_printf(namer->journal, "%" PRIu64 "\tgone\t%" PRIx64 "\t1\n", namer->time, address);
}

/* The object may have moved since the sample, and another have taken its place. */
static bool read_function(struct namer *namer, const struct walker_function *ids,
			  struct v8_function *out)
{
	struct v8_heap *heap = &namer->target->heap;
	uint64_t script;

	if (!v8_function_read(heap, ids->shared, out))
		return false;
	/* Under a debugger the walker has read the script's id from a DebugInfo, as we do here. */
	script = v8_field(heap, ids->shared, heap->layout.shared_script);
	return out->literal_id == ids->literal_id &&
	       (out->script.id == ids->script_id ||
		v8_smi(v8_field(heap, script, V8_SCRIPT_ID)) == ids->script_id);
}

/* A collection may have run between reading a pointer and following it, so we read twice. */
static bool reads_the_same(struct namer *namer, const struct walker_function *ids,
			   enum v8_tier tier, const struct text *name)
{
	CLEANUP(text_deinit) struct text again = { 0 };
	struct v8_function function;

	target_look(namer->target);
	return read_function(namer, ids, &function) &&
	       function_add_name(&namer->scripts, &namer->target->heap, &function, tier, &again) &&
	       span_equal(text_span(&again), text_span(name));
}

static bool list_described(struct namer *namer, const struct walker_function *ids,
			   const struct v8_function *function, const struct v8_instructions *code,
			   struct listed listed)
{
	const struct v8_describer describer = { &namer->target->heap, &namer->described,
						namer->tid };
	CLEANUP(text_deinit) struct text name = { 0 };
	CLEANUP(text_deinit) struct text description = { 0 };

	listed.shared = function->shared;
	if (!function_add_name(&namer->scripts, describer.heap, function, code->tier, &name))
		return false;
	v8_describe(&describer, function, code, listed.start, &description);
	if (description.failed || !reads_the_same(namer, ids, code->tier, &name) ||
	    !list(namer, listed, &name)) {
		/* The scripts that were just described never reach the journal. */
		memset(namer->described.scripts, 0, sizeof(namer->described.scripts));
		return false;
	}
	text_add(namer->journal, text_span(&description));
	return true;
}

static uint64_t first_bytecode(const struct namer *namer, uint64_t array)
{
	return array - V8_TAG + namer->target->heap.layout.bytecode_header;
}

static bool is_bytecode_listed(const struct namer *namer, const struct walker_function *ids,
			       uint64_t array)
{
	const uint64_t start = first_bytecode(namer, array);
	const struct listed *listed = listing_find(&namer->listing, start);

	return is_of(listed, LISTED_BYTECODE, ids) && listed->start == start;
}

bool namer_list_bytecode(struct namer *namer, const struct walker_function *ids, uint64_t array,
			 bool may_have_moved)
{
	const uint64_t start = first_bytecode(namer, array);
	struct v8_instructions code;
	struct v8_function function;

	if (is_bytecode_listed(namer, ids, array))
		return true;
	return read_function(namer, ids, &function) &&
	       v8_function_bytecode(&namer->target->heap, &function, &code) &&
	       (may_have_moved || code.object == array) &&
	       list_described(namer, ids, &function, &code,
			      entry_for(start, code.size, LISTED_BYTECODE,
					identity_of(ids->script_id, ids->literal_id)));
}

uint64_t namer_list_awaiter(struct namer *namer, const struct walker_function *ids, uint32_t offset)
{
	const uint64_t *known = u64map_find(&namer->arrays, ids->shared);
	uint64_t array = known ? *known : 0;
	struct v8_instructions code;
	struct v8_function function;
	const struct listed *listed;

	if (!array || !is_bytecode_listed(namer, ids, array)) {
		if (!read_function(namer, ids, &function) ||
		    !v8_function_bytecode(&namer->target->heap, &function, &code) ||
		    !namer_list_bytecode(namer, ids, code.object, false))
			return 0;
		array = code.object;
		u64map_cache(&namer->arrays, ids->shared, array);
	}
	listed = listing_find(&namer->listing, array + offset);
	return is_of(listed, LISTED_BYTECODE, ids) ? array + offset : 0;
}

static bool is_unchanged(const struct listed *listed, const struct v8_instructions *code)
{
	return listed->start == code->start && listed->size == code->size;
}

bool namer_list_function(struct namer *namer, const struct walker_function *ids, uint64_t pc)
{
	struct listed *listed = listing_find(&namer->listing, pc);
	const bool is_listed = is_of(listed, LISTED_FUNCTION, ids);
	struct v8_instructions code;
	struct v8_function function;

	/* A collection may have moved the function. */
	if (is_listed)
		listed->shared = ids->shared;
	if (is_listed && namer->time < listed->trusted_until)
		return true;
	/* If the code cannot be read now, a collection is moving it, or has done so. */
	if (!code_around(&namer->target->heap, pc, &code))
		return is_listed;
	if (is_listed && is_unchanged(listed, &code)) {
		listed->trusted_until =
			namer->time + MIN(namer->time - listed->since, MAX_TRUST_NS);
		return true;
	}
	if (!read_function(namer, ids, &function) ||
	    !code_is_of(&namer->target->heap, &code, &function))
		return is_listed;
	return list_described(namer, ids, &function, &code,
			      entry_for(code.start, code.size, LISTED_FUNCTION,
					identity_of(ids->script_id, ids->literal_id)));
}

bool namer_list_call(struct namer *namer, const struct walker_function *ids, uint64_t pc)
{
	CLEANUP(text_deinit) struct text name = { 0 };
	struct v8_function function;

	if (is_of(listing_find(&namer->listing, pc), LISTED_CALL, ids))
		return true;
	return read_function(namer, ids, &function) &&
	       function_add_name(&namer->scripts, &namer->target->heap, &function, V8_TIER_TURBOFAN,
				 &name) &&
	       reads_the_same(namer, ids, V8_TIER_TURBOFAN, &name) &&
	       list(namer,
		    entry_for(pc, 1, LISTED_CALL, identity_of(ids->script_id, ids->literal_id)),
		    &name);
}

static bool list_named(struct namer *namer, const struct v8_instructions *code,
		       enum listed_kind kind, const char *fixed_name)
{
	const struct listed *listed = listing_find(&namer->listing, code->start);
	CLEANUP(text_deinit) struct text name = { 0 };

	if (listed && listed->kind == kind && is_unchanged(listed, code))
		return true;
	text_add(&name, span_of(fixed_name));
	return list(namer, entry_for(code->start, code->size, kind, 0), &name);
}

bool namer_list_trampoline(struct namer *namer, uint64_t pc)
{
	struct v8_instructions code;

	return code_around(&namer->target->heap, pc, &code) && code.tier == V8_TIER_NONE &&
	       list_named(namer, &code, LISTED_BUILTIN, "Builtin:InterpreterEntryTrampoline");
}

void namer_list_builtin(struct namer *namer, const struct region *region, uint64_t pc)
{
	const struct listed *listed = listing_find(&namer->listing, pc);
	CLEANUP(text_deinit) struct text name = { 0 };
	const struct builtin *builtin;

	if (listed && listed->kind == LISTED_BUILTIN && listed->identity == region->builtins)
		return;
	builtin = builtins_find(&namer->target->builtins, pc - region->builtins);
	if (builtin && builtin_add_name(builtin, &namer->target->heap, &name))
		list(namer,
		     entry_for(region->builtins + builtin->offset, builtin->size, LISTED_BUILTIN,
			       region->builtins),
		     &name);
}

/*
 * The code does not lead back to its source, but whoever runs it has the JSRegExp on the stack.
 * Nothing in a sample shows that another of the same size has taken its place, so we ask often.
 */
static bool list_regexp(struct namer *namer, const struct v8_instructions *code,
			const struct clues *clues)
{
	struct listed *listed = listing_find(&namer->listing, code->start);
	const bool is_listed =
		listed && listed->kind == LISTED_REGEXP && is_unchanged(listed, code);
	struct v8_heap *heap = &namer->target->heap;
	uint16_t type;

	if (is_listed && namer->time < listed->since + REGEXP_TRUST_NS)
		return true;
	for (const uint64_t *word = clues->words; word < clues->words + clues->count; word++) {
		CLEANUP(text_deinit) struct text name = { 0 };
		uint64_t identity;

		if (!v8_type_of(heap, *word, &type) || type != namer->target->regexp_type ||
		    !regexp_add_name(heap, *word, code, &name))
			continue;
		identity = hash_bytes(text_span(&name));
		if (!is_listed || listed->identity != identity)
			return list(namer,
				    entry_for(code->start, code->size, LISTED_REGEXP, identity),
				    &name);
		listed->since = namer->time;
		return true;
	}
	return is_listed || list_named(namer, code, LISTED_NAMELESS, UNKNOWN_REGEXP);
}

static bool list_heap_code(struct namer *namer, const struct v8_instructions *code, uint64_t pc,
			   const struct clues *clues)
{
	const struct listed *listed = listing_find(&namer->listing, pc);
	struct v8_heap *heap = &namer->target->heap;
	struct v8_function function;

	if (code->tier == V8_TIER_REGEXP)
		return list_regexp(namer, code, clues);
	if (code->tier == V8_TIER_NONE)
		return (listed && listed->kind == LISTED_BUILTIN && is_unchanged(listed, code)) ||
		       list_named(namer, code, LISTED_OTHER, UNKNOWN_STUB);
	/*
	 * Without ids, what lies there now may have come after the sample. Only code that an
	 * earlier sample listed, and that is still there, must also have been there in between.
	 */
	if (!listed || listed->kind != LISTED_FUNCTION || !is_unchanged(listed, code))
		return false;
	return v8_function_read(heap, listed->shared, &function) &&
	       listed->identity == identity_of(function.script.id, function.literal_id) &&
	       code_is_of(heap, code, &function);
}

static bool list_wasm_in(struct namer *namer, const struct wasm_module *module, uint64_t pc)
{
	const struct wasm_code *code = wasm_module_find(module, &namer->target->heap, pc);
	const struct listed *listed = listing_find(&namer->listing, pc);
	CLEANUP(text_deinit) struct text name = { 0 };

	if (!code)
		return false;
	if (listed && listed->identity == code->object && listed->start == code->start &&
	    listed->size == code->size)
		return true;
	wasm_add_name(module, &namer->target->heap, code, &name);
	return list(namer, entry_for(code->start, code->size, LISTED_OTHER, code->object), &name);
}

static bool list_new_wasm(struct namer *namer, uint64_t pc, uint64_t instance)
{
	struct target *target = namer->target;
	const uint64_t address =
		wasm_module_of_instance(&target->heap, instance, target->wasm_module_type);
	struct wasm_module *module = namer->modules;

	if (!address)
		return false;
	while (module < namer->modules + NAMER_MODULES && module->address != address)
		module++;
	if (module == namer->modules + NAMER_MODULES)
		module = &namer->modules[namer->next_module++ % NAMER_MODULES];
	wasm_module_list(module, &target->heap, address);
	return list_wasm_in(namer, module, pc);
}

bool namer_list_code(struct namer *namer, uint64_t pc, const struct clues *clues)
{
	const uint64_t page = pc / SEARCH_PAGE ^ clues->instance << 16;
	const uint64_t *searched = u64map_find(&namer->no_code, page);
	struct v8_instructions code;

	for (size_t i = 0; i < NAMER_MODULES; i++)
		if (list_wasm_in(namer, &namer->modules[i], pc))
			return true;
	/* It may be another JIT's code, which every sample would have us search again. */
	if (searched && namer->time < *searched + SEARCH_AGAIN_NS)
		return false;
	if (list_new_wasm(namer, pc, clues->instance))
		return true;
	if (code_around(&namer->target->heap, pc, &code))
		return list_heap_code(namer, &code, pc, clues);
	u64map_cache(&namer->no_code, page, namer->time);
	return false;
}
