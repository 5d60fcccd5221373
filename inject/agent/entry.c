/* The ways into the agent: a call by ptrace, Node's add-on loader, and the process's exit. */
#include "inject/agent/service.h"
#include "inject/agent/session.h"
#include "inject/agent/v8/events.h"

#define EXPORT __attribute__((visibility("default")))

/* Node-API, from js_native_api.h. Handles are opaque, and status 0 is success. */
int napi_get_named_property(void *env, void *object, const char *name, void **value)
	IMPORT("napi_get_named_property");
int napi_get_value_int32(void *env, void *value, int32_t *out) IMPORT("napi_get_value_int32");

EXPORT void *napi_register_module_v1(void *env, void *exports);

/* The constructor sets this, since an injector may look while a dlopen() that another began is
 * under way. */
EXPORT void (*volatile entry)(void) __asm__(AGENT_ENTRY);

static __attribute__((constructor)) void on_load(void)
{
	entry = service_start;
}

static __attribute__((destructor)) void on_exit_of_process(void)
{
	service_finish();
}

static bool get_number(void *env, void *object, const char *name, int32_t *out)
{
	void *value;

	return napi_get_named_property && napi_get_value_int32 &&
	       napi_get_named_property(env, object, name, &value) == 0 &&
	       napi_get_value_int32(env, value, out) == 0;
}

/* No code of the application's has run yet, so there is little to list and no loop to look for. */
static void serve_this_thread(void)
{
	struct isolate *isolate =
		session.logging && !v8_is_untested() ? v8_own_isolate(NULL) : NULL;
	const struct record served = { .kind = RECORD_SERVED,
				       .time = monotonic_ns(),
				       .tid = sys_gettid() };

	if (!isolate || !session_enter())
		return;
	session_post(&served, NULL);
	events_hook(isolate, V8_LIST_EXISTING);
	session_leave();
}

/* loader.js leaves its requests in `exports`. The inspector route leaves none. */
void *napi_register_module_v1(void *env, void *exports)
{
	int32_t preloaded, control, journal;

	if (!get_number(env, exports, "preloaded", &preloaded)) {
		service_start();
		return exports;
	}
	if (get_number(env, exports, "control", &control) &&
	    get_number(env, exports, "journal", &journal))
		service_start_preloaded(control, journal);
	serve_this_thread();
	return exports;
}
