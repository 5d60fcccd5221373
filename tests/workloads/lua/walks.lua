-- Prints how long the walker took for each stack of a lua-stacks file, in ns, and its frames.
local ffi = require("ffi")

local HEADER_BYTES, RECORD_STACK = 16, 2
local record_type = ffi.typeof([[struct __attribute__((packed)) {
	uint32_t type, size;
	uint64_t began, ended, ip, sp;
	uint32_t pid, tid;
	uint16_t flags, trace, compiled, count;
} const *]])

local file = assert(io.open(arg[1], "rb")):read("*a")
local offset = HEADER_BYTES
while offset < #file do
	local record = ffi.cast(record_type, ffi.cast("const char *", file) + offset)
	if record.type == RECORD_STACK then
		print(tonumber(record.ended - record.began), record.count)
	end
	offset = offset + 8 + record.size
end
