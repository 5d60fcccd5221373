/* Seeds: streams/seeds/v*.bin streams/seeds/ljp*.bin */
#include "perfmap-gen/memprof/output/convert.h"
#include "tests/fuzz/fuzz.h"

#include <ftw.h>

static void convert_bytes(const uint8_t *data, size_t size, const struct conversion *conversion,
			  const char *path)
{
	CLEANUP(profile_free) struct profile *profile = conversion_new_profile(conversion);
	CLEANUP(output_deinit) struct output out = { 0 };
	struct error err;
	struct input in;

	input_from_memory(&in, data, size, "fuzz");
	if (!profile || !output_open(&out, path, 0600, &err))
		abort();
	/* Whatever could be read must be convertible. */
	if (profile_read(profile, &in, &err) &&
	    !(profile_finish(profile, &err) && convert(profile, conversion, &out, &err)))
		abort();
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
	(void)status, (void)type, (void)place;
	return remove(path);
}

/* A recording leaves symbol files beside it, and in the cache under $HOME. */
static void make_recording(const uint8_t *data, size_t size, struct conversion conversion)
{
	char folder[] = "/tmp/perfmap-fuzz.XXXXXX", path[sizeof(folder) + 16];

	if (!mkdtemp(folder) || setenv("HOME", folder, 1) != 0)
		abort();
	snprintf(path, sizeof(path), "%s/perf.data", folder);
	conversion.format = FORMAT_PERF_DATA;
	convert_bytes(data, size, &conversion, path);
	nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct conversion conversion = {
		.leak_only = size & 1,
		.human_readable = size & 2,
		.tiers = size & 4,
	};

	for (conversion.format = FORMAT_MAP; conversion.format < FORMAT_PERF_DATA;
	     conversion.format++)
		convert_bytes(data, size, &conversion, "/dev/null");
	if (size % 17 == 0)
		make_recording(data, size, conversion);
	return 0;
}
