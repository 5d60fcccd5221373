/* Stands in for the inspector route where wslay cannot be linked: Debian has no static one. */
#include "inject/route.h"

bool wake_by_inspector(struct target *target, struct error *err)
{
	error_set(err, "%d: this static build has no inspector route", target->pid);
	return error_hint(err, "use ptrace, or an ordinary build of perfmap-inject");
}
