/*
 * The C frame that LuaJIT's interpreter builds each time that C calls into it, and in which all
 * Lua code of that call then runs (vm_arm64.dasc and lj_frame.h). It has had this shape since 2021:
 * the locals, the saved registers, and the frame record. There are only 64-bit references.
 *
 * The BPF walker includes this file, so it uses nothing from libc.
 */
#ifndef PERFMAP_LUAJIT_ARM64_CFRAME_H
#define PERFMAP_LUAJIT_ARM64_CFRAME_H

#include "lib/luajit/objects.h"

#define LJ_CFRAME_PREVIOUS(locals) ((void)(locals), 0U)
#define LJ_CFRAME_PC(gc64) ((void)(gc64), 8U)
#define LJ_CFRAME_THREAD(gc64) ((void)(gc64), 16U)
#define LJ_CFRAME_RESULTS(gc64) ((void)(gc64), 40U)
#define LJ_CFRAME_MIN_LOCALS 48U
#define LJ_CFRAME_MAX_LOCALS 48U
#define LJ_CFRAME_SAVED_PC 168U /* the caller's x21 */
/* The interpreter and its traces keep x29 pointing here. */
#define LJ_CFRAME_RECORD 192U
#define LJ_CFRAME_SIZE 208U

/* The interpreter's base (x19), its pc (x21) and the ip, as a mask of perf's and in its order. */
#define LJ_INTERPRETER_REGISTERS (1ULL << 19 | 1ULL << 21 | 1ULL << 32)
enum {
	LJ_REGISTER_BASE,
	LJ_REGISTER_PC,
	LJ_REGISTER_IP
};

#include "lib/luajit/cframe_checks.h"

#endif
