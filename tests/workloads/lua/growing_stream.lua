-- Prints a memprof stream, of version 1, in which sites and live blocks never stop growing.
-- usage: growing_stream.lua EVENTS
local ALLOC_IN_LUA, FREE_BY_VM, END_MARK = "\9", "\6", "\128"
local EVENTS_PER_SITE, SITES_PER_FUNCTION = 50, 20
local events = tonumber(arg[1])

local function uleb(number)
	if number < 128 then return string.char(number) end
	return string.char(number % 128 + 128) .. uleb(math.floor(number / 128))
end

local function proto(site) return uleb(2 ^ 30 + 256 * math.floor(site / SITES_PER_FUNCTION)) end
local function block(index) return uleb(2 ^ 40 + 64 * index) .. uleb(56) end

io.write("ljs\1\0\0\0")
for site = 0, events / EVENTS_PER_SITE, SITES_PER_FUNCTION do
	io.write("\0", proto(site), uleb(8), "@app.lua", uleb(site + 1))
end
io.write(END_MARK, "ljm\1\0\0\0")
for index = 1, events do
	local site = math.random(0, math.floor(index / EVENTS_PER_SITE))
	io.write(ALLOC_IN_LUA, proto(site), uleb(site + 1), block(index))
	if index % 2 == 0 then io.write(FREE_BY_VM, block(index / 2)) end
end
io.write(END_MARK)
