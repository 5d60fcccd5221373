/*
 * usage: lua-host SCRIPT
 * Runs the script in two threads and in a fork, each with a state of its own, and with its
 * role as the argument. The script's nest(ROLE) runs it again in a new state, below the caller.
 */
#include <lua5.4/lauxlib.h>
#include <lua5.4/lualib.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *script;

static void *run(void *role);

static int nest(lua_State *lua)
{
	run((void *)luaL_checkstring(lua, 1));
	return 0;
}

static void *run(void *role)
{
	lua_State *lua = luaL_newstate();

	luaL_openlibs(lua);
	lua_register(lua, "nest", nest);
	if (luaL_loadfile(lua, script) != LUA_OK)
		abort();
	lua_pushstring(lua, role);
	if (strcmp(role, "inner") != 0)
		lua_call(lua, 1, 0);
	else if (lua_pcall(lua, 1, 0, 0) != LUA_OK)
		abort();
	lua_close(lua);
	return NULL;
}

int main(int argc, char **argv)
{
	pthread_t thread;

	script = argv[argc - 1];
	if (fork() == 0)
		run((char[]){ "fork" });
	pthread_create(&thread, NULL, run, (char[]){ "thread" });
	run((char[]){ "outer" });
	return 0;
}
