-- usage: wait.lua block|write ROUNDS. Two functions block at 3:1, or write bytes at 100:1.
local ffi = require("ffi")
ffi.cdef("int poll(void *fds, unsigned long count, int milliseconds);")

local sink = assert(io.open("/dev/null", "w"))
local report, entry = string.rep("x", 10000), string.rep("x", 100)

local function wait_for_database()
	ffi.C.poll(nil, 0, 150)
end

local function wait_for_cache()
	ffi.C.poll(nil, 0, 50)
end

local function write_report()
	sink:write(report)
	sink:flush()
end

local function write_log()
	sink:write(entry)
	sink:flush()
end

-- The program's own pause, in which a profiler that has just launched it can find the VM.
ffi.C.poll(nil, 0, 300)
for _ = 1, tonumber(arg[2]) do
	if arg[1] == "block" then
		wait_for_database()
		wait_for_cache()
	else
		write_report()
		write_log()
	end
end
