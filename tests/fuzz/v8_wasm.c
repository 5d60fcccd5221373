/*
 * The input is a target's memory, with a NativeModule at its start.
 * Seeds: v8/wasm-module
 */
#include "perfmap-gen/v8/read/wasm.h"
#include "perfmap-gen/v8/read/wasm_names.h"
#include "tests/fuzz/fuzz.h"

#define BASE 0x10000U

static bool read_input(const void *context, uint64_t address, void *out, size_t size)
{
	const struct span *memory = context;

	if (address - BASE > memory->size || size > memory->size - (address - BASE))
		return false;
	memcpy(out, memory->data + (address - BASE), size);
	return true;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static struct v8_heap heap;
	struct span memory = { (const char *)data, size };
	CLEANUP(wasm_module_deinit) struct wasm_module module = { 0 };
	CLEANUP(u64map_deinit) struct u64map names = { 0 };
	CLEANUP(text_deinit) struct text name = { 0 };

	heap.memory = (struct v8_memory){ .read = read_input, .context = &memory };
	heap.layout.major = 11;
	wasm_names_read(&names, &heap, BASE, size);
	wasm_module_of_managed(&heap, BASE + V8_TAG);
	wasm_module_list(&module, &heap, BASE);
	vec_for_each(code, &module.codes) {
		wasm_module_find(&module, &heap, code->start);
		wasm_add_name(&module, &heap, code, &name);
	}
	return 0;
}
