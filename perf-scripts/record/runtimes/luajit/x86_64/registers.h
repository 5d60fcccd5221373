#ifndef PERFMAP_RECORD_LUAJIT_X86_64_REGISTERS_H
#define PERFMAP_RECORD_LUAJIT_X86_64_REGISTERS_H

/* Where the interpreter keeps its state (vm_x64.dasc), and what a frame step needs, for
 * --user-regs. */
#define LUAJIT_REGISTERS "bx,dx,bp,sp,ip,r14"

#endif
