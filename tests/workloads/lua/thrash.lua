-- usage: thrash.lua traces|closures. The first needs more traces than the JIT may keep. The second
-- has a loop that cannot be compiled.
local function make_closures()
	local sum = 0
	for i = 1, 1000 do
		sum = sum + (function() return i end)()
	end
	return sum
end

local loops = {}
for i = 1, 200 do
	loops[i] = loadstring(("local s = 0 for i = 1, 300 do s = s + i %% %d end return s"):format(i), "=loop")
end
if arg[1] == "traces" then jit.opt.start("maxtrace=100") end
print("ready")
io.stdout:flush()
while arg[1] == "closures" do make_closures() end
while true do
	for i = 1, #loops do loops[i]() end
end
