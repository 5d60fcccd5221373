#include "inject/agent/v8/api.h"

#define V8_PAGE_SIZE (256 * KIB)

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

struct isolate *v8_own_isolate(void)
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
	return isolate && v8_in_context(isolate) && v8_is_locked(isolate) ? isolate : NULL;
}

size_t v8_compiled_frames(struct isolate *isolate, uint64_t *frames, size_t limit)
{
	struct v8_sample sample = { 0 };
	const struct v8_registers registers = { .pc = __builtin_return_address(0),
						.sp = &sample,
						.fp = __builtin_frame_address(0) };
	uint64_t code, builtins;
	size_t code_size, builtins_size, count = 0;

	/*
	 * Some builds copy their built-ins to the last pages of the code range, but list only the
	 * original. V8 fills the range from its start, so in other builds those pages are idle.
	 */
	v8_get_code_range(isolate, &code, &code_size);
	v8_get_builtins_range(isolate, &builtins, &builtins_size);
	code_size -= MIN(code_size, builtins_size + V8_PAGE_SIZE);

	v8_get_stack_sample(isolate, &registers, frames, limit, &sample);
	for (size_t i = 0; i < MIN(sample.frames, limit); i++)
		if (frames[i] - code < code_size)
			frames[count++] = frames[i];
	return count;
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
