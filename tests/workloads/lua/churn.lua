-- Loads, runs and drops one function after another, so that their addresses and trace numbers are
-- reused. The marker holds the number in the running function's name.
-- usage: churn.lua jit|interpreted SECONDS-EACH
if arg[1] == "interpreted" then jit.off() else jit.on() end

local ffi = require("ffi")
local host = require("host")

local source = [[
local function turn%d(count)
	local sum = 0
	for i = 1, count do
		sum = (sum + i) * 0.5
	end
	return sum
end
return function() return turn%d(100000) + 1 end
]]

local function run_one(mark, number)
	local run = assert(loadstring(source:format(number, number), "=turn" .. number))()
	local deadline = os.clock() + tonumber(arg[2])
	mark[0] = number
	while os.clock() < deadline do
		run()
	end
	mark[0] = 0
end

host.marked(function(pointer)
	local mark = ffi.cast("volatile int64_t *", pointer)
	print("ready")
	io.stdout:flush()
	for turn = 0, math.huge do
		run_one(mark, 10 + turn % 90)
		jit.flush()
		collectgarbage()
	end
end)
