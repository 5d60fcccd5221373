-- One function spends its time in a C function, and another computes a little by itself.
local ffi = require("ffi")
ffi.cdef("size_t strcspn(const char *, const char *);")

local text = string.rep("a", 2 ^ 20)

local function scan_body()
	local found = ffi.C.strcspn(text, "0123456789ABCDEFGHIJ")
	return found
end

local function add_up()
	local sum = 0
	for i = 1, 10000 do sum = sum + i % 7 end
	return sum
end

print("ready")
io.stdout:flush()
while true do
	scan_body()
	add_up()
end
