#!/usr/bin/env bash
# How the time to map a LuaJIT grows with its heap, and with its number of functions.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"

# measure_heap TABLES FUNCTIONS
measure_heap() {
	start_ready "$(runtime luajit)" -e "
		local ffi = require'ffi'
		ffi.cdef'int pause(void);'
		data, code = {}, {}
		for i = 1, $1 do data[i] = { i, tostring(i) } end
		for i = 1, $2 do code[i] = loadstring('return function() return ' .. i .. ' end')() end
		print('ready', math.floor(collectgarbage('count') / 1024))
		io.stdout:flush()
		ffi.C.pause()"
	measure perfmap-luajit "$PID"
	figure "a heap of $(cut -f 2 "$LOG") MiB with $2 functions" "$CPU s, $MEMORY MiB"
	end_processes 2>/dev/null
}

measure_heap 350000 10000
small=$CPU
measure_heap 3500000 100000
goal "time at ten times the size" "$(calc "$CPU / $small")" '<= 15'
