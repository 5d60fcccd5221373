-- Runs the workloads of marked.lua in turn, until it is killed.
-- usage: run.lua jit|interpreted WORKLOAD...
if arg[1] == "interpreted" then jit.off() else jit.on() end

local marked = require("marked")

local function round()
	for i = 2, #arg do
		marked.run(arg[i])
	end
end

round()
print("ready")
io.stdout:flush()
while true do
	round()
end
