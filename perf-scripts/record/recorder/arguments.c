#include "perf-scripts/record/recorder/arguments.h"

#include "lib/base/span.h"

void recorder_arguments_add_option(struct words *out, const struct recorder_arguments *arguments)
{
	words_addf(out, "--raised=%d,%u,%u,%d,%d,%d,%s", arguments->front, arguments->user,
		   arguments->group, arguments->keeper, arguments->command,
		   arguments->shows_progress, arguments->preload_folder);
}

bool recorder_arguments_parse(struct recorder_arguments *arguments, const char *text,
			      struct error *err)
{
	struct span rest = span_of(text);
	uint64_t numbers[6];

	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (!span_to_u64(span_cut(&rest, ','), &numbers[i]))
			return error_set(err, "--raised is for --sudo's own use");
	*arguments = (struct recorder_arguments){
		.front = (pid_t)numbers[0],
		.user = (uid_t)numbers[1],
		.group = (gid_t)numbers[2],
		.keeper = (pid_t)numbers[3],
		.command = (pid_t)numbers[4],
		.shows_progress = numbers[5],
		.preload_folder = rest.data,
	};
	return true;
}
