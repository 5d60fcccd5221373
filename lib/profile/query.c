#include "lib/profile/query.h"

const char *weight_word(enum weight weight)
{
	static const char *const words[] = {
		[WEIGHT_SAMPLES] = "samples",
		[WEIGHT_PERIOD] = "period",
		[WEIGHT_OFF_CPU] = "off-cpu",
		[WEIGHT_ALLOC] = "alloc",
	};

	return words[weight];
}

static bool take_weight(struct query *query, const char *word, struct error *err)
{
	query->weight_name = word;
	query->weight = WEIGHT_SAMPLES;
	while (query->weight < WEIGHT_FIELD && strcmp(word, weight_word(query->weight)) != 0)
		query->weight++;
	return *word ||
	       error_set(err, "give samples, period, off-cpu, alloc or a tracepoint's field");
}

bool query_take(struct query *query, int key, const char *value, struct error *err)
{
	switch (key) {
	case 'i':
	case CLI_OPERAND:
		return vec_push(&query->inputs, value) || error_nomem(err);
	case 'w':
		return take_weight(query, value, err);
	case 'e':
		query->event = value;
		return true;
	case QUERY_PREEMPTED:
		query->with_preempted = true;
		return true;
	case QUERY_PID:
		return filter_add_ids(&query->filter.pids, value, err);
	case QUERY_TID:
		return filter_add_ids(&query->filter.tids, value, err);
	case QUERY_COMMS:
		query->filter.thread_names = value;
		return true;
	case QUERY_TIME:
		return time_span_parse(&query->filter.span, value, err);
	default:
		if (query->with_preempted && query->weight != WEIGHT_OFF_CPU)
			return error_set(err, "--preempted goes with --weight off-cpu");
		return query->inputs.count || vec_push(&query->inputs, "perf.data") ||
		       error_nomem(err);
	}
}

void query_deinit(struct query *query)
{
	vec_deinit(&query->inputs);
	filter_deinit(&query->filter);
}

bool query_take_view(enum view *view, const char *word, struct error *err)
{
	int choice;

	if (!cli_choice(word, view_names, &choice, err))
		return false;
	*view = (enum view)choice;
	return true;
}

bool query_open_output(const struct query *query, const char *path, struct output *out,
		       struct error *err)
{
	vec_for_each(input, &query->inputs)
		if (!output_spares_input(path, *input, err))
			return false;
	return output_open(out, path, 0666, err);
}
