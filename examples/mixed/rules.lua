-- The shop's pricing rules. The addon gives us compute_tax(), which is written in C.
local compute_tax = _G.compute_tax
local rules = {}

local function best_discount(amount)
	local best = 0
	for offer = 1, 1500 do
		best = math.max(best, (amount * offer) % 17)
	end
	return best
end

local function price_item(item)
	local amount = 20 + item % 80
	amount = amount - best_discount(amount)
	return amount + compute_tax(amount)
end

function rules.price(items)
	local total = 0
	for item = 1, items do
		total = total + price_item(item)
	end
	return total
end

return rules
