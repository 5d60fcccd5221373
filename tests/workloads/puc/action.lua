-- luacheck: globals core
local function hash_client()
	local sum = 0
	for i = 1, 200000 do sum = sum + i % 7 end
	return sum
end

local function check_quota(txn)
	txn:set_var("txn.sum", hash_client())
end

core.register_action("quota", { "http-req" }, function(txn)
	check_quota(txn)
end)
