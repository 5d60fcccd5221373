/* What unwinding through V8 needs for each CPU, which has a folder here and a line in runtime.c. */
#ifndef PERFMAP_SYMBOLIZE_RUNTIMES_V8_CPU_H
#define PERFMAP_SYMBOLIZE_RUNTIMES_V8_CPU_H

#include "lib/symbolize/runtimes/v8/builtins.h"
#include "lib/symbolize/unwind/site.h"

extern const struct runtime v8_runtime;

/* The low byte of the kind of a site or a frame that is ours. */
static inline enum v8_code v8_code_of(const struct runtime *runtime, uint32_t kind)
{
	return runtime == &v8_runtime ? (enum v8_code)(uint8_t)kind : V8_NONE;
}

struct v8_cpu {
	const struct arch *arch;
	/*
	 * For the last of walk->frames, which runs code of the given kind. May rename that frame,
	 * or add one. True if the registers are now the caller's; else the frame pointer leads
	 * there.
	 */
	bool (*step)(const struct walk *walk, enum v8_code code, struct registers *regs,
		     bool interrupted);
};

extern const struct v8_cpu v8_x86_64, v8_arm64;

#endif
