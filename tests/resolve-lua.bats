#!/usr/bin/env bats
# perfmap-resolve on stock perf's recordings of LuaJIT, with a plain map or with nothing.

load helpers
load luajit

# record_plainly PERF-OPTION... records $PID to perf.data.
record_plainly() {
	perf record -q --no-bpf-event -e cpu-clock:u -F 1999 "$@" -p "$PID" -- \
		bash -c "run_for 15 $PID"
}

resolve_by_map() { perfmap-luajit "$PID" | perfmap-resolve --map - 2>summary; }

@test "frames that the kernel took from LuaJIT's data are cut off" {
	for mode in jit interpreted; do
		start_lua luajit recursive.lua "$mode"
		record_plainly -g --user-regs=bx,r14
		resolve_by_map
		stacks perf.data | mostly 70 '^Lua:fibonacci recursive.lua:5$'
		lacks "$(<summary)" "addresses that are no code"
		end_processes
	done
}

@test "a stripped interpreter's samples without registers ask for them" {
	start_lua luajit ratio.lua interpreted
	record_plainly
	resolve_by_map
	contains "$(<summary)" "perf record --user-regs=bx,r14"
}

@test "stacks that end in a trace say what gets past it" {
	start_lua luajit ratio.lua jit
	record_plainly --call-graph dwarf
	resolve_by_map
	contains "$(<summary)" "for whole stacks: perfmap-record"
}

@test "a map names the interpreter under its subroutines, on a stack that reaches the root" {
	for build in luajit tarantool; do
		start_lua "$build" remainders.lua
		record_plainly --call-graph dwarf
		resolve_by_map
		stacks perf.data | mostly 90 ';lua_pcall;Lua:remainders remainders.lua:4(;lj_vm_mod)?$'
		end_processes
	done
}

@test "Lua that nothing names is reported, with a command that names it" {
	start_lua luajit ratio.lua interpreted
	record_plainly --user-regs=bx,r14
	run -0 perfmap-resolve
	contains "$output" "perfmap-luajit $PID | perfmap-resolve --map -"
	resolve_by_map
	stacks perf.data | mostly 90 '^Lua:(heavy|light) '
	lacks "$(<summary)" "no journal or map"
}
