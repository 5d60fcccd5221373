/* A binary whose symbols perfmap-pack copies. Seeds: inject/library.so */
#include "lib/base/file.h"
#include "perf-scripts/pack/symbols_only.h"
#include "tests/fuzz/fuzz.h"

#include <sys/mman.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	AUTO_CLOSE int from = memfd_create("binary", 0), to = memfd_create("symbols", 0);
	struct error err;

	if (file_write_all(from, data, size))
		copy_symbols_only(from, to, &err);
	return 0;
}
