#include "lib/symbolize/runtime.h"

#define SPELLING(spelling)
#define RUNTIME(name) extern const struct runtime name;
#include "lib/symbolize/runtimes/table.def"
#undef RUNTIME

#define RUNTIME(name) &(name),
const struct runtime *const runtimes[] = {
#include "lib/symbolize/runtimes/table.def"
	NULL
};

_Static_assert(ARRAY_SIZE(runtimes) <= RUNTIMES_MAX, "the table has outgrown RUNTIMES_MAX");

bool runtimes_open(struct open_runtimes *set, struct survey *survey, struct error *err)
{
	for (const struct runtime *const *each = runtimes; *each; each++) {
		void *state = (*each)->open ? (*each)->open(survey, err) : NULL;

		if ((*each)->open && !state)
			return false;
		set->items[set->count++] = (struct open_runtime){ *each, state };
	}
	return true;
}

void runtimes_close(struct open_runtimes *set)
{
	vec_for_each(each, set)
		if (each->runtime->close)
			each->runtime->close(each->state);
	set->count = 0;
}

const struct open_runtime *runtimes_named(const struct open_runtimes *set, const char *name)
{
	vec_for_each(each, set)
		if (each->runtime->name && strcmp(each->runtime->name, name) == 0)
			return each;
	return NULL;
}
