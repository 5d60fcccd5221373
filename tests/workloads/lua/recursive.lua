-- Calls and returns, which leave pointers to the VM's objects in rbp.
-- usage: recursive.lua jit|interpreted
if arg[1] == "interpreted" then jit.off() else jit.on() end

local function fibonacci(n)
	if n < 2 then return n end
	return fibonacci(n - 1) + fibonacci(n - 2)
end

fibonacci(22)
print("ready")
io.stdout:flush()
while true do
	fibonacci(22)
end
