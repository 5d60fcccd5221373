-- A known chain through pcall, a coroutine that has yielded, a comparator, a tail call and a
-- metamethod. At its end, heavy() works three times as long as light().
local function heavy()
	local sum = 0
	for i = 1, 300000 do sum = sum + i % 7 end
	return sum
end

local function light()
	local sum = 0
	for i = 1, 100000 do sum = sum + i % 7 end
	return sum
end

local prices = setmetatable({}, { __index = function()
	return heavy() + light()
end })

local function look_up(item)
	return prices[item]
end

local function tail_call(item)
	return look_up(item)
end

local function by_price(a, b)
	return tail_call(a) + a < b
end

local Cart = {}

function Cart.sort()
	table.sort({ 2, 1 }, by_price)
end

local function worker()
	while true do
		assert(pcall(Cart.sort))
		coroutine.yield()
	end
end

local function serve(job)
	assert(coroutine.resume(job))
end

local job, rounds = coroutine.create(worker), tonumber((...)) or math.huge
print("ready")
io.stdout:flush()
while rounds > 0 do
	serve(job)
	rounds = rounds - 1
end
