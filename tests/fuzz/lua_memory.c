/*
 * The input is the memory of a plain Lua. It repeats through the whole address space, so that any
 * pointer leads somewhere. Its first words give the version, a global_State, a Proto and a closure.
 */
#include "perfmap-gen/lua/functions.h"
#include "tests/fuzz/fuzz.h"

/* Such memory is full of circles, and the usual budget would take seconds for each input. */
#define BUDGET (256 * KIB)

static bool read_page(void *context, uint64_t address, uint8_t *page)
{
	const struct span *input = context;

	for (size_t done = 0, part; done < MEMORY_PAGE; done += part) {
		const size_t at = (address + done) % input->size;

		part = MIN(input->size - at, MEMORY_PAGE - done);
		memcpy(page + done, input->data + at, part);
	}
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const unsigned int numbers[] = { 515, 524, 536, 540, 541, 546, 550 };
	static struct memory memory;
	CLEANUP(functions_deinit) struct functions functions = { 0 };
	CLEANUP(text_deinit) struct text out = { 0 };
	struct span input = { (const char *)data, size };
	struct numbering numbering = { .out = &out };
	struct walker_call call = { .kind = CALL_LUA };
	struct reader reader = { .memory = &memory };
	const struct known *known;
	uint64_t words[4];

	if (size < sizeof(words))
		return 0;
	memcpy(words, data, sizeof(words));
	memory_begin(&memory, (struct memory_source){ .read_page = read_page, .context = &input });
	memory.spent = MEMORY_BUDGET - BUDGET;
	reader.version = version_find(numbers[words[0] % ARRAY_SIZE(numbers)]);
	call.function = words[2];
	call.closure = words[3];
	call.identity = proto_identity(&reader, &reader.version->calls, call.function);
	known = functions_get(&functions, &reader, &call, &numbering);
	if (known)
		proto_line(&known->proto, known->proto.code + words[0] / 8 % KIB);
	if (vec_push(&functions.globals, words[1]))
		functions_name(&functions, reader, &numbering);
	return 0;
}
