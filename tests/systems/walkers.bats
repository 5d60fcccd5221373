#!/usr/bin/env bats
# Each BPF walker passes this kernel's verifier and gives whole stacks. Run in a guest.

load helpers

check_luajit() {
	start_ready luajit "$WORKLOADS/lua/ratio.lua" "$1"
	record_slowly
	most_samples 95 . ';_start;.*;Lua:round [^;]*;Lua:(heavy|light) '
}

# bats test_tags=quick
@test "the LuaJIT walker gives the callers of traces" { check_luajit jit; }
@test "the LuaJIT walker gives the callers of interpreted code" { check_luajit interpreted; }
