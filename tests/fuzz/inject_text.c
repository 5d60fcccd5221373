/* Socket tables, cgroups, mounts and HTTP. Seeds: inject/texts.txt */
#include "inject/inspector/connection.h"
#include "inject/limits/cgroup.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct span text = { (const char *)data, size };
	CLEANUP(cgroup_deinit) struct cgroup group = { 0 };
	struct tcp_socket socket;
	struct http_reply reply;

	http_parse_head(text, &reply);
	cgroup_locate(&group, text, text, "memory");
	cgroup_locate(&group, text, text, "pids");
	for (struct span rest = text; rest.size;)
		tcp_socket_parse(span_cut(&rest, '\n'), &socket);
	return 0;
}
