#include "perf-scripts/summary/topics.h"

#include <jansson.h>

void topics_deinit(struct topics *topics)
{
	vec_deinit(&topics->all);
}

/* 0 if there is none. */
static double number(const json_t *object, const char *key)
{
	return json_number_value(json_object_get(object, key));
}

/* A share is weighed by its window's samples, or else a window that was nearly idle would win. */
static double harm_of(const struct profile_note *note, const json_t *value)
{
	const double traces = number(value, "traces");
	const double share = json_number_value(value) + number(value, "interpreted") +
			     number(value, "gc") + number(value, "trace_exit") +
			     number(value, "jit_compiler");

	/* Traces only break a tie in flushes. */
	return number(value, "flushes") + traces / (traces + 1) + share * (double)note->samples;
}

static bool add_note(struct topics *topics, struct strset *names, const struct profile_note *note)
{
	json_auto_t *value = json_loads(note->note.json, JSON_DECODE_ANY, NULL);
	const char *function = json_string_value(json_object_get(value, "name"));
	struct topic *known, own = {
		.worst = note,
		.is_function = function != NULL,
		.is_alarming = json_is_true(json_object_get(value, "thrashing")) ||
			       json_is_object(json_object_get(value, "blacklisted")),
		.harm = harm_of(note, value),
	};

	if (!strset_intern(names, span_of(function ? function : note->note.key), &own.id) ||
	    (own.id == topics->all.count && !vec_push(&topics->all, own)))
		return false;
	known = &topics->all.items[own.id];
	own.count = ++known->count;
	if (own.is_alarming != known->is_alarming ? own.is_alarming : own.harm > known->harm)
		*known = own;
	return true;
}

static int compare_topics(const void *left, const void *right)
{
	const struct topic *a = left, *b = right;

	if (a->is_function != b->is_function)
		return COMPARE(b->is_function, a->is_function);
	return a->is_function && a->count != b->count ? COMPARE(b->count, a->count)
						      : COMPARE(a->id, b->id);
}

bool topics_find(struct topics *topics, const struct profile *profile)
{
	CLEANUP(strset_deinit) struct strset names = { 0 };

	vec_for_each(note, &profile->notes)
		if (*note->note.text && !add_note(topics, &names, note))
			return false;
	vec_sort(&topics->all, compare_topics);
	vec_for_each(topic, &topics->all)
		topics->functions += topic->is_function;
	return true;
}
