#include "perf-scripts/record/programs/rights.h"

#include "lib/base/file.h"
#include "lib/proc/process.h"

#include <fcntl.h>

/* Only the first user namespace maps every id. */
#define ALL_USERS " 4294967295"

bool has_capability(unsigned int capability)
{
	CLEANUP(text_deinit) struct text status = { 0 }, users = { 0 };
	uint64_t rights;

	return file_read_at(AT_FDCWD, "/proc/self/status", &status) &&
	       span_to_hex(process_status_field(text_span(&status), "CapEff"), &rights) &&
	       (rights >> capability & 1) &&
	       (!file_read_at(AT_FDCWD, "/proc/self/uid_map", &users) ||
		strstr(text_string(&users), ALL_USERS));
}
