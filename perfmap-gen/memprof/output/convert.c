#include "perfmap-gen/memprof/output/convert.h"

#include "lib/cli/message.h"
#include "perfmap-gen/memprof/output/folded.h"
#include "perfmap-gen/memprof/output/map.h"
#include "perfmap-gen/memprof/output/recording.h"
#include "perfmap-gen/memprof/output/report.h"

struct profile *conversion_new_profile(const struct conversion *conversion)
{
	struct profile *profile =
		profile_new(conversion->format == FORMAT_MAP ? GOAL_EXTENTS : GOAL_WEIGHTS,
			    conversion->lua_only);

	if (profile)
		profile->sites.splits_internal = conversion->format != FORMAT_REPORT;
	return profile;
}

static struct label_style style_for(const struct profile *profile,
				    const struct conversion *conversion, const struct output *out)
{
	struct label_style style = { SPELLING_TARANTOOL, conversion->tiers, true, true };

	if (conversion->format == FORMAT_FOLDED) {
		style.spelling = SPELLING_LINE;
	} else if (conversion->format == FORMAT_PERF_DATA) {
		style.spelling = SPELLING_FUNCTION;
		style.in_stack = false;
	} else if (profile->body != BODY_SYSPROF) {
		/* Scripts get the very bytes that Tarantool's parser gave them. */
		style.escaped = isatty(fileno(out->file));
		style.in_stack = false;
	}
	return style;
}

/* The report keeps Tarantool's rows, in which the profiler's own blocks are internal too. */
static void explain_symbol_dump(const struct profile *profile)
{
	const uint64_t dumped = profile->heap.symbol_dump_bytes;
	uint64_t total = 0;

	vec_for_each(account, &profile->heap.accounts)
		total += account->bytes;
	if (dumped > total / 2)
		cli_say("%" PRIu64
			" of INTERNAL's bytes are memprof's own, for writing C symbols\n"
			"  they are freed at once, and are no leak",
			dumped);
}

bool convert(const struct profile *profile, const struct conversion *conversion,
	     const struct output *out, struct error *err)
{
	const struct report_options options = { conversion->leak_only, conversion->human_readable };
	CLEANUP(labels_deinit) struct labels labels = { 0 };

	if (conversion->format == FORMAT_MAP)
		return map_write(profile, out->file, err);
	if (!labels_make(&labels, profile, style_for(profile, conversion, out), err))
		return false;
	if (conversion->format == FORMAT_PERF_DATA)
		return recording_write(profile, &labels, conversion->leak_only, out, err);
	if (conversion->format == FORMAT_FOLDED || profile->body == BODY_SYSPROF)
		return folded_write(profile, &labels, conversion->leak_only, out->file, err);
	explain_symbol_dump(profile);
	return report_write(profile, &labels, &options, out->file, err);
}
