-- Spends its time in the collector, which has many live tables to mark.
local live = {}
for i = 1, 200000 do live[i] = {} end
collectgarbage("setpause", 50)

local function litter()
	for i = 1, 1000 do live[i] = {} end
end

print("ready")
io.stdout:flush()
while #live > 0 do litter() end
