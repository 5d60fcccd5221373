-- Nearly all the time, and all the bytes, are those of a C function that one line calls.
local function pad(count)
	local size = 0
	for _ = 1, count do
		size = size + #string.rep("<b>" .. size, 10000):upper() -- the hot line
	end
	return size
end

print("ready")
io.stdout:flush()
while os.clock() < tonumber(arg[1] or 0.6) do
	pad(100)
end


-- far from any sample
