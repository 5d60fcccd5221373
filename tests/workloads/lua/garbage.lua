-- Allocates bytes at 3:1, in blocks of 100 bytes and of 20 KB, beside a function that only computes.
-- usage: garbage.lua jit|interpreted [ROUNDS]. With ROUNDS it prints its CPU seconds and bytes.
local M = {}
local new_table = require("table.new")

local function small_blocks()
	for _ = 1, M.count do
		M.kept = new_table(4, 0)
	end
end

local function large_block()
	M.kept = new_table(M.slots, 0)
end

local function compute()
	local sum = 0
	for i = 1, 2000 do
		sum = sum + i % 7
	end
	return sum
end

local function bytes_of(allocate)
	collectgarbage("stop")
	local before = collectgarbage("count")
	allocate()
	local bytes = (collectgarbage("count") - before) * 1024
	collectgarbage("restart")
	return bytes
end

function M.round()
	small_blocks()
	large_block()
	M.sum = compute()
end

M.count, M.slots, M.kept = 1, 2500, false
M.bytes = bytes_of(large_block)
M.count = math.floor(3 * M.bytes / bytes_of(small_blocks))

if not arg or ... == "garbage" then return M end
if arg[1] == "interpreted" then jit.off() else jit.on() end
print("ready")
io.stdout:flush()
for _ = 1, tonumber(arg[2]) or math.huge do
	M.round()
end
print(os.clock(), 4 * M.bytes * arg[2])
os.exit()
