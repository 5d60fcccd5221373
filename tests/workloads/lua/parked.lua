-- usage: parked.lua fibers | parked.lua jit|interpreted. The last two spin beside their coroutines.
local function spin()
	local turns = 0
	while true do turns = turns + 1 end
end

if arg[1] == "fibers" then
	local fiber = require("fiber")
	local channel = fiber.channel()
	local function consume() channel:get() end
	local function nap() fiber.sleep(1000) end
	for _ = 1, 300 do fiber.create(consume) end
	for _ = 1, 100 do fiber.create(nap) end
	print("ready")
	io.stdout:flush()
	fiber.sleep(1000)
end

local function wait(...) coroutine.yield(...) end
local function serve() pcall(wait, 1, 2) end
local kept = {}
for i = 1, 1030 do
	kept[i] = coroutine.wrap(serve)
	kept[i]()
end
for i = 31, 1030 do kept[i] = nil end
collectgarbage()
if arg[1] == "interpreted" then jit.off() end
print("ready")
io.stdout:flush()
spin()
