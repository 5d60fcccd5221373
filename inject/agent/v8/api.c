#include "inject/agent/v8/api.h"

#include "inject/agent/sys/syscalls.h"
#include "inject/cpu.h"

#define V8_PAGE_SIZE (256 * KIB)
/* Generated code keeps the isolate's address in a register, plus a bias of 128 or 256. */
#define MAX_ROOT_BIAS 256
/* The Heap is a member of the Isolate, about 60 KiB into it in Node 26. */
#define ISOLATE_SEARCH_SIZE (128 * KIB)
/* max_old_generation_size_ is this close behind max_semi_space_size_, or behind a pointer. */
#define HEAP_LIMIT_FIELDS 16
#define HEAP_POINTER_FIELDS 512
/* The young generation is two semi-spaces and a space for large objects of the same size. */
#define YOUNG_SPACES 3

/* v8::HeapStatistics and v8::HeapSpaceStatistics, from v8-statistics.h, with room for more. */
struct heap_statistics {
	size_t total, executable, physical, available, used, limit;
	size_t rest[26];
};

struct space_statistics {
	const char *name;
	size_t size, used;
	size_t rest[13];
};

void v8_get_heap_statistics(struct isolate *isolate, struct heap_statistics *out)
	IMPORT("_ZN2v87Isolate17GetHeapStatisticsEPNS_14HeapStatisticsE");
bool v8_get_space_statistics(struct isolate *isolate, struct space_statistics *out, size_t index)
	IMPORT("_ZN2v87Isolate22GetHeapSpaceStatisticsEPNS_19HeapSpaceStatisticsEm");
/* Not public, and exported up to Node 22 only. */
void v8_deoptimize_all(struct isolate *isolate)
	IMPORT("_ZN2v88internal11Deoptimizer13DeoptimizeAllEPNS0_7IsolateE");
/* From Node 18 on it deoptimises too, since compiled code may rely on the locale. */
void v8_locale_changed(struct isolate *isolate)
	IMPORT("_ZN2v87Isolate37LocaleConfigurationChangeNotificationEv");
/* node::per_process::v8_initialized */
extern const volatile bool node_v8_initialized IMPORT("_ZN4node11per_process14v8_initializedE");

const char *v8_missing(void)
{
	const struct {
		bool found;
		const char *name;
	} needed[] = {
		{ v8_version != NULL, "V8::GetVersion" },
		{ v8_try_get_current != NULL, "Isolate::TryGetCurrent" },
		{ v8_in_context != NULL, "Isolate::InContext" },
		{ v8_is_locked != NULL, "Locker::IsLocked" },
		{ v8_request_interrupt != NULL, "Isolate::RequestInterrupt" },
		{ v8_set_code_handler != NULL, "Isolate::SetJitCodeEventHandler" },
		{ v8_get_code_range != NULL, "Isolate::GetCodeRange" },
		{ v8_get_builtins_range != NULL, "Isolate::GetEmbeddedCodeRange" },
		{ v8_get_stack_sample != NULL, "Isolate::GetStackSample" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(needed); i++)
		if (!needed[i].found)
			return needed[i].name;
	return NULL;
}

static uint64_t major_version(void)
{
	struct span version = span_of(v8_version());
	uint64_t major;

	return span_to_u64(span_cut(&version, '.'), &major) ? major : UINT64_MAX;
}

bool v8_is_untested(void)
{
	return major_version() > V8_NEWEST_TESTED;
}

const char *v8_missing_place(struct span name)
{
	const char *colon;
	uint64_t number;

	if (!span_starts(name, "Script:"))
		return NULL;
	colon = memrchr(name.data, ':', name.size);
	if (span_to_u64(span_between(colon + 1, name.data + name.size), &number))
		return NULL;
	return major_version() >= V8_FIRST_WITH_COLUMNS ? ":1:1" : ":1";
}

bool v8_is_compiled_code(struct isolate *isolate, uint64_t address)
{
	uint64_t code, builtins;
	size_t code_size, builtins_size;

	/*
	 * Some builds copy their built-ins to the last pages of the code range, but list only the
	 * original. V8 fills the range from its start, so in other builds those pages are idle.
	 */
	v8_get_code_range(isolate, &code, &code_size);
	v8_get_builtins_range(isolate, &builtins, &builtins_size);
	return address - code < code_size - MIN(code_size, builtins_size + V8_PAGE_SIZE);
}

bool v8_is_generated_code(struct isolate *isolate, uint64_t address)
{
	uint64_t code, builtins;
	size_t code_size, builtins_size;

	v8_get_code_range(isolate, &code, &code_size);
	v8_get_builtins_range(isolate, &builtins, &builtins_size);
	return address - code < code_size || address - builtins < builtins_size;
}

/*
 * From Node 24 on an isolate may have no context while generated code runs, as in a regular
 * expression. The register is tested first, since that does not touch a half-built isolate.
 */
static bool is_running_generated_code(struct isolate *isolate, const ucontext_t *context)
{
	return context && context_v8_root(context) - (uintptr_t)isolate - 1 < MAX_ROOT_BIAS &&
	       v8_is_generated_code(isolate, context_pc(context));
}

struct isolate *v8_own_isolate(const ucontext_t *context)
{
	struct isolate *isolate;

	/* Before V8 has made its thread-local key, Node 16 would read someone else's. */
	if (&node_v8_initialized && !node_v8_initialized)
		return NULL;
	isolate = v8_try_get_current();
	/*
	 * An isolate is current while it is built and torn down too, but then has no context. V8's
	 * helper threads make it current as they work for it, but they do not hold its lock.
	 */
	return isolate && (v8_in_context(isolate) || is_running_generated_code(isolate, context)) &&
			       v8_is_locked(isolate)
		       ? isolate
		       : NULL;
}

size_t v8_compiled_frames(struct isolate *isolate, uint64_t *frames, size_t limit)
{
	struct v8_sample sample = { 0 };
	const struct v8_registers registers = { .pc = __builtin_return_address(0),
						.sp = &sample,
						.fp = __builtin_frame_address(0) };
	size_t count = 0;

	v8_get_stack_sample(isolate, &registers, frames, limit, &sample);
	for (size_t i = 0; i < MIN(sample.frames, limit); i++)
		if (v8_is_compiled_code(isolate, frames[i]))
			frames[count++] = frames[i];
	return count;
}

static bool holds_limit(pid_t self, uint64_t address, uint64_t limit)
{
	uint64_t words[HEAP_LIMIT_FIELDS];

	return address && address % sizeof(*words) == 0 &&
	       sys_read_memory(self, address, words, sizeof(words)) &&
	       memmem(words, sizeof(words), &limit, sizeof(limit));
}

/* From Node 26 on, the old generation's limit is in an object that the Heap points to. */
static bool confirms_limit(pid_t self, uint64_t fields, uint64_t limit)
{
	uint64_t words[HEAP_POINTER_FIELDS];

	if (holds_limit(self, fields, limit))
		return true;
	if (!sys_read_memory(self, fields, words, sizeof(words)))
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(words); i++)
		if (holds_limit(self, words[i], limit))
			return true;
	return false;
}

/* The Heap has a semi-space's greatest size, followed by its least or its initial one. */
static bool may_be_semi_space(const uint64_t sizes[2], uint64_t sum)
{
	return sizes[1] && sizes[1] <= sizes[0] && sizes[0] < sum / YOUNG_SPACES &&
	       (sizes[0] | sizes[1]) % V8_PAGE_SIZE == 0;
}

/*
 * V8 gives only the sum of both generations' limits. So we look in the isolate for two fields that
 * add up to it. If there are none, half of it is taken for the old generation's.
 */
static uint64_t find_old_limit(const struct isolate *isolate, uint64_t sum)
{
	const pid_t self = sys_getpid();
	const uint64_t start = (uintptr_t)isolate;
	uint64_t words[512 + 1];

	for (uint64_t at = start;
	     at < start + ISOLATE_SEARCH_SIZE && sys_read_memory(self, at, words, sizeof(words));
	     at += sizeof(words) - sizeof(*words))
		for (size_t i = 0; i < ARRAY_SIZE(words) - 1; i++)
			if (may_be_semi_space(&words[i], sum) &&
			    confirms_limit(self, at + i * sizeof(*words),
					   sum - YOUNG_SPACES * words[i]))
				return sum - YOUNG_SPACES * words[i];
	return sum / 2;
}

struct v8_heap_use v8_measure_heap(struct isolate *isolate, bool may_read)
{
	struct heap_statistics heap = { 0 };
	struct space_statistics space = { 0 };
	struct v8_heap_use use = { .limit = UINT64_MAX };

	if (!v8_get_heap_statistics || !v8_get_space_statistics)
		return use;
	v8_get_heap_statistics(isolate, &heap);
	use.limit = may_read ? find_old_limit(isolate, heap.limit) : heap.limit / 2;
	for (size_t i = 0; v8_get_space_statistics(isolate, &space, i); i++)
		use.used += span_starts(span_of(space.name), "new_") ? 0 : space.used;
	return use;
}

bool v8_deoptimise(struct isolate *isolate)
{
	if (v8_deoptimize_all)
		v8_deoptimize_all(isolate);
	else if (v8_locale_changed)
		v8_locale_changed(isolate);
	else
		return false;
	return true;
}
