#include "perfmap-gen/luajit/discover/survey.h"

#include "lib/base/clock.h"

#define PROTOS_PER_STEP 256

bool survey_begin(struct survey *survey, struct model *model, const struct process *process,
		  bool search, struct error *err)
{
	survey_deinit(survey);
	survey->began = monotonic_ns();
	survey->cost = survey->bytes = survey->next_proto = 0;
	survey->searches = search;
	survey->is_capped = false;
	survey->naming.functions = &model->functions;
	survey->naming.builtins = &model->builtins;
	if (search && !scan_init(&survey->scan, process, err))
		return false;
	survey->phase = search ? SURVEY_SEARCHING : SURVEY_READING;
	return true;
}

void survey_deinit(struct survey *survey)
{
	scan_deinit(&survey->scan);
	sightings_deinit(&survey->found);
	naming_deinit(&survey->naming);
	survey->phase = SURVEY_IDLE;
}

static void search(struct survey *survey, struct model *model, struct remote *remote,
		   struct memory *memory)
{
	struct scan *scan = &survey->scan;
	const bool more = scan_step(scan, remote, sightings_add, &survey->found);

	vec_for_each(thread, &survey->found.threads)
		model_add_vm(model, memory, thread->address, thread->gc64);
	survey->found.threads.count = 0;
	survey->bytes = scan->bytes;
	survey->is_capped = more && (scan->bytes >= survey->limits.bytes ||
				     survey->cost >= survey->limits.cpu_ns);
	if (!more || survey->is_capped)
		survey->phase = SURVEY_READING;
}

static void read_protos(struct survey *survey, struct model *model, const struct heap *heap)
{
	const struct sightings *found = &survey->found;
	const size_t count = model->vms.count ? found->protos.count : 0;

	for (size_t i = 0; i < PROTOS_PER_STEP && survey->next_proto < count; i++) {
		const struct sighting *proto = &found->protos.items[survey->next_proto++];

		if (proto->gc64 == heap_is_gc64(heap))
			functions_learn(&model->functions, heap, proto->address);
	}
	if (survey->next_proto < count)
		return;
	vec_for_each(vm, &model->vms)
		naming_add_vm(&survey->naming, heap, &vm->at);
	survey->phase = SURVEY_NAMING;
}

static bool has_newcomers(const struct functions *functions)
{
	vec_for_each(function, &functions->changes) {
		if (!(*function)->is_listed)
			return true;
	}
	return false;
}

/* Says whether any had gone. */
static bool retire_missing(const struct survey *survey, struct model *model)
{
	const bool in_flux = has_newcomers(&model->functions);
	AUTO_FREE VEC(struct function *) missing = { 0 };
	struct function *function;

	for (size_t at = 0; (function = functions_next(&model->functions, &at));) {
		if (function->since && function->seen < survey->began)
			(void)vec_push(&missing, function);
	}
	vec_for_each(item, &missing) {
		const struct departure departure = { (*item)->address, (*item)->size,
						     in_flux ? (*item)->seen : survey->began };

		if ((*item)->is_listed)
			(void)vec_push(&model->departures, departure);
		functions_retire(&model->functions, *item);
	}
	return missing.count;
}

/*
 * Between two searches we do not know what an address held. If functions only came, or only went,
 * it was the one that we saw there. If they did both, it may have been any number of others, so no
 * name is given for that time.
 */
static void settle(struct survey *survey, struct model *model)
{
	const bool none_went = survey->is_capped || !retire_missing(survey, model);

	vec_for_each(item, &model->functions.changes) {
		if (none_went && survey->last_search && (*item)->since && !(*item)->is_listed)
			(*item)->since = MIN((*item)->since, survey->last_search);
	}
	survey->last_search = survey->began;
}

static void name(struct survey *survey, struct model *model, struct remote *remote,
		 const struct heap *heap)
{
	if (naming_step(&survey->naming, heap))
		return;
	if (survey->searches && !remote_check_gone(remote))
		settle(survey, model);
	survey_deinit(survey);
}

bool survey_step(struct survey *survey, struct model *model, struct remote *remote,
		 struct memory *memory)
{
	const struct heap heap = { memory, &model->layout };
	const uint64_t start = cpu_time_ns();

	memory->spent = 0;
	model->functions.now = survey->began;
	if (survey->phase == SURVEY_SEARCHING)
		search(survey, model, remote, memory);
	else if (survey->phase == SURVEY_READING)
		read_protos(survey, model, &heap);
	else if (survey->phase == SURVEY_NAMING)
		name(survey, model, remote, &heap);
	survey->cost += cpu_time_ns() - start;
	return survey->phase != SURVEY_IDLE;
}
