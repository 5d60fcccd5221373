-- Parks 30 coroutines in one place and 10 in another, and then waits for input that never comes.
local function wait_for_lock() coroutine.yield() end
local function wait_for_reply() coroutine.yield() end

local parked = {}
for i = 1, 40 do
	parked[i] = coroutine.create(i <= 30 and wait_for_lock or wait_for_reply)
	coroutine.resume(parked[i])
end

local function nap()
	io.popen("sleep 0.02"):close()
end

print("ready")
io.stdout:flush()
while #parked > 0 do nap() end
