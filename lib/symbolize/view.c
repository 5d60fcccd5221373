#include "lib/symbolize/view.h"

const char *const view_names[] = { "all", "script", "app", NULL };

static const struct function *function_at(const struct stack_entry *entries, size_t index)
{
	return entries[index].frame->function;
}

/* A built-in that has no source, such as string.gsub, is native code under a script's name. */
static bool is_script(const struct function *function)
{
	return function->kind == FUNCTION_SCRIPT &&
	       (function->script.size || !function->is_built_in);
}

/* Where the innermost script frame is, or `count`. */
static size_t find_script(const struct stack_entry *entries, size_t count)
{
	size_t at = 0;

	while (at < count && !is_script(function_at(entries, at)))
		at++;
	return at;
}

/* Looks only at what the innermost script called: a finalizer's time is the finalizer's own. */
static enum mark find_work(const struct stack_entry *entries, size_t script)
{
	for (size_t at = 0; at < script; at++) {
		enum mark mark = function_at(entries, at)->mark;

		if (mark == MARK_GC || mark == MARK_COMPILER)
			return mark;
	}
	return MARK_NONE;
}

enum activity stack_activity(const struct stack_entry *entries, size_t count)
{
	const size_t script = find_script(entries, count);
	const enum mark work = find_work(entries, script);

	if (work)
		return work == MARK_GC ? ACTIVITY_GC : ACTIVITY_COMPILER;
	if (count && function_at(entries, 0)->kind == FUNCTION_KERNEL)
		return ACTIVITY_KERNEL;
	if (script == count)
		return ACTIVITY_NATIVE;
	for (size_t at = 0; at < script; at++)
		if (!function_at(entries, at)->runs_script)
			return ACTIVITY_CALLED;
	return ACTIVITY_SCRIPT;
}

/* The innermost user function with a name: `write` says more than what the kernel did for it. */
static size_t find_telling(const struct stack_entry *entries, size_t count)
{
	size_t unnamed = count;

	for (size_t at = 0; at < count; at++) {
		const struct function *function = function_at(entries, at);

		if (function->kind == FUNCTION_NATIVE && !function->is_unnamed)
			return at;
		if (function->kind != FUNCTION_KERNEL && unnamed == count)
			unnamed = at;
	}
	return unnamed < count ? unnamed : 0;
}

static bool is_in_view(const struct function *function, enum view view)
{
	return is_script(function) && (view == VIEW_SCRIPT || !function->is_dependency);
}

/* Moves the view's frames down to `kept`, and returns where they end. */
static size_t keep_scripts(struct stack_entry *entries, size_t count, enum view view, size_t kept)
{
	const size_t first = kept;
	struct stack_entry await = { 0 };

	for (size_t at = first; at < count; at++) {
		const struct stack_entry entry = entries[at];
		const struct function *function = entry.frame->function;

		/* An await stays only between two frames that stay. */
		if (function->mark == MARK_AWAIT && kept > first) {
			await = entry;
		} else if (is_in_view(function, view)) {
			if (await.frame)
				entries[kept++] = await;
			await.frame = NULL;
			entries[kept++] = entry;
		} else if (function->mark == MARK_CUT && kept > first) {
			entries[kept++] = entry;
		}
	}
	return kept;
}

size_t stack_narrow(struct stack_entry *entries, size_t count, enum view view,
		    const struct frame *const marks[MARK_COUNT])
{
	size_t script, kept;
	enum mark work;

	if (view == VIEW_ALL || !count)
		return count;
	script = find_script(entries, count);
	work = find_work(entries, script);
	if (work)
		entries[0].frame = marks[work];
	kept = keep_scripts(entries, count, view, work != MARK_NONE);
	if (!kept)
		entries[kept++] = entries[script < count ? script : find_telling(entries, count)];
	return kept;
}
