#!/usr/bin/env bats
# Each BPF walker passes this kernel's verifier and gives whole stacks. Run in a guest.

load helpers

@test "the LuaJIT walker gives callers, with the JIT on and off" {
	for mode in jit interpreted; do
		start_ready luajit "$WORKLOADS/lua/ratio.lua" $mode
		record_slowly
		end_processes
		most_samples 95 . ';_start;.*;Lua:round [^;]*;Lua:(heavy|light) '
	done
}
