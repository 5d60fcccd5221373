#include "lib/runtime/recognise.h"

/* Addons link to this, so Node exports it, and so does every runtime that loads Node's addons. */
#define ADDON_ENTRY "node_module_register"
/* v8::Isolate::SetJitCodeEventHandler(), which those other runtimes lack or hide. */
#define V8_CODE_EVENTS \
	"_ZN2v87Isolate22SetJitCodeEventHandlerENS_19JitCodeEventOptionsEPFvPKNS_12JitCodeEventEE"

const struct runtime_signs runtime_signs[] = {
	{ RUNTIME_NODE, "Node", .exports = { ADDON_ENTRY, V8_CODE_EVENTS } },
	{ RUNTIME_DENO, "Deno", .exports = { ADDON_ENTRY }, .string = { "DENO_", "DIR" } },
	{ RUNTIME_BUN, "Bun", .exports = { ADDON_ENTRY }, .string = { "BUN_", "JSC_" } },
	{ RUNTIME_LUAJIT, "LuaJIT", .exports = { "luaJIT_setmode" } },
	/* Linked in and hidden, it still has the pattern by which require() finds bytecode. */
	{ RUNTIME_LUAJIT, "LuaJIT", .string = { "luaJIT_BC_", "%s" } },
	/* The message for a type error, from ldebug.c. LuaJIT has it too, and so comes first. */
	{ RUNTIME_LUA, "Lua", .string = { "attempt to %s a ", "%s value" } },
	{ 0 },
};
