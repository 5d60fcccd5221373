-- Gives each workload of everyday.lua the same time in turn, until it is killed.
-- usage: run_everyday.lua jit|interpreted
if arg[1] == "interpreted" then jit.off() else jit.on() end

require("host").marked(function(pointer)
	local mark = require("ffi").cast("int64_t *", pointer)
	local workloads = assert(loadfile("everyday.lua"))(mark)

	collectgarbage() -- so the file's own function is gone, as a module's is
	for round = 1, math.huge do
		for _, name in ipairs({ "recursion", "methods", "tails", "closures", "strings" }) do
			local began = os.clock()
			repeat
				workloads[name]()
				mark[0] = 0
			until os.clock() - began > 0.01
		end
		if round == 1 then
			print("ready")
			io.stdout:flush()
		end
	end
end)
