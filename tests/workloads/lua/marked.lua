-- Workloads with known call chains. Each function writes its number to the marker when it starts and
-- after each call; marked.paths lists the chain that each number stands for.
local ffi = require("ffi")
local host = require("host")

local mark
local M = {}

-- A chain through pcall and a comparator.

local function weigh(value)
	mark[0] = 5
	local sum = 0
	for i = 1, 60 do
		sum = sum + (value * i) % 7
	end
	return sum
end

local function compare(a, b)
	mark[0] = 4
	local first = weigh(a)
	mark[0] = 4
	return first + a * 1000 < 180 + b * 1000 and a < b
end

local function order(count)
	mark[0] = 3
	local values = {}
	for i = 1, count do
		values[i] = i * 7919 % 1009
	end
	table.sort(values, compare)
	mark[0] = 3
end

local function guard()
	mark[0] = 2
	local ok, problem = pcall(order, 200)
	mark[0] = 2
	assert(ok, problem)
end

function M.sorting(pointer)
	mark = ffi.cast("volatile int64_t *", pointer)
	for _ = 1, 5 do
		mark[0] = 1
		guard()
	end
end

-- Little but calls, returns and built-ins.

local function leaf(value)
	mark[0] = 14
	if bit.band(value, 3) == 0 then
		return math.floor(value ^ 0.7)
	end
	return value + 1
end

local function twig(value)
	mark[0] = 13
	local result = leaf(value)
	mark[0] = 13
	if result < 2 then
		return 0
	end
	return result + math.abs(value)
end

local function branch(value, ...)
	mark[0] = 12
	local result = twig(value)
	mark[0] = 12
	return result + select("#", ...)
end

function M.calling(pointer)
	mark = ffi.cast("volatile int64_t *", pointer)
	local sum = 0
	for i = 1, 30000 do
		mark[0] = 11
		sum = sum + branch(i, "a", "b")
	end
	mark[0] = 0
	return sum
end

-- Every other way into a function.

ffi.cdef([[
	int host_work(int rounds);
	int host_visit(int (*callback)(int), int rounds);
]])
local native = ffi.load(assert(package.searchpath("host", package.cpath)))

local function spin(number)
	local sum = 0
	for i = 1, 20000 do
		mark[0] = number
		sum = (sum + i) * 0.5
	end
	return sum
end

local lazy = setmetatable({}, {
	__index = function()
		mark[0] = 22
		local sum = spin(23)
		mark[0] = 22
		return sum
	end,
})

function M.produce()
	while true do
		mark[0] = 24
		spin(25)
		mark[0] = 24
		coroutine.yield()
	end
end

function M.visited()
	mark[0] = 26
	spin(27)
	mark[0] = 26
	return 0
end

local function called()
	mark[0] = 28
	spin(29)
	mark[0] = 28
end

local function foreign()
	for _ = 1, 100 do
		mark[0] = 30
		native.host_work(500)
	end
end

local producer = coroutine.create(M.produce)
local visitor = ffi.cast("int (*)(int)", M.visited)

function M.crossing(pointer)
	mark = ffi.cast("volatile int64_t *", pointer)
	for _ = 1, 10 do
		mark[0] = 21
		assert(lazy.value)
		mark[0] = 21
		coroutine.resume(producer)
		mark[0] = 21
		native.host_visit(visitor, 1)
		mark[0] = 21
		xpcall(host.call, error, called)
		mark[0] = 21
		foreign()
	end
end

-- A trace cannot call C code that calls back.
jit.off(M.crossing)

function M.run(name)
	host.marked(M[name])
end

return M
