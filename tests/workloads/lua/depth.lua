-- Runs ROUNDS of work under a chain of DEPTH different functions, and prints the CPU seconds.
-- usage: depth.lua DEPTH ROUNDS
local source = { "local F = {} F[0] = function() local t = {} for i = 1, 20000 do t[i % 512] = i end return 0 end" }
for level = 1, tonumber(arg[1]) do
	source[#source + 1] = ("F[%d] = function() return F[%d]() + 1 end"):format(level, level - 1)
end
local top = assert(loadstring(table.concat(source, "\n") .. " return F[#F]", "=chain"))()

jit.off()
local began = os.clock()
for _ = 1, tonumber(arg[2]) do
	top()
end
print(os.clock() - began)
