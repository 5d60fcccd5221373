#include "perf-scripts/summary/summary.h"

#include "lib/profile/sink.h"

static void tasks_deinit(struct tasks *tasks)
{
	vec_for_each(task, &tasks->all)
		vec_deinit(&task->states.all);
	vec_deinit(&tasks->all);
}

void summary_deinit(struct summary *summary)
{
	topics_deinit(&summary->topics);
	stalls_deinit(&summary->stalls);
	vec_deinit(&summary->lines.all);
	vec_deinit(&summary->functions.all);
	tasks_deinit(&summary->threads);
	tasks_deinit(&summary->processes);
	vec_deinit(&summary->states.all);
	strset_deinit(&summary->state_names);
	profile_deinit(&summary->profile);
}

/* Until the rows are ranked, each is at the index of its id. */
static bool rows_add(struct rows *rows, uint32_t id, uint64_t self, uint64_t total)
{
	while (rows->all.count <= id)
		if (!vec_push(&rows->all, (struct row){ .id = (uint32_t)rows->all.count }))
			return false;
	rows->all.items[id].self += self;
	rows->all.items[id].total += total;
	return true;
}

static int compare_rows(const void *left, const void *right)
{
	const struct row *a = left, *b = right;

	if (a->self != b->self)
		return COMPARE(b->self, a->self);
	return a->total != b->total ? COMPARE(b->total, a->total) : COMPARE(a->id, b->id);
}

static void rows_rank(struct rows *rows)
{
	vec_sort(&rows->all, compare_rows);
	while (rows->all.count && !rows->all.items[rows->all.count - 1].self &&
	       !rows->all.items[rows->all.count - 1].total)
		rows->all.count--;
}

static int compare_tasks(const void *left, const void *right)
{
	const struct task *a = left, *b = right;

	return a->weight != b->weight ? COMPARE(b->weight, a->weight)
				      : COMPARE(a->thread->tid, b->thread->tid);
}

static void tasks_rank(struct tasks *tasks)
{
	vec_sort(&tasks->all, compare_tasks);
	vec_for_each(task, &tasks->all)
		rows_rank(&task->states);
}

/* The system call by its kernel entry, such as __x64_sys_futex; else the innermost user function.
 */
static struct span wait_name(const struct profile *profile, uint32_t id)
{
	struct profile_stack stack = profile_stack(profile, id);
	const struct function *user = profile_function(profile, stack.frames[stack.depth - 1]);

	if (span_is(user->name, PREEMPTED_FRAME))
		return user->name;
	for (size_t i = 0; i < stack.depth; i++) {
		const struct function *function = profile_function(profile, stack.frames[i]);
		const char *call = strstr(function->bare.data, "_sys_");

		if (function->kind != FUNCTION_KERNEL)
			user = function;
		else if (call)
			return span_of(call + strlen("_sys_"));
	}
	return user->name;
}

static bool state_of(struct summary *summary, uint32_t stack, uint32_t *state)
{
	const char *name;

	if (summary->profile.measure == MEASURE_OFF_CPU)
		return strset_intern(&summary->state_names, wait_name(&summary->profile, stack),
				     state);
	return profile_state(&summary->profile, stack, &name) &&
	       strset_intern(&summary->state_names, span_of(name), state);
}

static bool tally_threads(struct summary *summary)
{
	const struct profile *profile = &summary->profile;
	uint32_t count = profile_stack_count(profile);
	AUTO_FREE uint32_t *states = calloc((size_t)count + 1, sizeof(*states));

	if (!states)
		return false;
	for (uint32_t stack = 0; stack < count; stack++)
		if (!state_of(summary, stack, &states[stack]))
			return false;
	vec_for_each(thread, &profile->threads)
		if (!vec_push(&summary->threads.all,
			      (struct task){ .thread = thread, .weight = thread->weight }))
			return false;
	vec_for_each(sample, &profile->samples)
		if (!rows_add(&summary->threads.all.items[sample->thread].states,
			      states[sample->stack], sample->weight, 0))
			return false;
	return true;
}

static bool tally_processes(struct summary *summary)
{
	CLEANUP(u64map_deinit) struct u64map by_pid = { 0 };

	vec_for_each(thread, &summary->threads.all) {
		uint64_t *number = u64map_entry(&by_pid, thread->thread->pid);
		struct task *process;

		if (!number || (!*number && !vec_push(&summary->processes.all,
						      (struct task){ .thread = thread->thread })))
			return false;
		if (!*number)
			*number = summary->processes.all.count;
		process = &summary->processes.all.items[*number - 1];
		process->weight += thread->weight;
		vec_for_each(state, &thread->states.all)
			if (!rows_add(&process->states, state->id, state->self, 0) ||
			    !rows_add(&summary->states, state->id, state->self, 0))
				return false;
	}
	return true;
}

/* `counted` holds the last stack that counted for each function, since recursion counts once. */
static bool tally_stack(struct summary *summary, struct profile_stack stack, uint64_t weight,
			uint32_t *counted, uint32_t serial)
{
	const struct profile *profile = &summary->profile;
	const struct frame *leaf = profile->frames.items[stack.frames[stack.depth - 1]];

	for (size_t i = 0; i < stack.depth; i++) {
		uint32_t id = profile_function(profile, stack.frames[i])->id;

		if (counted[id] != serial && !rows_add(&summary->functions, id, 0, weight))
			return false;
		counted[id] = serial;
	}
	return rows_add(&summary->functions, leaf->function->id, weight, 0) &&
	       (!leaf->function->language || !leaf->line ||
		rows_add(&summary->lines, leaf->id, weight, 0));
}

static bool tally_functions(struct summary *summary, enum view view)
{
	struct profile *profile = &summary->profile;
	AUTO_FREE uint32_t *counted = calloc(profile->functions.count + 1, sizeof(*counted));

	for (uint32_t stack = 0, count = profile_stack_count(profile); counted && stack < count;
	     stack++) {
		uint64_t weight = profile->stacks.weights.items[stack];
		uint32_t shown;

		if (weight && (!profile_view(profile, stack, view, &shown) ||
			       !tally_stack(summary, profile_stack(profile, shown), weight, counted,
					    stack + 1)))
			return false;
	}
	return counted;
}

/* Idle threads wait all the time, and would push the waits that scripts cause off the screen. */
static bool put_scripts_first(struct summary *summary)
{
	AUTO_FREE VEC(struct row) others = { 0 };
	struct row *next = summary->functions.all.items;

	vec_for_each(row, &summary->functions.all) {
		if (row->self && summary->profile.functions.items[row->id]->language)
			*next++ = *row;
		else if (!vec_push(&others, *row))
			return false;
	}
	vec_for_each(row, &others)
		*next++ = *row;
	return true;
}

bool summary_make(struct summary *summary, enum view view)
{
	if (!tally_threads(summary) || !tally_processes(summary) ||
	    !tally_functions(summary, view) || !stalls_find(&summary->stalls, &summary->profile) ||
	    !topics_find(&summary->topics, &summary->profile))
		return false;
	rows_rank(&summary->states);
	tasks_rank(&summary->processes);
	tasks_rank(&summary->threads);
	rows_rank(&summary->functions);
	rows_rank(&summary->lines);
	return summary->profile.measure != MEASURE_OFF_CPU || put_scripts_first(summary);
}
