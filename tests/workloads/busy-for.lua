-- usage: busy-for.lua MILLISECONDS. Burns that much CPU time in lua_work.
local function lua_work()
	local sum = 0
	for i = 1, 1e6 do
		sum = (sum * 31 + i) % 65521
	end
	return sum
end

print("ready")
io.stdout:flush()
while os.clock() * 1000 < tonumber(arg[1]) do
	lua_work()
end
