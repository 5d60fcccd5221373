#include "lib/symbolize/runtimes/v8/classify.h"

#include "lib/symbolize/runtimes/v8/builtins.h"
#include "lib/symbolize/runtimes/v8/spelling.h"

#define INTERNAL "v8::internal::"

/*
 * What follows INTERNAL in Node 16 to 26. One match anywhere below the innermost script is enough,
 * so these are the entries to the work, on the main thread and on helpers, and the classes in which
 * a sample without a call chain is likely to land.
 */
static const char *const collector[] = {
	"Heap::CollectGarbage",
	"Heap::CollectAll",
	"Heap::PerformGarbageCollection",
	"Heap::FinalizeIncrementalMarking",
	"Heap::StartIncrementalMarking",
	"ArrayBufferSweeper::Sweep",
	"ConcurrentMarking",
	"Evacuat",
	"IncrementalMarking::Advance",
	"IncrementalMarking::Step",
	"IncrementalMarkingJob::Task",
	"IterateAndScavenge",
	"MainMarkingVisitor",
	"MarkCompactCollector",
	"MarkingVisitorBase",
	"MemoryAllocator::Unmapper",
	"MemoryReducer",
	"MinorGCJob::Task",
	"MinorMarkCompactCollector",
	"MinorMarkSweepCollector",
	"PageEvacuationJob",
	"PointersUpdatingJob",
	"RememberedSetUpdatingItem",
	"RootScavengeVisitor",
	"Scavenge",
	"Sweeper::",
	"YoungGenerationMarking",
	NULL,
};

/* The parser and the bytecode generator count too: they also are time lost to warming up. */
static const char *const compiler[] = {
	"compiler::",
	"maglev::",
	"baseline::",
	"interpreter::BytecodeGenerator",
	"BackgroundCompileTask",
	"Compiler::",
	"Deoptimizer::",
	"OptimizedCompilationJob",
	"OptimizingCompile",
	"Parser::",
	"ParserBase<",
	"RegExpImpl::Compile",
	"Runtime_Compile",
	"TurbofanCompilationJob",
	"wasm::WasmCompilationUnit",
	"wasm::ExecuteLiftoffCompilation",
	NULL,
};

static bool starts_with_any(struct span name, const char *const *prefixes)
{
	for (; *prefixes; prefixes++)
		if (span_starts(name, *prefixes))
			return true;
	return false;
}

static void classify_script(struct function *function)
{
	const struct span script = function->script;

	function->is_built_in = span_starts(script, "node:");
	function->is_dependency = function->is_built_in || span_starts(script, "node_modules/") ||
				  strstr(script.data, "/node_modules/") ||
				  strstr(script.data, "/share/nodejs/");
}

void v8_classify(struct function *function)
{
	struct span name = function->name;

	if (function->language == &js_language)
		classify_script(function);
	if (function->kind != FUNCTION_NATIVE)
		return;
	if (!span_skip(&name, INTERNAL)) {
		function->runs_script |= v8_runs_script(name);
		return;
	}
	span_skip(&name, "(anonymous namespace)::");
	if (starts_with_any(name, collector))
		function->mark = MARK_GC;
	else if (starts_with_any(name, compiler))
		function->mark = MARK_COMPILER;
}
