-- For lua-host: each role spins in a function of its own.
local function spin()
	local sum = 0
	for i = 1, 1000000 do sum = sum + i % 7 end
	return sum
end

local roles = {}
function roles.thread() spin() end
function roles.fork() spin() end
function roles.inner() spin() end
function roles.outer()
	spin()
	_G.nest("inner")
end

local role = ...
if role == "outer" then
	print("ready")
	io.stdout:flush()
end
repeat roles[role]() until role == "inner"
