-- Processes of unusual shapes, each of which runs until it is killed.
-- usage: shapes.lua SHAPE
local ffi = require("ffi")
local host = require("host")

ffi.cdef([[
	int usleep(unsigned int microseconds);
	int open(const char *path, int flags, ...);
	long write(int fd, const char *bytes, size_t count);
	int fork(void);
	void *mmap(void *at, size_t size, int protection, int flags, int fd, long offset);
]])

local function ready()
	print("ready")
	io.stdout:flush()
end

local function spin(count)
	local sum = 0
	for i = 1, count do
		sum = (sum + i) * 0.5 -- the hot line
	end
	return sum
end

local function descend(depth)
	local sum = depth == 0 and spin(1e6) or descend(depth - 1)
	return sum + 1
end

local other_vm = [[
	local function elsewhere() local sum = 0 for i = 1, 1e6 do sum = sum + i end return sum end
	for _ = 1, %s do elsewhere() end
]]

local shapes = {}

function shapes.lines()
	jit.off()
	ready()
	while true do spin(1e6) end
end

-- A trace that is left after every few instructions, and never gets a side trace.
function shapes.exits()
	jit.opt.start("maxside=0", "hotexit=1000")
	ready()
	local odd = 0
	while true do
		for i = 1, 1e6 do
			if i % 2 == 1 then odd = odd + 1 end
		end
		if odd < 0 then return end
	end
end

function shapes.deep()
	ready()
	while true do
		descend(200)
		descend(400)
	end
end

function shapes.c_thread()
	host.thread()
	ready()
	while true do spin(1e6) end
end

function shapes.vm_thread()
	host.thread(other_vm:format("math.huge"))
	ready()
	while true do spin(1e6) end
end

function shapes.nested_vms()
	ready()
	while true do host.other_vm(other_vm:format(30)) end
end

function shapes.large_c_frame()
	ready()
	while true do host.burn(1e6) end
end

function shapes.fibers()
	local fiber = require("fiber")
	local function serve()
		while true do
			spin(20000)
			fiber.yield()
		end
	end
	for _ = 1, 8 do fiber.new(serve) end
	ready()
	fiber.sleep(math.huge)
end

function shapes.sleeper()
	local function wait_long() ffi.C.usleep(15000) end
	local function wait_short() ffi.C.usleep(5000) end
	jit.opt.start("hotloop=2")
	ready()
	while true do
		wait_long()
		wait_short()
		if not ffi.errno() then return end
	end
end

function shapes.writer()
	local null, bytes = ffi.C.open("/dev/null", 1), ("x"):rep(10000)
	local function write_large() ffi.C.write(null, bytes, 10000) end
	local function write_small() ffi.C.write(null, bytes, 100) end
	jit.off()
	ready()
	while true do
		write_large()
		write_small()
		spin(2e5)
	end
end

-- An idle fork that shares 30 MB with its parent, and maps a gigabyte that nobody has touched.
function shapes.untouched()
	local read_write, shared, private = 3, 0x21, 0x22
	local heap = ("x"):rep(30e6)
	ffi.C.mmap(nil, 2 ^ 29, read_write, shared, -1, 0)
	ffi.C.mmap(nil, 2 ^ 29, read_write, private, -1, 0)
	if ffi.C.fork() == 0 then ready() end
	while #heap > 0 do ffi.C.usleep(1e9) end
end

shapes[arg[1]]()
