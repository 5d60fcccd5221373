-- Leaves freed files whose prototypes still point to where their function was, and then puts other
-- functions at those addresses.
local kept = {}

for i = 1, 300 do
	loadstring("local function stale() end local t = {} " .. ("t.x = 1 "):rep(200 + i), "=dead")
	kept[#kept + 1] = ("x"):rep(40) .. i
end
collectgarbage()
collectgarbage("stop")
for i = 1, 600 do
	kept[#kept + 1] = loadstring("return function() end", "=live" .. i)()
end
print("ready")
io.stdout:flush()
require("ffi").cdef("int pause(void);")
require("ffi").C.pause()
return kept
