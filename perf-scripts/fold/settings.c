#include "perf-scripts/fold/settings.h"

#include <string.h>

static bool take_weight(struct fold_settings *settings, const char *word, struct error *err)
{
	static const char *const weights[] = {
		[WEIGHT_SAMPLES] = "samples",
		[WEIGHT_PERIOD] = "period",
		[WEIGHT_OFF_CPU] = "off-cpu",
	};

	settings->weight = WEIGHT_FIELD;
	settings->weight_name = word;
	for (size_t i = 0; i < ARRAY_SIZE(weights); i++)
		if (strcmp(word, weights[i]) == 0)
			settings->weight = (enum weight)i;
	return *word || error_set(err, "give samples, period, off-cpu or a tracepoint's field");
}

static bool take_roots(struct fold_settings *settings, const char *word, struct error *err)
{
	static const char *const choices[] = {
		[ROOTS_THREAD] = "thread",
		[ROOTS_PROCESS] = "process",
		[ROOTS_BOTH] = "both",
		[ROOTS_NONE] = "none",
		NULL,
	};
	int choice;

	if (!cli_choice(word, choices, &choice, err))
		return false;
	settings->roots = (enum roots)choice;
	return true;
}

bool fold_settings_take(struct fold_settings *settings, int key, const char *value,
			struct error *err)
{
	switch (key) {
	case OPTION_WEIGHT:
		return take_weight(settings, value, err);
	case OPTION_NAMES:
		return take_roots(settings, value, err);
	case OPTION_EVENT:
		settings->event = value;
		break;
	case OPTION_IDS:
		settings->ids = true;
		break;
	case OPTION_TIERS:
		settings->tiers = true;
		break;
	}
	return true;
}
