-- Call-heavy code as people write it, with no thought for where a trace has its guards. Each function
-- writes its number to the marker when it starts and after each call; marked.paths has the chains.
--
-- An assignment to the marker would make the compiler take a snapshot, and so tell us the answer.
-- ffi.fill() does not, and a variable that never changes needs no guard.
local mark, fill = ..., require("ffi").fill
local M = {}

-- Recursion.

local function build(depth)
	fill(mark, 1, 32)
	if depth == 0 then
		return { value = 1 }
	end
	local left = build(depth - 1)
	fill(mark, 1, 32)
	local right = build(depth - 1)
	fill(mark, 1, 32)
	return { value = depth, left = left, right = right }
end

local function total(node)
	fill(mark, 1, 33)
	if not node then
		return 0
	end
	local left = total(node.left)
	fill(mark, 1, 33)
	local right = total(node.right)
	fill(mark, 1, 33)
	return node.value + left + right
end

local function fibonacci(n)
	fill(mark, 1, 34)
	if n < 2 then
		return n
	end
	local first = fibonacci(n - 1)
	fill(mark, 1, 34)
	local second = fibonacci(n - 2)
	fill(mark, 1, 34)
	return first + second
end

function M.recursion()
	fill(mark, 1, 31)
	local tree = build(11)
	fill(mark, 1, 31)
	local sum = total(tree)
	fill(mark, 1, 31)
	sum = sum + fibonacci(21)
	fill(mark, 1, 31)
	return sum
end

-- Small methods.

local Vector = {}
Vector.__index = Vector

function Vector.new(x, y)
	fill(mark, 1, 44)
	return setmetatable({ x = x, y = y }, Vector)
end

function Vector.__add(a, b)
	fill(mark, 1, 43)
	local sum = Vector.new(a.x + b.x, a.y + b.y)
	fill(mark, 1, 43)
	return sum
end

function Vector:dot(other)
	fill(mark, 1, 47)
	return self.x * other.x + self.y * other.y
end

function Vector:length()
	fill(mark, 1, 46)
	local square = self:dot(self)
	fill(mark, 1, 46)
	return math.sqrt(square)
end

local Body = {}
Body.__index = Body

function Body:move()
	fill(mark, 1, 42)
	self.position = self.position + self.speed
	fill(mark, 1, 42)
end

function Body:energy()
	fill(mark, 1, 45)
	local speed = self.speed:length()
	fill(mark, 1, 45)
	return self.mass * speed * speed / 2
end

local bodies = {}
for i = 1, 200 do
	local position, speed = setmetatable({ x = i, y = 0 }, Vector), setmetatable({ x = 0.5, y = i }, Vector)
	bodies[i] = setmetatable({ position = position, speed = speed, mass = i }, Body)
end

function M.methods()
	local sum = 0
	for _ = 1, 60 do
		for _, body in ipairs(bodies) do
			fill(mark, 1, 41)
			body:move()
			fill(mark, 1, 41)
			sum = sum + body:energy()
			fill(mark, 1, 41)
		end
	end
	return sum
end

-- Tail calls.

local function finish(steps)
	fill(mark, 1, 54)
	return math.log(steps + 1)
end

local function collatz(n, steps)
	fill(mark, 1, 53)
	if n == 1 then
		return finish(steps)
	end
	return collatz(n % 2 == 0 and n / 2 or 3 * n + 1, steps + 1)
end

local function score(n)
	fill(mark, 1, 52)
	return collatz(n, 0)
end

function M.tails()
	local sum = 0
	for i = 1, 1000 do
		fill(mark, 1, 51)
		sum = sum + score(i)
		fill(mark, 1, 51)
	end
	return sum
end

-- Closures.

local function map(list, change)
	fill(mark, 1, 62)
	local result = {}
	for i = 1, #list do
		local item = change(list[i])
		fill(mark, 1, 62)
		result[i] = item
	end
	return result
end

local function reduce(list, combine, sum)
	fill(mark, 1, 64)
	for _, item in ipairs(list) do
		sum = combine(sum, item)
		fill(mark, 1, 64)
	end
	return sum
end

local prices = {}
for i = 1, 100 do
	prices[i] = i * 1.5
end

function M.closures()
	local sum = 0
	for rate = 1, 300 do
		fill(mark, 1, 61)
		local function taxed(price)
			fill(mark, 1, 63)
			return math.floor(price * (100 + rate)) / 100
		end
		local function add(a, b)
			fill(mark, 1, 65)
			return a + b
		end
		local gross = map(prices, taxed)
		fill(mark, 1, 61)
		sum = reduce(gross, add, sum)
		fill(mark, 1, 61)
	end
	return sum
end

-- Strings.

local function is_valid(name)
	fill(mark, 1, 72)
	return #name > 2 and name:byte(1) ~= 95
end

local function capitalise(name)
	fill(mark, 1, 74)
	return name:sub(1, 1):upper() .. name:sub(2)
end

local function label(name, id)
	fill(mark, 1, 73)
	local title = capitalise(name)
	fill(mark, 1, 73)
	return string.format("%s #%05d", title, id)
end

local function cache_key(name, id)
	fill(mark, 1, 75)
	return "user:" .. name .. ":" .. id
end

local names = { "ada", "grace", "edsger", "barbara", "niklaus", "roberto" }

function M.strings()
	local cache = {}
	for id = 1, 5000 do
		fill(mark, 1, 71)
		local name = names[id % #names + 1]
		if is_valid(name) then
			fill(mark, 1, 71)
			local text = label(name, id)
			fill(mark, 1, 71)
			local key = cache_key(name, id % 50)
			fill(mark, 1, 71)
			cache[key] = text
		end
	end
	return cache
end

return M
