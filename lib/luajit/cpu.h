/* The C frame of LuaJIT's interpreter, for code that reads a process on this machine. */
#if defined(__aarch64__) || defined(__TARGET_ARCH_aarch64)
#include "lib/luajit/arm64/cframe.h"
#else
#include "lib/luajit/x86_64/cframe.h"
#endif
