-- Runs a library in which most statements first write the line of their function to the marker.
-- usage: instrumented.lua argparse|dis_x86|dis_arm
local ffi = require("ffi")
local host = require("host")
local parse = require("luacheck.parser").parse
local decode = require("luacheck.decoder").decode

local function find_statements(node, line, marks)
	line = node.tag == "Function" and node.line or line
	for _, child in ipairs(node) do
		if type(child) == "table" then
			local is_statement = child.tag == "Local" or child.tag == "Set" or child.tag == "If" or
				child.tag == "Return" or child.tag == "Fornum" or child.tag == "Forin"
			if is_statement and line then marks[child.offset] = line end
			find_statements(child, line, marks)
		end
	end
end

local function load_marked(module)
	local source = assert(io.open(package.searchpath(module, package.path))):read("*a")
	local marks, pieces = {}, {}
	source = source:gsub("[\128-\255]", "?")
	find_statements(parse(decode(source)), nil, marks)
	for offset = 1, #source do
		pieces[offset] = (marks[offset] and (" MARK[0] = %d; "):format(marks[offset]) or "") ..
			source:sub(offset, offset)
	end
	return assert(loadstring(table.concat(pieces), "=marked"))()
end

local function disassembler(module)
	local library = load_marked(module)
	local code = assert(io.open("/proc/self/exe")):read(200000):sub(100001)
	return function() library.disass(code, 0, function() end) end
end

local programs = {}
function programs.dis_x86() return disassembler("jit.dis_x86") end
function programs.dis_arm() return disassembler("jit.dis_arm") end
function programs.argparse()
	local argparse = load_marked("argparse")
	return function()
		local parser = argparse("tool")
		parser:argument("input"):args("+")
		parser:option("-o --output"):count("*")
		parser:flag("-v --verbose"):count("0-3")
		parser:parse({ "a", "b", "-vv", "--output=c", "-o", "d" })
		parser:get_help()
	end
end

host.marked(function(pointer)
	_G.MARK = ffi.cast("volatile int64_t *", pointer)
	local round = programs[arg[1]]()
	print("ready")
	io.stdout:flush()
	while true do round() end
end)
