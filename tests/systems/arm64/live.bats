#!/usr/bin/env bats
# What is ported to arm64, beyond the tests that every guest runs.

load ../helpers
# shellcheck source=../../luajit.bash
source "$TESTS/luajit.bash"

# check_marked jit|interpreted: each stack is judged by what the workload says of itself.
check_marked() {
	start_lua luajit run.lua "$1" sorting calling calling calling crossing
	record_slowly -F 199
	judge perf.data | mostly 95 ' right'
}

@test "LuaJIT's stacks are right with the JIT on" { check_marked jit; }
@test "LuaJIT's stacks are right with the JIT off" { check_marked interpreted; }

@test "Node 24's stacks are whole by reading it" { check_node node24 --via read; }
@test "Node 24's stacks are whole by the agent" { check_node node24 --via ptrace; }

@test "the demo's stack of JS, C, Lua and C is whole" {
	start_ready env -C "$TESTS/../examples/mixed" node shop.js "$BUILD/examples/mixed.node"
	RECORD_SECONDS=8 record_slowly --timeout 120
	most_samples 95 compute_tax ';_start;.*;JS:.*;lua_p?call;.*Lua:.*;compute_tax'
}
