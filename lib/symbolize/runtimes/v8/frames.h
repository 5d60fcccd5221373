/* What each CPU's step through V8's frames is made of. `code` is what the last frame runs. */
#ifndef PERFMAP_SYMBOLIZE_RUNTIMES_V8_FRAMES_H
#define PERFMAP_SYMBOLIZE_RUNTIMES_V8_FRAMES_H

#include "lib/symbolize/runtimes/v8/cpu.h"
#include "lib/v8/heap.h"

/* From the frame pointer. A function's frame has its context there; a stub's has a small integer,
 * its type. */
#define V8_FRAME_CONTEXT (-8)

/* V8_NONE unless `ip` could be a return address into V8's code. */
enum v8_code v8_code_returned_to(const struct walk *walk, uint64_t ip);

/* Whether code of this kind could have built the frame that the frame pointer points at. */
bool v8_could_own_frame(const struct walk *walk, const struct registers *regs, enum v8_code code);

/*
 * For code that is left by the frame pointer: names the last of walk->frames after the function
 * that it interprets, or adds that function. The interpreter keeps its bytecode in
 * `array_register`.
 */
void v8_name_frame(const struct walk *walk, enum v8_code code, const struct registers *regs,
		   bool interrupted, unsigned int array_register);

/*
 * While V8 moves a running function to another tier, its return address, or its whole frame, is off
 * the stack. If so, this adds an unknown frame for what is lost, and finds the frame pointer above.
 */
bool v8_bridge_switch(const struct walk *walk, struct registers *regs);

/* For code that has no frame. */
void v8_name_frameless(const struct walk *walk, enum v8_code code);

#endif
