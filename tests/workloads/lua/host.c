/* The C side of the Lua workloads: a module that works with any LuaJIT that loads it. */
#include "tests/workloads/lua/marker.h"

#include <lauxlib.h>
#include <lualib.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

int luaopen_host(lua_State *lua);
int host_work(int rounds);
int host_visit(int (*callback)(int), int rounds);

/* For the FFI too. */
__attribute__((noinline)) int host_work(int rounds)
{
	volatile int sum = 0;

	for (int i = 0; i < rounds; i++)
		sum = sum + 1;
	return sum;
}

int host_visit(int (*callback)(int), int rounds)
{
	return callback(rounds) + 1;
}

/* marked(f) calls f with a pointer to the marker's number. */
static int host_marked(lua_State *lua)
{
	volatile struct marker marker = { MARKER_MAGIC, 0 };

	lua_pushlightuserdata(lua, (void *)&marker.function);
	lua_call(lua, 1, 0);
	marker.magic = 0;
	return 0;
}

/* call(f, ...) */
static int host_call(lua_State *lua)
{
	lua_call(lua, lua_gettop(lua) - 1, LUA_MULTRET);
	return lua_gettop(lua);
}

/* burn(rounds), with a frame too large for the walker to search through. */
static int host_burn(lua_State *lua)
{
	volatile char large[10000];

	large[0] = (char)host_work((int)luaL_checkinteger(lua, 1));
	return large[0] && 0;
}

/* other_vm(source) runs it in a new VM, inside this call. */
static int host_other_vm(lua_State *lua)
{
	const char *source = luaL_checkstring(lua, 1);
	lua_State *other = luaL_newstate();

	luaL_openlibs(other);
	if (luaL_loadbuffer(other, source, strlen(source), "=other") || lua_pcall(other, 0, 0, 0))
		abort();
	lua_close(other);
	return 0;
}

static void *host_spin(void *source)
{
	lua_State *lua = source ? luaL_newstate() : NULL;

	if (lua) {
		lua_pushcfunction(lua, host_other_vm);
		lua_pushstring(lua, source);
		lua_call(lua, 1, 0);
	}
	while (host_work(1000000))
		;
	return NULL;
}

/* thread([source]) starts one that runs the source in a VM of its own, or else spins in C. */
static int host_thread(lua_State *lua)
{
	const char *source = luaL_optstring(lua, 1, NULL);
	pthread_t thread;

	if (pthread_create(&thread, NULL, host_spin, source ? strdup(source) : NULL) != 0)
		abort();
	return 0;
}

int luaopen_host(lua_State *lua)
{
	static const luaL_Reg functions[] = {
		{ "marked", host_marked },     { "call", host_call },	  { "burn", host_burn },
		{ "other_vm", host_other_vm }, { "thread", host_thread }, { NULL, NULL },
	};

	luaL_register(lua, "host", functions);
	return 1;
}
