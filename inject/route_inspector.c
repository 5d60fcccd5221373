#include "inject/route.h"

bool wake_by_inspector(struct target *target, struct error *err)
{
	return error_set(err, "%d: this build has no inspector route", target->pid);
}
