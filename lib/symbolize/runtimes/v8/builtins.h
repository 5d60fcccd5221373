/* What V8's own machine code is for, judged by its name. */
#ifndef PERFMAP_SYMBOLIZE_RUNTIMES_V8_BUILTINS_H
#define PERFMAP_SYMBOLIZE_RUNTIMES_V8_BUILTINS_H

#include "lib/base/span.h"

/* What a piece of V8's own code means for the frame that the frame pointer points at. */
enum v8_code {
	V8_NONE,
	V8_FUNCTION,	/* compiled JavaScript */
	V8_BUILTIN,	/* which may run without a frame of its own */
	V8_PROLOGUE,	/* the builtin that baseline code calls to have its frame built */
	V8_SWITCH,	/* a builtin that moves a running function to another tier */
	V8_HANDLER,	/* runs in the interpreted function's frame, unless it has built one */
	V8_INTERPRETER, /* the code of every interpreted function's frame */
};

/* By its ELF symbol or by the name that V8 logs. Never V8_FUNCTION. */
enum v8_code v8_classify_builtin(struct span name);

/* Whether it does a script's own work, as the interpreter, calls and inline caches do. */
bool v8_runs_script(struct span name);

#endif
