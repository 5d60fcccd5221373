#include "perfmap-gen/v8/read/wasm.h"

#include "lib/v8/objects.h"
#include "perfmap-gen/v8/read/wasm_names.h"

/* How many words of each are searched. */
#define INSTANCE_WORDS 48U
#define DESTRUCTOR_WORDS 8U
#define MODULE_WORDS 80U

#define MODULE_OBJECT_MANAGED 24
#define FOREIGN_ADDRESS 8
#define MAX_CODES (1U << 21)
#define MAX_CODE_SIZE (256 * MIB)
#define MAX_MODULE_SIZE GIB
#define MAX_TREE_DEPTH 48U

/* A WasmCode starts with its module and its instructions. The rest is from wasm-code-manager.h. */
#define CODE_BYTES 128U
#define KIND_FUNCTION 0
#define TIER_LIFTOFF 1

struct code_layout {
	uint32_t until_major;
	uint32_t size;
	uint32_t index;
	uint32_t flags;
	uint32_t kind_bits; /* the tier's two bits follow them */
};

static const struct code_layout code_layouts[] = {
	{ 10, 0x20, 0x30, 0x10, 2 },
	{ 12, 0x18, 0x2c, 0x50, 2 },
	{ 13, 0x20, 0x38, 0x60, 2 },
	{ 14, 0x20, 0x38, 0x78, 3 },
};

/* A node of libstdc++'s std::map<Address, std::unique_ptr<WasmCode>>. */
struct tree_node {
	uint64_t colour, parent, left, right, start, code;
};

static uint64_t word_at(const struct v8_heap *heap, uint64_t address)
{
	uint64_t word;

	return address % V8_WORD == 0 && v8_read(heap, address, &word, sizeof(word)) ? word : 0;
}

static bool read_code(const struct v8_heap *heap, uint64_t module, uint64_t object,
		      struct wasm_code *out)
{
	const struct code_layout *layout = code_layouts;
	uint8_t bytes[CODE_BYTES];

	while (layout->until_major < heap->layout.major)
		if (++layout == code_layouts + ARRAY_SIZE(code_layouts))
			return false;
	if (object % V8_WORD || !v8_read(heap, object, bytes, layout->index + 4) ||
	    !v8_read(heap, object + layout->flags, bytes + layout->flags, 1))
		return false;
	out->object = object;
	memcpy(&out->module, bytes, V8_WORD);
	memcpy(&out->start, bytes + V8_WORD, V8_WORD);
	memcpy(&out->size, bytes + layout->size, sizeof(out->size));
	memcpy(&out->index, bytes + layout->index, sizeof(out->index));
	out->kind = (uint8_t)(bytes[layout->flags] % (1U << layout->kind_bits));
	out->tier = (uint8_t)(bytes[layout->flags] >> layout->kind_bits & 3);
	return out->module == module && out->start && out->start % 16 == 0 && out->size &&
	       out->size < MAX_CODE_SIZE && out->index >= -1;
}

/* A module points at its jump table, which points back. Its index of -1 confirms the layout. */
static bool is_module(const struct v8_heap *heap, uint64_t address)
{
	struct wasm_code code;

	for (size_t i = 0; address && i < MODULE_WORDS; i++)
		if (read_code(heap, address, word_at(heap, address + i * V8_WORD), &code) &&
		    code.index == -1)
			return true;
	return false;
}

/* A Managed<> holds a ManagedPtrDestructor, which points at a std::shared_ptr. */
uint64_t wasm_module_of_managed(struct v8_heap *heap, uint64_t managed)
{
	const uint64_t destructor =
		v8_is_object(managed) ? v8_field(heap, managed, FOREIGN_ADDRESS) : 0;

	for (size_t i = 0; destructor && i < DESTRUCTOR_WORDS; i++) {
		const uint64_t module = word_at(heap, word_at(heap, destructor + i * V8_WORD));

		if (is_module(heap, module))
			return module;
	}
	return 0;
}

/* From Node 22 a frame has the instance's trusted data, which is one step further away. */
static uint64_t find_module_object(struct v8_heap *heap, uint64_t object, uint32_t module_type,
				   bool may_step)
{
	for (uint32_t i = 1; i < INSTANCE_WORDS; i++) {
		uint64_t field = v8_field(heap, object, i * V8_WORD);
		uint16_t type;

		if (!v8_type_of(heap, field, &type))
			continue;
		if (type == module_type)
			return field;
		/* The types of WebAssembly's objects are consecutive, in the order of their names.
		 */
		if (may_step && type < module_type && module_type - type <= 4 &&
		    (field = find_module_object(heap, field, module_type, false)))
			return field;
	}
	return 0;
}

uint64_t wasm_module_of_instance(struct v8_heap *heap, uint64_t instance, uint32_t module_type)
{
	const uint64_t object =
		v8_is_object(instance) ? find_module_object(heap, instance, module_type, true) : 0;

	return object ? wasm_module_of_managed(heap, v8_field(heap, object, MODULE_OBJECT_MANAGED))
		      : 0;
}

static bool add_code(struct wasm_module *module, const struct v8_heap *heap, uint64_t object)
{
	struct wasm_code code;

	return module->codes.count < MAX_CODES && read_code(heap, module->address, object, &code) &&
	       vec_push(&module->codes, code);
}

static void add_tree(struct wasm_module *module, const struct v8_heap *heap, uint64_t address,
		     uint64_t parent, unsigned int depth)
{
	struct tree_node node;

	if (depth == MAX_TREE_DEPTH || !v8_read(heap, address, &node, sizeof(node)) ||
	    node.parent != parent || !add_code(module, heap, node.code))
		return;
	add_tree(module, heap, node.left, address, depth + 1);
	if (node.right != node.left)
		add_tree(module, heap, node.right, address, depth + 1);
}

static void add_vector(struct wasm_module *module, const struct v8_heap *heap, uint64_t begin,
		       uint64_t end)
{
	while (begin < end && end - begin < MAX_CODES * V8_WORD &&
	       add_code(module, heap, word_at(heap, begin)))
		begin += V8_WORD;
}

/* wire_bytes_ points at an address and a size. */
static void take_bytes(struct wasm_module *module, const struct v8_heap *heap, uint64_t field)
{
	const uint64_t bytes = word_at(heap, field), size = word_at(heap, field + V8_WORD);

	if (module->bytes || word_at(heap, bytes) != WASM_MAGIC || size > MAX_MODULE_SIZE)
		return;
	module->bytes = bytes;
	module->size = size;
	wasm_names_read(&module->names, heap, bytes, size);
}

static int compare_starts(const void *a, const void *b)
{
	return COMPARE(((const struct wasm_code *)a)->start, ((const struct wasm_code *)b)->start);
}

/* Code is in the vector new_owned_code_ at first, and later in the map owned_code_. */
void wasm_module_list(struct wasm_module *module, const struct v8_heap *heap, uint64_t address)
{
	uint64_t fields[MODULE_WORDS];

	/* Another module may have taken a freed one's address, so the names are read anew too. */
	wasm_module_deinit(module);
	module->address = address;
	for (size_t i = 0; i < MODULE_WORDS; i++)
		fields[i] = word_at(heap, address + i * V8_WORD);
	for (size_t i = 1; i + 2 < MODULE_WORDS; i++) {
		add_tree(module, heap, fields[i], address + (i - 1) * V8_WORD, 0);
		if (fields[i + 1] <= fields[i + 2])
			add_vector(module, heap, fields[i], fields[i + 1]);
		take_bytes(module, heap, fields[i]);
	}
	vec_sort(&module->codes, compare_starts);
}

void wasm_module_deinit(struct wasm_module *module)
{
	vec_deinit(&module->codes);
	u64map_deinit(&module->names);
	*module = (struct wasm_module){ 0 };
}

static int compare_place(const void *key, const void *item)
{
	const uint64_t pc = *(const uint64_t *)key;
	const struct wasm_code *code = item;

	return pc < code->start ? -1 : pc - code->start >= code->size;
}

const struct wasm_code *wasm_module_find(const struct wasm_module *module,
					 const struct v8_heap *heap, uint64_t pc)
{
	const struct wasm_code *code = NULL;
	struct wasm_code now;

	if (module->codes.count)
		code = bsearch(&pc, module->codes.items, module->codes.count, sizeof(*code),
			       compare_place);
	if (!code || !read_code(heap, module->address, code->object, &now))
		return NULL;
	return now.start == code->start && now.size == code->size && now.index == code->index
		       ? code
		       : NULL;
}

void wasm_add_name(const struct wasm_module *module, const struct v8_heap *heap,
		   const struct wasm_code *code, struct text *out)
{
	const uint64_t *name = u64map_find(&module->names, (uint64_t)code->index);

	if (code->kind != KIND_FUNCTION || code->index < 0) {
		text_printf(out, "Stub:%s", code->index < 0 ? "wasm-jump-table" : "wasm-to-js");
		return;
	}
	text_printf(out, "JS:");
	if (!name || !(uint32_t)*name ||
	    !v8_add_bytes(heap, module->bytes + (*name >> 32), MIN((uint32_t)*name, V8_NAME_MAX),
			  out))
		text_printf(out, "wasm-function[%d]", code->index);
	text_printf(out, "-%d-%s", code->index,
		    code->tier == TIER_LIFTOFF ? "liftoff" : "turbofan");
}
