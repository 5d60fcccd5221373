#include "perf-scripts/resolve/input.h"

#define RECORDS_PER_PROGRESS 4096

bool resolve_input_open(struct resolve_input *input, const struct options *options,
			const char *folder_of, bool may_add, struct error *err)
{
	*input = (struct resolve_input){
		.options = options,
		.settings = { .path = options->input,
			      .keep_tiers = options->keep_tiers,
			      .skip_kernel = true,
			      .warn = cli_report_warning,
			      .resolving = true,
			      .folder_of = folder_of,
			      .given = options->maps.items,
			      .given_count = options->maps.count,
			      .no_source_maps = options->no_source_maps,
			      .may_add_to_folder = may_add,
			      .no_cache = options->no_cache },
	};
	progress_init(&input->progress);
	input->reader = perf_reader_open_seekable(options->input, err);
	if (!input->reader)
		return false;
	perf_reader_allow_mapping(input->reader);
	input->symbolizer = symbolizer_new(input->reader, &input->settings, err);
	return input->symbolizer;
}

void resolve_input_close(struct resolve_input *input)
{
	progress_deinit(&input->progress);
	symbolizer_free(input->symbolizer);
	if (input->reader)
		perf_reader_close(input->reader);
}

bool resolve_input_survey(struct resolve_input *input, struct error *err)
{
	struct perf_reader *reader = input->reader;
	struct perf_record record;
	enum perf_read result;

	for (uint64_t count = 1;
	     (result = perf_reader_next(reader, &record, err)) == PERF_READ_RECORD; count++) {
		input->lost += perf_lost_count(&record);
		if (!symbolizer_take(input->symbolizer, &record, err))
			return false;
		if (count % RECORDS_PER_PROGRESS == 0)
			progress_bytes(&input->progress, "reading", perf_reader_position(reader),
				       perf_reader_total(reader));
	}
	input->is_cut = result == PERF_READ_CUT;
	if (input->is_cut)
		cli_say("%s\n  what it holds is resolved", err->text);
	return result != PERF_READ_FAILED && symbolizer_prepare(input->symbolizer, err);
}

bool resolve_input_is_final(const struct resolve_input *input)
{
	const struct options *options = input->options;

	return symbolizer_survey(input->symbolizer)->was_resolved && options->view == VIEW_ALL &&
	       !options->from && !options->until && !symbolizer_adds_names(input->symbolizer) &&
	       !symbolizer_has_moved(input->symbolizer);
}
