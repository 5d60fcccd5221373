-- Two functions that do the same work, at 3:1.
-- usage: ratio.lua jit|interpreted [SECONDS]
if arg[1] == "interpreted" then jit.off() else jit.on() end

local function heavy(count)
	local sum = 0
	for i = 1, count do
		sum = (sum + i * 3) * 0.5
	end
	return sum
end

local function light(count)
	local sum = 0
	for i = 1, count do
		sum = (sum + i * 3) * 0.5
	end
	return sum
end

local function round()
	return heavy(300000) + light(100000)
end

round()
print("ready")
io.stdout:flush()
local deadline = os.clock() + (tonumber(arg[2]) or math.huge)
while os.clock() < deadline do
	round()
end
os.exit(0)
