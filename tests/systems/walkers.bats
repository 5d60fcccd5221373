#!/usr/bin/env bats
# Each BPF walker passes this kernel's verifier and gives whole stacks. Run in a guest.

load helpers

# check_lua INTERPRETER ARGUMENT...
check_lua() {
	start_ready "$1" "${@:2}"
	record_slowly
	lacks "$(<record.log)" BPF
	most_samples 95 . ';__libc_start_main;.*;Lua:round [^;]*;Lua:(heavy|light) '
}

# bats test_tags=quick
@test "the LuaJIT walker gives the callers of traces" {
	check_lua luajit "$WORKLOADS/lua/ratio.lua" jit
}

@test "the LuaJIT walker gives the callers of interpreted code" {
	check_lua luajit "$WORKLOADS/lua/ratio.lua" interpreted
}

# bats test_tags=quick
@test "the Lua walker gives whole stacks on Lua 5.4" {
	check_lua lua5.4 -e 'jit = { off = os.clock }' "$WORKLOADS/lua/ratio.lua" interpreted
}

# bats test_tags=quick
@test "the V8 walker gives whole stacks, by only reading Node" {
	check_node node --via read
	lacks "$(<record.log)" BPF
}
