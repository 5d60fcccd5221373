/*
 * The C frame that LuaJIT's interpreter builds each time that C calls into it, and in which all
 * Lua code of that call then runs (vm_x64.dasc, vm_x86.dasc and lj_frame.h; System V ABI). Its
 * size, return address included, is 80 bytes upstream; some builds have more locals, or save r12
 * and r13 too.
 *
 * The BPF walker includes this file, so it uses nothing from libc.
 */
#ifndef PERFMAP_LUAJIT_X86_64_CFRAME_H
#define PERFMAP_LUAJIT_X86_64_CFRAME_H

#include "lib/luajit/objects.h"

#define LJ_CFRAME_RESULTS(gc64) LJ_PICK(gc64, 8, 16)
#define LJ_CFRAME_THREAD(gc64) LJ_PICK(gc64, 16, 24)
#define LJ_CFRAME_PC(gc64) LJ_PICK(gc64, 24, 28)
/* The last of its locals. The saved registers come next, and the return address last. */
#define LJ_CFRAME_PREVIOUS(locals) ((locals)-8U)
#define LJ_CFRAME_MIN_LOCALS 40U
#define LJ_CFRAME_MAX_LOCALS 72U

/* The interpreter's pc (rbx), its base (rdx) and the ip, as a mask of perf's and in its order. */
#define LJ_INTERPRETER_REGISTERS (1U << 1 | 1U << 3 | 1U << 8)
enum {
	LJ_REGISTER_PC,
	LJ_REGISTER_BASE,
	LJ_REGISTER_IP
};

#include "lib/luajit/cframe_checks.h"

/* Above the locals lie four registers or six, and the return address. */
static inline bool lj_cframe_shape_is_sound(uint32_t size, uint32_t locals)
{
	return locals >= LJ_CFRAME_MIN_LOCALS && locals <= LJ_CFRAME_MAX_LOCALS &&
	       size % LJ_CFRAME_ALIGN == 0 && (size - locals == 5 * 8 || size - locals == 7 * 8);
}

#endif
