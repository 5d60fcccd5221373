/*
 * WebAssembly's code, which is not in V8's heap: a C++ object, the NativeModule, owns it. V8
 * exports no constants for that class, so its fields are recognised by what they point at.
 */
#ifndef PERFMAP_V8_READ_WASM_H
#define PERFMAP_V8_READ_WASM_H

#include "lib/base/hash.h"
#include "lib/base/vec.h"
#include "lib/v8/heap.h"

struct wasm_code {
	uint64_t object; /* the WasmCode */
	uint64_t module; /* its NativeModule */
	uint64_t start;
	uint32_t size;
	int32_t index; /* of its function in the module, or -1 */
	uint8_t kind;
	uint8_t tier;
};

struct wasm_module {
	uint64_t address;
	uint64_t bytes; /* where its binary form lies; 0 if that was not found */
	uint64_t size;
	VEC(struct wasm_code) codes; /* by start, as they were at the last listing */
	struct u64map names;	     /* function index to (offset in `bytes`) << 32 | size */
};

/* The NativeModule behind a Managed<>, which a Script or a WasmModuleObject has. 0 if none. */
uint64_t wasm_module_of_managed(struct v8_heap *heap, uint64_t managed);

/* Likewise from the instance, which a WebAssembly frame has where JavaScript's has its function. */
uint64_t wasm_module_of_instance(struct v8_heap *heap, uint64_t instance, uint32_t module_type);

/* Lists the code that the module at `address` has now. `module` is all zeroes, or was listed. */
void wasm_module_list(struct wasm_module *module, const struct v8_heap *heap, uint64_t address);
void wasm_module_deinit(struct wasm_module *module);

/* The listed code that holds `pc`, if it is still there. */
const struct wasm_code *wasm_module_find(const struct wasm_module *module,
					 const struct v8_heap *heap, uint64_t pc);

/* As V8 logs it: "JS:count-1-liftoff". */
void wasm_add_name(const struct wasm_module *module, const struct v8_heap *heap,
		   const struct wasm_code *code, struct text *out);

#endif
