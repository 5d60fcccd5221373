/* --follow: V8's part in the loop of lib/follow. */
#include "lib/base/clock.h"
#include "lib/follow/follower.h"
#include "lib/v8stack/v8stack.h"
#include "perfmap-gen/v8/follow/frames.h"
#include "perfmap-gen/v8/follow/turns.h"
#include "perfmap-gen/v8/settings.h"

#include <bpf/bpf.h>
#include <sys/resource.h>

/* perf's stamp of a sample is never further than this from its walk: see stackfile_find(). */
#define MAX_LEAD_NS (20 * NS_PER_MS)
/*
 * Reading the mappings takes a lock that the target wants too. It gets at most a hundredth of the
 * time while unknown code is met, and otherwise a thousandth.
 */
#define URGENT_PAUSE_PER_COST 100U
#define ROUTINE_PAUSE_PER_COST 1000U
#define ROUTINE_UPDATE_NS NS_PER_SECOND
#define PROMPT_NICE (-10)

/* Contexts are numbered in the order of their names, from AWAIT_CONTEXT_TYPE. */
#define FUNCTION_CONTEXT_INDEX 5

EMBED_WALKER();

struct node {
	struct target target;
	struct namer namer;
	struct u64map last_walks; /* when each thread's ended */
	struct u64map searched;	  /* the threads whose event loop has been looked for */
	uint64_t updated;
	uint64_t update_cost;
};

struct following {
	const struct settings *settings;
	struct samples samples;
	const struct node *looked_at; /* whose memory is in the cache */
	uint64_t looked;
};

static bool make_layout(const struct v8_heap *heap, struct walker_layout *out)
{
	const struct {
		const char *name;
		uint32_t *value;
	} awaiting[] = {
		{ "FirstContextType", &out->await_context_type },
		{ "type_JSAsyncFunctionObject__JS_ASYNC_FUNCTION_OBJECT_TYPE",
		  &out->async_function_type },
		{ "type_JSAsyncGeneratorObject__JS_ASYNC_GENERATOR_OBJECT_TYPE",
		  &out->async_generator_type },
		{ "type_AsyncGeneratorRequest__ASYNC_GENERATOR_REQUEST_TYPE", &out->request_type },
		{ "type_JSPromise__JS_PROMISE_TYPE", &out->promise_type },
		{ "type_PromiseReaction__PROMISE_REACTION_TYPE", &out->reaction_type },
		{ "type_PromiseCapability__PROMISE_CAPABILITY_TYPE", &out->capability_type },
	};

	out->function_context = heap->layout.function_context;
	out->function_shared = heap->layout.function_shared;
	out->shared_script = heap->layout.shared_script;
	out->shared_literal_id = heap->layout.shared_literal_id;
	out->script_id = V8_SCRIPT_ID;
	for (size_t i = 0; i < ARRAY_SIZE(awaiting); i++)
		out->follows_await &= v8_constant(heap, awaiting[i].name, awaiting[i].value);
	out->function_context_type = out->await_context_type + FUNCTION_CONTEXT_INDEX;
	return v8_constant(heap, "type_SharedFunctionInfo__SHARED_FUNCTION_INFO_TYPE",
			   &out->shared_type) &&
	       v8_constant(heap, "type_BytecodeArray__BYTECODE_ARRAY_TYPE", &out->bytecode_type) &&
	       v8_constant(heap, "type_Oddball__ODDBALL_TYPE", &out->oddball_type);
}

static bool start(struct follower *follower, struct followed *process, struct error *err)
{
	struct following *following = follower->context;
	struct walker_layout layout = { .follows_await = !following->settings->no_await };
	struct node *node = process->state;

	if (!follower->walker)
		return error_set(err, "%d: not followed, for want of the stack walker",
				 process->process.pid);
	following->looked_at = NULL;
	if (!target_open(&node->target, &process->remote, follower->memory, err))
		return false;
	if (!make_layout(&node->target.heap, &layout))
		return error_set(err, "%d: its V8 cannot be read: a constant is missing",
				 process->process.pid);
	node->namer.target = &node->target;
	node->namer.journal = &process->journal.pending;
	node->updated = monotonic_ns();
	node->namer.time = node->updated + 1;
	if (!follower_start_journal(follower, process, node->updated, err))
		return false;
	v8stack_add_process(&follower->stacks.pending, (uint32_t)process->process.pid);
	follower_walk(follower, process, &layout);
	return true;
}

static void request(struct follower *follower, struct followed *process)
{
	struct error err;

	if (process->has_failed || process->started || start(follower, process, &err))
		follower_answer(follower, process, "on");
	else
		follower_fail(follower, process, &err);
}

/* After the thread's last sample and before this one, whichever side of its walk perf stamps each.
 */
static uint64_t time_before(struct node *node, const struct sample *sample)
{
	const uint64_t begin = sample->header.time;
	const uint64_t *last = u64map_find(&node->last_walks, sample->header.tid);
	const uint64_t lead = last ? MIN((begin - *last) / 2, MAX_LEAD_NS) : MAX_LEAD_NS;

	u64map_cache(&node->last_walks, sample->header.tid, sample->summary.end_time);
	return begin - lead;
}

/* Memory that was read after the sample is as good as any that could be read now. */
static void look(struct following *following, struct node *node, uint64_t sampled)
{
	if (following->looked_at == node && following->looked > sampled)
		return;
	following->looked_at = node;
	following->looked = monotonic_ns();
	target_look(&node->target);
}

static bool update_regions(struct node *node, uint64_t sampled, bool is_urgent)
{
	const uint64_t pause =
		is_urgent ? node->update_cost * URGENT_PAUSE_PER_COST
			  : MAX(node->update_cost * ROUTINE_PAUSE_PER_COST, ROUTINE_UPDATE_NS);
	const bool was_listed = node->target.builtins.was_listed;
	struct error ignored;
	uint64_t began;

	if (sampled < node->updated + pause)
		return false;
	began = cpu_time_ns();
	target_update(&node->target, &ignored);
	if (node->target.builtins.was_listed == was_listed)
		node->update_cost = cpu_time_ns() - began;
	node->updated = monotonic_ns();
	return true;
}

static void find_loop(struct follower *follower, struct node *node, const struct sample *sample)
{
	const uint32_t tid = sample->header.tid;
	struct walker_loop loop;

	if (u64map_find(&node->searched, tid) || !turns_can_find_loop(sample))
		return;
	u64map_cache(&node->searched, tid, 0);
	loop = turns_find_loop(&node->target.heap, sample);
	bpf_map_update_elem(walker_map(follower->walker, "loops"), &tid, &loop, BPF_ANY);
}

static void receive(struct follower *follower, struct followed *process,
		    const struct walker_header *record, size_t size)
{
	struct following *following = follower->context;
	const struct sample *sample = samples_add(&following->samples, record, size);
	const uint64_t offset = (uint64_t)follower->clock_offset;
	struct node *node = process->state;
	uint64_t sampled, stamp;

	if (!sample || !process->journal.is_open)
		return;
	sampled = sample->summary.end_time + offset;
	stamp = time_before(node, sample) + offset;
	/* Readers take records in the order of their times, which must be the order that we assume.
	 */
	node->namer.time = MAX(stamp, node->namer.time);
	node->namer.tid = sample->header.tid;
	look(following, node, sampled);
	find_loop(follower, node, sample);
	update_regions(node, sampled, false);
	if (!frames_name(&node->namer, sample) && update_regions(node, sampled, true))
		frames_name(&node->namer, sample);
	frames_store(&node->namer, sample, &follower->stacks.pending);
}

static void end(struct follower *follower, struct followed *process)
{
	struct following *following = follower->context;
	struct node *node = process->state;

	following->looked_at = NULL;
	u64map_deinit(&node->last_walks);
	u64map_deinit(&node->searched);
	namer_deinit(&node->namer);
	target_close(&node->target);
}

int follow_v8(const struct settings *settings)
{
	static const struct follow_runtime runtime = {
		.name = "node",
		.language = "JavaScript",
		.journal_suffix = "v8.journal",
		.stacks_magic = V8STACK_MAGIC,
		.stacks_version = V8STACK_VERSION,
		.walker_image = walker_image,
		.state_size = sizeof(struct node),
		.request = request,
		.receive = receive,
		.end = end,
	};
	struct following following = { .settings = settings };
	int status;

	/* On a saturated machine, short-lived code would be gone before our turn came. */
	if (getpriority(PRIO_PROCESS, 0) == 0)
		setpriority(PRIO_PROCESS, 0, PROMPT_NICE);
	status = follow(&runtime, &settings->common, &following);
	samples_deinit(&following.samples);
	return status;
}
