/* Defines LUAJIT_REGISTERS for the CPU that we are built for, which is the one that we record on.
 */
#ifndef PERFMAP_RECORD_LUAJIT_CPU_H
#define PERFMAP_RECORD_LUAJIT_CPU_H

#ifdef __aarch64__
#include "perf-scripts/record/runtimes/luajit/arm64/registers.h"
#else
#include "perf-scripts/record/runtimes/luajit/x86_64/registers.h"
#endif

#endif
