#include "perf-scripts/record/recorder/report.h"

#include "lib/base/clock.h"
#include "lib/cli/message.h"
#include "perf-scripts/record/runtimes/runtime.h"

#define MOST_LISTED 4

static void describe(struct text *out, const struct target *target)
{
	text_printf(out, "%d (%s", target->process.pid, target->process.name);
	for (unsigned int left = target->runtimes; left; left &= left - 1)
		text_printf(out, ", %s", runtime_name(left & -left));
	text_printf(out, "%s)", target->refused ? ", left out" : "");
}

void report_start(const struct settings *settings, const struct targets *targets)
{
	CLEANUP(text_deinit) struct text list = { 0 };

	if (settings_launch(settings)) {
		cli_say("recording %s and all that it starts", settings->command[0]);
		return;
	}
	for (size_t i = 0; i < MIN(targets->all.count, MOST_LISTED); i++) {
		text_add(&list, span_of(i ? ", " : ""));
		describe(&list, &targets->all.items[i]);
	}
	if (targets->all.count > MOST_LISTED)
		text_printf(&list, " and %zu more", targets->all.count - MOST_LISTED);
	if (settings->command)
		cli_say("recording %s until %s ends", text_string(&list), settings->command[0]);
	else
		cli_say("recording %s until Ctrl-C", text_string(&list));
}

static uint64_t cpu_ticks(const struct targets *targets)
{
	CLEANUP(text_deinit) struct text stat = { 0 };
	uint64_t total = 0, user, system;
	struct error ignored;

	vec_for_each(target, &targets->all)
		if (process_read_file(&target->process, "stat", &stat, &ignored) &&
		    span_to_u64(process_stat_field(text_span(&stat), STAT_USER_TIME), &user) &&
		    span_to_u64(process_stat_field(text_span(&stat), STAT_SYSTEM_TIME), &system))
			total += user + system;
	return total;
}

void report_note_parents(struct parents *out, const struct targets *targets)
{
	struct error ignored;

	out->ticks = cpu_ticks(targets);
	vec_for_each(target, &targets->all)
		process_children(&target->process, &out->children, &ignored);
}

/* A child that came after perf had started has inherited its events. */
static bool is_stranger(const struct parents *before, const struct targets *targets, pid_t child)
{
	vec_for_each(known, &before->children)
		if (*known == child)
			return child != targets->self && !targets_find(targets, child);
	return false;
}

void report_idle_parents(const struct targets *targets, const struct parents *before,
			 uint64_t elapsed)
{
	uint64_t elapsed_ticks = elapsed * (uint64_t)sysconf(_SC_CLK_TCK) / NS_PER_SECOND;
	struct error ignored;

	if (cpu_ticks(targets) > before->ticks + elapsed_ticks / 20 + 1)
		return;
	vec_for_each(target, &targets->all) {
		AUTO_FREE struct pids children = { 0 };
		size_t strangers = 0;

		process_children(&target->process, &children, &ignored);
		vec_for_each(child, &children)
			strangers += is_stranger(before, targets, *child);
		if (strangers)
			cli_warn(
				"%d only waits for its children, which are not being recorded\n"
				"  add them with: perfmap-record --tree -p %d",
				target->process.pid, target->process.pid);
	}
}

void report_sleepers(const struct settings *settings, const struct targets *targets)
{
	for (size_t i = 0; runtimes[i]; i++) {
		CLEANUP(text_deinit) struct text pids = { 0 };

		vec_for_each(target, &targets->all)
			if (runtimes[i]->shows_stacks && (target->runtimes & runtimes[i]->id))
				text_printf(&pids, " %d", target->process.pid);
		if (pids.size)
			cli_say("a wait that began before the recording gives no sample\n"
				"  see where the %s code stands now: %s%s --stacks%s",
				runtimes[i]->language, settings->sudo ? "sudo " : "",
				runtimes[i]->follower, pids.data);
	}
}
