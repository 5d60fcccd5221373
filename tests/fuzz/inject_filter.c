/* A target's seccomp filter. Seeds: inject/filter.bpf */
#include "inject/checks/seccomp_filter.h"
#include "tests/fuzz/fuzz.h"

#include <string.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct seccomp_data call = { .nr = 56, .args = { 1, UINT64_MAX } };
	AUTO_FREE struct sock_filter *program = malloc(size + 1);

	if (!program)
		return 0;
	memcpy(program, data, size);
	filter_run(program, size / sizeof(*program), &call);
	return 0;
}
