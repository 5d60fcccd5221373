-- The ways in which a function gets a name. Each is on the line that the test expects.
local module = assert(loadstring([[
local M = {}
local function private_helper() return 1 end
function M.exported() return private_helper() end
function M.outer()
	local function nested() return 2 end
	local assigned = function() return 3 end
	return { field = function() return nested, assigned end }, function() return 4 end
end
M.alias = private_helper
M.class = setmetatable({}, { __index = { method = function() return 5 end } })
M.handlers = { ["GET /"] = function() return 6 end }
for _, digest in ipairs({ "md5", "sha1" }) do M[digest] = function() return digest end end
M.list = { each = function() return 9 end }
M.list.__pairs, M.list.__ipairs, M.list.__call = M.list.each, M.list.each, M.list.each
return M
]], "@lib/odd name.lua"))()
package.loaded.odd = module
_G.from_text = assert(loadstring("\n  return function() -- no name was given\nend"))()
_G.stripped = assert(loadstring(string.dump(function() return 7 end, true), "=bytecode"))
_G.nameless = assert(loadstring(string.dump(function() return 8 end, true)))
_G.hostile = assert(loadstring("return function() end", "=tab\there\nnewline"))()
local kept = assert(loadstring("return { on_stack = function() end }", "=script"))()
collectgarbage()
print("ready")
io.stdout:flush()
require("ffi").cdef("int pause(void);")
require("ffi").C.pause()
return kept
