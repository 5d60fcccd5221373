#ifndef PERFMAP_RECORD_LUAJIT_ARM64_REGISTERS_H
#define PERFMAP_RECORD_LUAJIT_ARM64_REGISTERS_H

/* Where the interpreter keeps its state (vm_arm64.dasc), and what a frame step needs, for
 * --user-regs. */
#define LUAJIT_REGISTERS "x19,x21,x29,lr,sp,pc"

#endif
