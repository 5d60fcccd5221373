#include "perf-scripts/record/runtimes/node/injector.h"

#include "lib/base/clock.h"

static void add_action(struct words *out, const struct settings *settings, enum lease_action action)
{
	words_add_tool(out, "perfmap-inject");
	words_add(out, "-q");
	if (action == LEASE_RELEASE)
		words_add(out, "--stop");
	else
		words_addf(out, "--lease=%g", (double)settings->lease / (double)NS_PER_SECOND);
}

void injector_words(struct words *out, const struct settings *settings, enum lease_action action)
{
	add_action(out, settings, action);
	words_addf(out, "--holder=record-%d", getpid());
	if (settings->route == ROUTE_INSPECTOR)
		words_add(out, "--via=inspector");
	words_add_all(out, &settings->agent_options);
}

void injector_preload_words(struct words *out, const struct settings *settings, const char *folder,
			    enum lease_action action)
{
	add_action(out, settings, action);
	words_addf(out, "--preload=%s", folder);
	vec_for_each(option, &settings->agent_options)
		if (action == LEASE_TAKE && span_starts(span_of(*option), "--max-size="))
			words_add(out, *option);
}
