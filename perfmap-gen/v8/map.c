/*
 * One look at a process, printed as a map. Code is found by its headers in executable memory.
 * Optimised code leads to its function. Other code does not, so the heaps are searched for what
 * leads to it.
 */
#include "lib/base/output.h"
#include "lib/cli/message.h"
#include "lib/map/print.h"
#include "lib/remote/scan.h"
#include "lib/v8/regexp.h"
#include "perfmap-gen/v8/read/code.h"
#include "perfmap-gen/v8/read/target.h"
#include "perfmap-gen/v8/read/wasm.h"
#include "perfmap-gen/v8/settings.h"

#define SCRIPT_MODULE "class_Script__wasm_managed_native_module__"
#define SCRIPT_LINE_OFFSET 24
#define SCRIPT_WORDS 16U

struct mapper {
	struct target target;
	struct scripts scripts;
	VEC(struct v8_instructions) codes;
	/* What a SharedFunctionInfo starts with if it owns baseline code, to an index in `codes`.
	 */
	struct u64map baseline;
	struct v8_regexps regexps;
	struct u64map wasm_modules;
	uint32_t script_module; /* where a WebAssembly script has its module; 0 if not known */
	bool has_regexps;
	bool search_again;
	bool has_failed; /* for want of memory */
	struct timeline *timeline;
};

static void mapper_free(struct mapper **pointer)
{
	struct mapper *mapper = *pointer;

	if (!mapper)
		return;
	timeline_free(mapper->timeline);
	u64map_deinit(&mapper->wasm_modules);
	v8_regexps_deinit(&mapper->regexps);
	u64map_deinit(&mapper->baseline);
	vec_deinit(&mapper->codes);
	scripts_deinit(&mapper->scripts);
	target_close(&mapper->target);
	free(mapper);
}

static void find_code(void *context, const uint8_t *bytes, size_t size, uint64_t address)
{
	struct mapper *mapper = context;
	struct v8_heap *heap = &mapper->target.heap;
	const uint32_t step = heap->layout.code_alignment, header = heap->layout.code_header;
	struct v8_instructions code;

	for (size_t at = (step - header % step) % step; at < size; at += step) {
		if (bytes[at] % V8_WORD != V8_TAG ||
		    !code_starting_at(heap, address + at + header, &code))
			continue;
		mapper->has_regexps |= code.tier == V8_TIER_REGEXP;
		if (code.tier == V8_TIER_BASELINE)
			mapper->has_failed |=
				!u64map_set(&mapper->baseline, code.object, mapper->codes.count);
		mapper->has_failed |= !vec_push(&mapper->codes, code);
	}
}

/* Node 16 has one more object between a function and its baseline code. */
static void take_owner(struct mapper *mapper, uint64_t object, uint64_t index)
{
	const enum v8_kind kind = v8_kind_of(&mapper->target.heap, object);

	if (kind == V8_SHARED)
		mapper->codes.items[index].shared = object;
	if (kind == V8_BASELINE_DATA && !u64map_find(&mapper->baseline, object))
		mapper->search_again |= u64map_set(&mapper->baseline, object, index);
}

static void take_if_wasm(struct mapper *mapper, uint64_t object, const uint64_t *words)
{
	struct v8_heap *heap = &mapper->target.heap;
	const uint64_t managed = words[mapper->script_module / V8_WORD];
	uint64_t module;

	if (v8_is_smi(words[V8_SCRIPT_ID / V8_WORD]) && words[V8_SCRIPT_ID / V8_WORD] &&
	    !words[SCRIPT_LINE_OFFSET / V8_WORD] && v8_is_object(managed) &&
	    v8_kind_of(heap, object) == V8_SCRIPT &&
	    (module = wasm_module_of_managed(heap, managed)))
		mapper->has_failed |= !u64map_set(&mapper->wasm_modules, module, 0);
}

static void find_owners(void *context, const uint8_t *bytes, size_t size, uint64_t address)
{
	struct mapper *mapper = context;
	const uint64_t *words = (const void *)bytes;
	const size_t count = size / V8_WORD;
	uint64_t last[2 * SCRIPT_WORDS] = { 0 };

	/* The last objects may go on in the next piece. */
	memcpy(last, words + count - SCRIPT_WORDS, SCRIPT_WORDS * V8_WORD);
	v8_read(&mapper->target.heap, address + size, last + SCRIPT_WORDS, SCRIPT_WORDS * V8_WORD);
	for (size_t i = 0; i < count; i++) {
		const uint64_t *at =
			i + SCRIPT_WORDS < count ? words + i : last + (i + SCRIPT_WORDS - count);
		const uint64_t object = address + i * V8_WORD + V8_TAG, *index;

		if (!v8_is_object(at[0]) || !v8_is_object(at[1]))
			continue;
		if ((index = u64map_find(&mapper->baseline, at[1])))
			take_owner(mapper, object, *index);
		else if (mapper->script_module)
			take_if_wasm(mapper, object, at);
	}
	if (mapper->has_regexps)
		v8_regexps_scan(&mapper->regexps, &mapper->target.heap, address, size);
}

static void run_scan(struct mapper *mapper, struct scan *scan, scan_visitor *visit)
{
	CLEANUP(progress_deinit) struct progress progress;

	progress_init(&progress);
	while (scan_step(scan, mapper->target.remote, visit, mapper)) {
		progress_bytes(&progress, "searching its memory", scan->bytes, 0);
		mapper->target.memory->spent = 0;
	}
}

static bool search(struct mapper *mapper, struct error *err)
{
	CLEANUP(scan_deinit) struct scan scan = { 0 };
	struct target *target = &mapper->target;

	vec_for_each(region, &target->regions)
		if (region->is_generated &&
		    !vec_push(&scan.ranges, (struct scan_range){ region->start, region->end }))
			return error_nomem(err);
	run_scan(mapper, &scan, find_code);
	if (!v8_constant(&target->heap, SCRIPT_MODULE "Object", &mapper->script_module))
		v8_constant(&target->heap, SCRIPT_MODULE "Tagged_Object_", &mapper->script_module);
	if (mapper->script_module >= SCRIPT_WORDS * V8_WORD)
		mapper->script_module = 0;
	for (int pass = 0; pass == 0 || (pass == 1 && mapper->search_again); pass++) {
		scan_deinit(&scan);
		if (!scan_init(&scan, target->remote->process, err))
			return false;
		run_scan(mapper, &scan, find_owners);
	}
	return true;
}

static void add(struct mapper *mapper, uint64_t start, uint64_t size, const struct text *name)
{
	const struct code code = { .start = start, .size = size, .name = text_span(name) };
	struct error ignored;

	mapper->has_failed |= name->failed || !timeline_add(mapper->timeline, 0, &code, &ignored);
}

/* The search may have taken a while, so the code is read again. */
static void add_code(struct mapper *mapper, const struct v8_instructions *found)
{
	CLEANUP(text_deinit) struct text name = { 0 };
	struct v8_heap *heap = &mapper->target.heap;
	struct v8_instructions code;
	struct v8_function function;

	if (!code_starting_at(heap, found->start, &code) || code.tier != found->tier)
		return;
	if (code.tier == V8_TIER_NONE)
		text_add(&name, span_of(UNKNOWN_STUB));
	else if (code.tier == V8_TIER_REGEXP &&
		 !v8_regexps_add_name(&mapper->regexps, heap, code.start, &name))
		text_add(&name, span_of(UNKNOWN_REGEXP));
	if (name.size || (v8_function_read(heap, found->shared, &function) &&
			  code_is_of(heap, &code, &function) &&
			  function_add_name(&mapper->scripts, heap, &function, code.tier, &name)))
		add(mapper, code.start, code.size, &name);
}

static void add_wasm(struct mapper *mapper, uint64_t address)
{
	CLEANUP(wasm_module_deinit) struct wasm_module module = { 0 };

	wasm_module_list(&module, &mapper->target.heap, address);
	vec_for_each(code, &module.codes) {
		CLEANUP(text_deinit) struct text name = { 0 };

		wasm_add_name(&module, &mapper->target.heap, code, &name);
		add(mapper, code->start, code->size, &name);
	}
}

static void add_builtins(struct mapper *mapper, uint64_t base)
{
	vec_for_each(builtin, &mapper->target.builtins.list) {
		CLEANUP(text_deinit) struct text name = { 0 };

		if (builtin_add_name(builtin, &mapper->target.heap, &name))
			add(mapper, base + builtin->offset, builtin->size, &name);
	}
}

static bool gather(struct mapper *mapper, struct error *err)
{
	struct u64map_slot module;

	target_look(&mapper->target);
	vec_for_each(code, &mapper->codes) {
		add_code(mapper, code);
		mapper->target.memory->spent = 0;
	}
	for (size_t at = 0; u64map_next(&mapper->wasm_modules, &at, &module);)
		add_wasm(mapper, module.key);
	vec_for_each(region, &mapper->target.regions)
		if (region->builtins)
			add_builtins(mapper, region->builtins);
	if (remote_check_gone(mapper->target.remote))
		return error_set(err, "%d: it exited while it was read",
				 mapper->target.remote->process->pid);
	return (!mapper->has_failed || error_nomem(err)) && timeline_seal(mapper->timeline, err);
}

int print_map(const struct settings *settings)
{
	CLEANUP(process_close) struct process process = { 0 };
	CLEANUP(remote_close) struct remote remote = { 0 };
	CLEANUP(output_deinit) struct output out = { 0 };
	AUTO_FREE struct memory *memory = malloc(sizeof(*memory));
	CLEANUP(mapper_free) struct mapper *mapper = calloc(1, sizeof(*mapper));
	struct error err;

	if (((memory && mapper && (mapper->timeline = timeline_new())) || error_nomem(&err)) &&
	    process_open(&process, settings->common.pids.items[0], &err) &&
	    remote_open(&remote, &process, &err) &&
	    target_open(&mapper->target, &remote, memory, &err) &&
	    output_open(&out, settings->common.output, 0666, &err) && search(mapper, &err) &&
	    gather(mapper, &err) && map_print(mapper->timeline, out.file, &err) &&
	    output_commit(&out, &err))
		return STATUS_DONE;
	return cli_fail(&err);
}
