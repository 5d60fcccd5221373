/* The C frame of LuaJIT's interpreter, for code that reads a process on this machine. */
#include "lib/luajit/x86_64/cframe.h"
