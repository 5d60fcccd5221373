-- A LuaJIT service that checks and totals orders until it is killed.
local function check_order(order)
	return #string.gsub(order.note, "%s+", " ") > 0
end

local function total(order)
	local sum = 0
	for item = 1, 4000 do
		sum = (sum + item * order.quantity) % 100003
	end
	return sum
end

local function handle_order(number)
	local order = { note = string.rep("leave at  the door ", 40), quantity = number % 9 }
	return check_order(order) and total(order) or 0
end

for number = 1, math.huge do
	handle_order(number)
	if number == 1000 then
		print("ready")
		io.stdout:flush()
	end
end
