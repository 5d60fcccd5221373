/*
 * Random bytes would never pass for a VM, so this starts from copies of two real ones, with GC64
 * and without, and takes its input as a list of changes to the pages that are read. The rest of the
 * input stands for a record of the walker's, which comes from the same memory.
 */
#include "perfmap-gen/luajit/discover/look.h"
#include "perfmap-gen/luajit/follow/journal.h"
#include "perfmap-gen/luajit/follow/stacks.h"
#include "tests/fuzz/fuzz.h"

#include <signal.h>
#include <sys/wait.h>

#define CODE_BYTES 32768U
#define MAX_CHANGES 32

static const char script[] =
	"local ffi = require'ffi' ffi.cdef'int abs(int); int pause(void);' "
	"local t = setmetatable({}, {__index = function(_, k) if k > 0 then return k end end}) "
	"local function f(x, ...) if x % 3 == 0 then return ffi.C.abs(x) end return t[x] end "
	"function g(x) local function h() return x end return h end "
	"local P = {} P.__index = P function P:grow(x) self.n = self.n * 0.5 + x return g(x)() end "
	"local p = setmetatable({n = 1}, P) for i = 1, 999 do p.s = ('x'):rep(p:grow(i) % 9) end "
	"for i = 1, 999 do pcall(f, i, i) end print() io.stdout:flush() ffi.C.pause()";

struct image {
	struct memory_source live; /* while the copy is made */
	struct u64map page_at;
	VEC(uint8_t *) pages;
	VEC(uint64_t) addresses;
	uint8_t code[CODE_BYTES];
	size_t code_size;
	struct vm_address vm;
};

struct change {
	uint16_t page;
	uint16_t offset;
	uint32_t bits;
};

static struct image images[2];
static struct memory memory;

static bool read_page(void *context, uint64_t address, uint8_t *page)
{
	struct image *image = context;
	const uint64_t *index = u64map_find(&image->page_at, address);

	if (index)
		return memcpy(page, image->pages.items[*index], MEMORY_PAGE);
	if (!image->live.context || !image->live.read_page(image->live.context, address, page))
		return false;
	return u64map_set(&image->page_at, address, image->pages.count) &&
	       vec_push(&image->addresses, address) &&
	       vec_push(&image->pages, memcpy(malloc(MEMORY_PAGE), page, MEMORY_PAGE));
}

static size_t read_code(void *context, uint64_t address, uint8_t *code, size_t size)
{
	struct image *image = context;

	if (image->live.context)
		image->code_size = image->live.read_code(image->live.context, address, image->code,
							 CODE_BYTES);
	size = MIN(size, image->code_size);
	memcpy(code, image->code, size);
	return size;
}

/* Few steps of naming, since Tarantool's thousand functions would take all the time. */
static void read_all(struct image *image, struct model *model)
{
	const struct heap heap = { &memory, &model->layout };
	struct naming naming = { .functions = &model->functions, .builtins = &model->builtins };

	memory_begin(&memory, (struct memory_source){ read_page, read_code, image });
	model->functions.now = 1;
	model_add_vm(model, &memory, image->vm.main_thread, image->vm.gc64);
	model_poll(model, &memory, 2);
	vec_for_each(vm, &model->vms)
		naming_add_vm(&naming, &heap, &vm->at);
	if (image->vm.gc64)
		naming_step(&naming, &heap);
	naming_deinit(&naming);
}

static pid_t start(const char *program)
{
	int ends[2];
	char byte;
	pid_t pid = pipe(ends) == 0 ? fork() : -1;

	if (pid == 0) {
		dup2(ends[1], STDOUT_FILENO);
		execlp(program, program, "-e", script, NULL);
		_exit(1);
	}
	if (pid < 0 || close(ends[1]) != 0 || read(ends[0], &byte, 1) != 1)
		abort();
	close(ends[0]);
	return pid;
}

static void copy_image(struct image *image, const char *program)
{
	const struct settings settings = { .max_bytes = UINT64_MAX, .timeout = UINT64_MAX };
	CLEANUP(look_deinit) struct look look = { 0 };
	CLEANUP(model_deinit) struct model model = { 0 };
	const pid_t pid = start(program);
	struct error err;

	if (look_open(&look, pid, &settings, &err) && look_around(&look, &err))
		image->live = remote_source(look.target.remote);
	vec_for_each(vm, &look.target.model.vms) {
		image->vm = vm->at;
		read_all(image, &model);
	}
	image->live.context = NULL;
	kill(pid, SIGKILL);
	waitpid(pid, NULL, 0);
	if (!model.vms.count)
		abort();
}

/* Applied twice, a change is undone. */
static void apply(struct image *image, const uint8_t *data, size_t count)
{
	for (size_t i = 0; i < count; i++) {
		struct change change;
		uint8_t *bytes;

		memcpy(&change, data + i * sizeof(change), sizeof(change));
		if (change.page % 16 == 0)
			bytes = image->code + change.offset % (CODE_BYTES - sizeof(change.bits));
		else
			bytes = image->pages.items[change.page / 16 % image->pages.count] +
				change.offset % MEMORY_PAGE / 4 * 4;
		for (size_t byte = 0; byte < sizeof(change.bits); byte++)
			bytes[byte] ^= (uint8_t)(change.bits >> 8 * byte);
	}
}

static void search(const struct image *image, struct model *model, size_t page)
{
	CLEANUP(sightings_deinit) struct sightings found = { 0 };

	sightings_add(&found, image->pages.items[page], MEMORY_PAGE, image->addresses.items[page]);
	vec_for_each(proto, &found.protos)
		functions_learn(&model->functions, &(struct heap){ &memory, &model->layout },
				proto->address);
}

static void publish(struct model *model, const uint8_t *data, size_t size)
{
	static struct walker_stack record;
	CLEANUP(log_close) struct log log = { 0 };
	struct stack_writer stacks = { .out = &log.pending };

	memset(&record, 0, sizeof(record));
	record.count = (uint32_t)MIN(size / 2, WALKER_MAX_ENTRIES);
	record.global = model->vms.items[0].at.global;
	for (size_t i = 0; i < record.count; i++)
		record.entries[i] = (struct walker_entry){ data[2 * i], data[2 * i + 1] / 8 % 3,
							   data[2 * i + 1] % 8 };
	stacks_write_sample(&stacks, model, &record);
	stacks_write_changes(&stacks, model);
	lua_journal_add_changes(&log, model, 1);
	model_clear_changes(model);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	CLEANUP(model_deinit) struct model model = { 0 };
	const size_t count = MIN(size / sizeof(struct change), MAX_CHANGES);
	struct image *image = &images[size % 2];

	if (!image->pages.count)
		copy_image(image, size % 2 ? "tarantool" : "luajit");
	apply(image, data, count);
	read_all(image, &model);
	if (model.vms.count) {
		search(image, &model, (size ? data[0] : 0) % image->pages.count);
		publish(&model, data, size);
	}
	apply(image, data, count);
	return 0;
}
