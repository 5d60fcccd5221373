/* Stands in for all the rest on a CPU for which the agent is not written. */
#include "inject/request.h"

static bool refuse(struct error *err)
{
	error_set(err, "attaching to Node.js works on x86-64 and arm64 only");
	return error_hint(err, "on this CPU, start Node with --perf-basic-prof instead");
}

bool serve_process(const struct request *request, pid_t pid, struct error *err)
{
	(void)request;
	return refuse(err) || error_prefix(err, "%d", pid);
}

bool serve_preload(const struct request *request, struct error *err)
{
	(void)request;
	return refuse(err);
}
