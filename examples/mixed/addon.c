/*
 * A Node.js addon that prices orders by rules written in Lua, which call back into C. One stack
 * then holds JS, C, Lua and C.
 */
#include <lauxlib.h>
#include <lualib.h>
#include <stdint.h>

/* The little of Node-API that is used here. It is a stable ABI, so Node's headers are not needed.
 */
typedef struct napi_env__ *napi_env;
typedef struct napi_value__ *napi_value;
typedef struct napi_callback_info__ *napi_callback_info;
typedef napi_value (*napi_callback)(napi_env env, napi_callback_info info);

int napi_get_cb_info(napi_env env, napi_callback_info info, size_t *count, napi_value *arguments,
		     napi_value *self, void **data);
int napi_get_value_double(napi_env env, napi_value value, double *result);
int napi_get_value_string_utf8(napi_env env, napi_value value, char *buffer, size_t size,
			       size_t *length);
int napi_create_double(napi_env env, double value, napi_value *result);
int napi_create_function(napi_env env, const char *name, size_t length, napi_callback callback,
			 void *data, napi_value *result);
int napi_set_named_property(napi_env env, napi_value object, const char *name, napi_value value);
int napi_throw_error(napi_env env, const char *code, const char *message);
napi_value napi_register_module_v1(napi_env env, napi_value exports);

#define NAPI_OK 0
#define NAPI_AUTO_LENGTH SIZE_MAX
#define TAX_BRACKETS 4000

/* Called from Lua. */
static int compute_tax(lua_State *lua)
{
	const double amount = luaL_checknumber(lua, 1);
	double tax = 0;

	for (int bracket = 1; bracket <= TAX_BRACKETS; bracket++)
		tax += amount / (bracket + TAX_BRACKETS * 5);
	lua_pushnumber(lua, tax);
	return 1;
}

static napi_value throw_lua_error(napi_env env, lua_State *lua)
{
	napi_throw_error(env, NULL, lua_tostring(lua, -1));
	lua_pop(lua, 1);
	return NULL;
}

static lua_State *take_argument(napi_env env, napi_callback_info info, napi_value *argument)
{
	size_t count = 1;
	void *lua = NULL;

	napi_get_cb_info(env, info, &count, argument, NULL, &lua);
	return lua;
}

/* loadRules(path) runs a file that returns a table of rules. */
static napi_value load_rules(napi_env env, napi_callback_info info)
{
	napi_value argument;
	lua_State *lua = take_argument(env, info, &argument);
	char path[4096];

	if (napi_get_value_string_utf8(env, argument, path, sizeof(path), NULL) != NAPI_OK) {
		napi_throw_error(env, NULL, "loadRules() takes a path");
		return NULL;
	}
	if (luaL_loadfile(lua, path) != 0 || lua_pcall(lua, 0, 1, 0) != 0)
		return throw_lua_error(env, lua);
	lua_setglobal(lua, "rules");
	return NULL;
}

/* priceOrder(items) gives what rules.price(items) does. */
static napi_value price_order(napi_env env, napi_callback_info info)
{
	napi_value argument, price = NULL;
	lua_State *lua = take_argument(env, info, &argument);
	double items = 0;

	napi_get_value_double(env, argument, &items);
	lua_settop(lua, 0);
	lua_getglobal(lua, "rules");
	if (!lua_istable(lua, -1)) {
		napi_throw_error(env, NULL, "call loadRules() first");
		return NULL;
	}
	lua_getfield(lua, -1, "price");
	lua_pushnumber(lua, items);
	if (lua_pcall(lua, 1, 1, 0) != 0)
		return throw_lua_error(env, lua);
	napi_create_double(env, lua_tonumber(lua, -1), &price);
	return price;
}

static void export_function(napi_env env, napi_value exports, const char *name,
			    napi_callback callback, lua_State *lua)
{
	napi_value function;

	if (napi_create_function(env, name, NAPI_AUTO_LENGTH, callback, lua, &function) == NAPI_OK)
		napi_set_named_property(env, exports, name, function);
}

napi_value napi_register_module_v1(napi_env env, napi_value exports)
{
	lua_State *lua = luaL_newstate();

	if (!lua) {
		napi_throw_error(env, NULL, "cannot start LuaJIT");
		return NULL;
	}
	luaL_openlibs(lua);
	lua_register(lua, "compute_tax", compute_tax);
	export_function(env, exports, "loadRules", load_rules, lua);
	export_function(env, exports, "priceOrder", price_order, lua);
	return exports;
}
