/* A library as a target's memory shows it. Seeds: inject/library.so */
#include "inject/exports.h"
#include "lib/base/span.h"
#include "tests/fuzz/fuzz.h"

#define BASE ((uint64_t)0x7f0000000000)

static bool read_image(const void *context, uint64_t address, void *out, size_t size)
{
	const struct span *image = context;
	uint64_t offset = address - BASE;

	if (offset > image->size || size > image->size - offset)
		return false;
	memcpy(out, image->data + offset, size);
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	const struct span image = { (const char *)data, size };

	find_export((struct memory_reader){ read_image, &image }, BASE, "dlopen");
	return 0;
}
