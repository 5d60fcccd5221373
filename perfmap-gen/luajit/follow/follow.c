#include "perfmap-gen/luajit/follow/follow.h"

#include "lib/base/clock.h"
#include "lib/luastack/luastack.h"
#include "lib/runtime/recognise.h"
#include "perfmap-gen/luajit/follow/journal.h"

#define BLACKLIST_CHECK_NS (500 * NS_PER_MS)

EMBED_WALKER();

static void tell_walker(struct follower *follower, struct followed *process)
{
	const struct model *model = &target_of(process)->model;
	const struct layout *layout = &model->layout;
	struct walker_layout copy = {
		.interpreter_start = layout->interpreter.start,
		.interpreter_end = layout->interpreter.start + layout->interpreter.size,
		.gc64 = layout->interpreter.gc64,
		.cframe_size = layout->interpreter.cframe_size,
		.cframe_locals = layout->interpreter.cframe_locals,
		.string_key = layout->string.key,
		.string_text = layout->string.text,
		.dispatch = layout->dispatch,
		.state = layout->state,
		.current_thread = layout->current_thread,
		.jit_base = layout->jit_base,
		.traces = layout->traces,
		.state_in_c = layout->state_in_c,
		.global_count = (uint32_t)MIN(model->vms.count, WALKER_MAX_GLOBALS),
	};

	for (uint32_t i = 0; i < copy.global_count; i++)
		copy.globals[i] = model->vms.items[i].at.global;
	/* Any address but 0 makes the walker drop the samples that are not of the allocator. */
	if (session_of(follower)->settings->alloc)
		copy.allocator = model->vms.count ? model->vms.items[0].allocator : 1;
	follower_walk(follower, process, &copy);
}

static void write_journal(struct follower *follower, struct followed *process)
{
	struct watched *watched = watched_of(process);
	const struct survey *survey = &watched->target.survey;
	struct model *model = &watched->target.model;
	const uint64_t since = survey->last_search ? survey->last_search : survey->began;
	struct log *journal = &process->journal;
	struct error err;

	if (!process->started && !follower_start_journal(follower, process, since, &err))
		follower_fail(follower, process, &err);
	if (!journal->is_open)
		return;
	if (watched->interpreter != model->layout.interpreter.start)
		lua_journal_add_interpreter(
			journal, model, watched->interpreter ? monotonic_ns() : process->started);
	watched->interpreter = model->layout.interpreter.start;
	if (survey->phase == SURVEY_IDLE)
		lua_journal_add_changes(journal, model, process->started);
}

/* Changes are held back during a survey, which may yet name them or date them back. */
static void write_changes(struct follower *follower, struct followed *process)
{
	struct target *target = target_of(process);

	if (!target->model.has_layout || process->has_failed)
		return;
	write_journal(follower, process);
	if (target->survey.phase != SURVEY_IDLE)
		return;
	if (follower->stacks.is_open)
		stacks_write_changes(&session_of(follower)->stacks, &target->model);
	model_clear_changes(&target->model);
}

void publish(struct follower *follower, struct followed *process)
{
	struct model *model = &target_of(process)->model;

	if (model->vms_changed && !process->has_failed)
		tell_walker(follower, process);
	model->vms_changed = false;
	write_changes(follower, process);
}

static void request(struct follower *follower, struct followed *process)
{
	struct watched *watched = watched_of(process);
	struct session *session = session_of(follower);

	session->stacks.out = &follower->stacks.pending;
	target_init(&watched->target, &process->remote, session->settings);
	watched->survey_due = watched->search_due = 0;
}

/* A fork is a copy of its parent, so it can be read at once, before its first survey. */
static void inherit(struct follower *follower, struct followed *fork, const struct followed *parent)
{
	struct target *target = target_of(fork);

	request(follower, fork);
	if (!target->survey.began)
		target->survey.began = monotonic_ns();
	target->model.layout = target_of(parent)->model.layout;
	target->model.has_layout = true;
}

/* A launched program is gone by the end of the recording, so this is not left until then. */
static void check_blacklist(struct follower *follower, struct followed *process)
{
	struct model *model = &target_of(process)->model;
	const struct heap heap = target_look(target_of(process), follower->memory);

	vec_for_each(function, &model->interpreted) {
		if (model->layout.traces)
			health_add_blacklisted(&follower->stacks.pending, *function, &heap,
					       (*function)->interpreted_in);
		(*function)->interpreted_in = 0;
	}
	model->interpreted.count = 0;
	watched_of(process)->blacklist_due = monotonic_ns() + BLACKLIST_CHECK_NS;
}

static void poll_traces(struct follower *follower, struct followed *process)
{
	model_poll(&target_of(process)->model, follower_look(follower, process), monotonic_ns());
	if (remote_check_gone(&process->remote))
		return;
	publish(follower, process);
	if (follower->is_ending || watched_of(process)->blacklist_due <= monotonic_ns())
		check_blacklist(follower, process);
}

static uint64_t work(struct follower *follower)
{
	struct session *session = session_of(follower);
	const uint64_t survey_due = survey_next(follower);
	const uint64_t burst_due =
		session->settings->alloc ? bursts_step(&session->bursts, follower) : UINT64_MAX;

	return MIN(survey_due, burst_due);
}

static void write_health(struct follower *follower, const struct followed *process)
{
	const struct model *model = &target_of(process)->model;
	struct luastack_jit jit = model->closed_vms;

	if (!follower->stacks.is_open || !process->started || !model->layout.traces)
		return;
	jit.pid = (uint32_t)process->process.pid;
	vec_for_each(vm, &model->vms)
		health_sum(&vm->health, &jit);
	luastack_add_record(&follower->stacks.pending, LUASTACK_JIT, &jit, sizeof(jit));
}

static void end(struct follower *follower, struct followed *process)
{
	survey_deinit(&target_of(process)->survey);
	write_changes(follower, process);
	write_health(follower, process);
	if (follower->is_ending || follower->processes.count == 1)
		bursts_stop(&session_of(follower)->bursts, follower);
	target_deinit(target_of(process));
}

/* In a Node.js process the plain name is taken. */
static const char *suffix_in_tmp(const struct followed *process)
{
	return target_runtimes(target_of(process)) & RUNTIME_NODE ? "lua.journal" : "journal";
}

int follow_luajit(const struct settings *settings)
{
	static const struct follow_runtime runtime = {
		.name = "luajit",
		.language = "Lua",
		.journal_suffix = "lua.journal",
		.suffix_in_tmp = suffix_in_tmp,
		.stacks_magic = LUASTACK_MAGIC,
		.stacks_version = LUASTACK_VERSION,
		.without_walker = "Lua stacks will have only their innermost function",
		.walker_image = walker_image,
		.state_size = sizeof(struct watched),
		.request = request,
		.inherit = inherit,
		.receive = receive_record,
		.poll = poll_traces,
		.work = work,
		.last_look = survey_at_end,
		.end = end,
	};
	struct session session = { .settings = settings };

	return follow(&runtime, &settings->common, &session);
}
