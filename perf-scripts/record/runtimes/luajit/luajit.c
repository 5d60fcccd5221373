#include "perf-scripts/record/runtimes/luajit/cpu.h"
#include "perf-scripts/record/runtimes/runtime.h"

#define FOLLOWER "perfmap-luajit"

/* The follower finds each VM's allocator, and prints a word a line. */
static bool allocation_event(const struct targets *targets, struct words *out, struct error *err)
{
	CLEANUP(words_deinit) struct words words = { 0 };
	CLEANUP(text_deinit) struct text lines = { 0 };

	words_add_tool(&words, FOLLOWER);
	words_add(&words, "--alloc-event");
	vec_for_each(target, &targets->all)
		if (target->runtimes & RUNTIME_LUAJIT)
			words_addf(&words, "%d", target->process.pid);
	child_capture(&words, &lines);
	for (struct span rest = text_span(&lines); rest.size;) {
		struct span word = span_cut(&rest, '\n');

		words_addf(out, "%.*s", SPAN_ARGS(word));
	}
	return out->count || error_set(err, "--alloc: no allocator was found");
}

const struct runtime_support luajit_support = {
	.id = RUNTIME_LUAJIT,
	.language = "Lua",
	.follower = FOLLOWER,
	.walker = "lua",
	.follower_option = "--alloc",
	.follows_without_bpf = true,
	.shows_stacks = true,
	.runs_in_forks = true,
	.follower_stack_dump = 16 * KIB,
	.without_stack_dump = "native stacks will end at LuaJIT's VM",
	.registers = LUAJIT_REGISTERS,
	.allocation_event = allocation_event,
};
