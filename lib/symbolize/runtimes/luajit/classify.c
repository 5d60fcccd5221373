/* Tells LuaJIT's own work by its symbols, which only a build that is not stripped has. */
#include "lib/symbolize/runtimes/luajit/state.h"

/* The entries to the collector. The other lj_gc_ functions are barriers, which are the script's. */
static const char *const collector[] = { "lj_gc_step", "lj_gc_fullgc", "gc_onestep", NULL };
static const char *const compiler[] = { "lj_trace_ins",	   "lj_trace_hot", "lj_trace_flush",
					"lj_trace_stitch", "trace_state",  "lj_record_",
					"lj_asm_trace",	   "lj_opt_",	   NULL };
static const char *const interpreter[] = { "lj_BC_", "lj_vm_", "lj_vmeta_", "lj_cont_", NULL };

/* Where LuaRocks, distributions, OpenResty and Tarantool put libraries. */
static const char *const library_folders[] = { "/share/lua/",	"/share/luajit",     "/lualib/",
					       "/lua_modules/", "/share/tarantool/", NULL };

static bool starts_with_any(struct span name, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (span_starts(name, *prefixes))
			return true;
	return false;
}

static void classify_script(struct function *function)
{
	/* A built-in such as string.gsub has no file, and Tarantool's own are in builtin/. */
	function->is_built_in = !function->script.size || span_starts(function->script, "builtin/");
	function->is_dependency = function->is_built_in;
	for (const char *const *folder = library_folders; *folder; folder++)
		if (strstr(function->script.data, *folder))
			function->is_dependency = true;
}

void lua_classify(struct function *function)
{
	if (function->language == &lua_language)
		classify_script(function);
	if (function->kind != FUNCTION_NATIVE)
		return;
	if (starts_with_any(function->name, collector))
		function->mark = MARK_GC;
	else if (starts_with_any(function->name, compiler))
		function->mark = MARK_COMPILER;
	else if (starts_with_any(function->name, interpreter))
		function->runs_script = true;
}
