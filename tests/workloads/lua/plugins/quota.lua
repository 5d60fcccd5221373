-- A plugin of an API gateway.
local M = {}

local function cost_of(client)
	local cost = 0
	for i = 1, #client do
		cost = cost + client:byte(i)
	end
	return cost
end

local function check_quota(client)
	local used = cost_of(client)
	for i = 1, 200000 do
		used = (used + i) * 0.5
	end
	return used < 1e9
end

function M.access()
	if not check_quota(ngx.var.remote_addr) then
		ngx.exit(429)
	end
end

return M
