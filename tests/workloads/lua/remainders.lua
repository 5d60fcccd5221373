-- The interpreter spends about half of this in its subroutine for `%`.
jit.off()

local function remainders()
	local sum = 0
	for i = 1, 100000 do
		sum = (sum + i) % 1000003
	end
	return sum
end

print("ready")
io.stdout:flush()
while true do
	remainders()
end
