#include "lib/runtime/v8_x86_64.h"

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
	/* Handlers jump to these to make a call, with their return address in a register. */
	if (span_starts(name, "InterpreterPush") || span_ends(name, "Handler"))
		return V8_HANDLER;
	return V8_BUILTIN;
}

bool v8_decode_interpreted(uint64_t context, uint64_t array, uint64_t offset,
			   struct v8_interpreted *out)
{
	/* A Smi is the upper half of a word. */
	if (!v8_is_heap_object(context) || !v8_is_heap_object(array) || (uint32_t)offset)
		return false;
	*out = (struct v8_interpreted){ array, array + (offset >> 32) };
	return true;
}
