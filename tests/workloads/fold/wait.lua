-- usage: wait.lua block|write ROUNDS. Two functions block at 3:1, or write bytes at 100:1.
local ffi = require("ffi")
ffi.cdef([[
	int poll(void *fds, unsigned long count, int milliseconds);
	int clock_gettime(int clock, long time[2]);
]])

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

local function now()
	local time = ffi.new("long[2]")
	ffi.C.clock_gettime(1, time)
	return tonumber(time[0]) + tonumber(time[1]) / 1e9
end

-- The profiler opens the FIFO "go" once it is attached, and reads the result from "done".
print("ready")
io.stdout:flush()
assert(io.open("go")):read()

local blocks, long, short = arg[1] == "block", 0, 0
for _ = 1, tonumber(arg[2]) do
	local start = now()
	if blocks then wait_for_database() else write_report() end
	local middle = now()
	if blocks then wait_for_cache() else write_log() end
	long, short = long + middle - start, short + now() - middle
end
local done = assert(io.open("done", "w"))
done:write("ratio ", long / short, "\n")
done:close()
ffi.C.poll(nil, 0, -1)
