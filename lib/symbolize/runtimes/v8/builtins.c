#include "lib/symbolize/runtimes/v8/builtins.h"

enum v8_code v8_classify_builtin(struct span name)
{
	if (span_starts(name, "BytecodeHandler:"))
		return V8_HANDLER;
	if (!span_skip(&name, "Builtins_") && !span_skip(&name, "Builtin:"))
		return V8_NONE;
	if (span_starts(name, "InterpreterEntryTrampoline"))
		return V8_INTERPRETER;
	if (span_is(name, "BaselineOutOfLinePrologue"))
		return V8_PROLOGUE;
	if (span_starts(name, "DeoptimizationEntry") || span_ends(name, "_ToBaseline") ||
	    span_starts(name, "BaselineOrInterpreterEnter"))
		return V8_SWITCH;
	/* Handlers jump to these to make a call, with their return address in a register. */
	if (span_starts(name, "InterpreterPush") || span_ends(name, "Handler"))
		return V8_HANDLER;
	return V8_BUILTIN;
}

bool v8_runs_script(struct span name)
{
	static const char *const starts[] = { "Baseline", "Call_", "CallFunction", "CallWith",
					      "Construct" };
	const enum v8_code code = v8_classify_builtin(name);

	if (code != V8_BUILTIN)
		return code != V8_NONE && code != V8_SWITCH;
	if (!span_skip(&name, "Builtins_"))
		span_skip(&name, "Builtin:");
	for (size_t i = 0; i < ARRAY_SIZE(starts); i++)
		if (span_starts(name, starts[i]))
			return true;
	/* LoadIC, KeyedStoreIC_Megamorphic, Add_Baseline and their kin. */
	return memmem(name.data, name.size, "IC", 2) || span_ends(name, "_Baseline");
}
