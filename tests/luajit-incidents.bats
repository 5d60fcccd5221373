#!/usr/bin/env bats
# The questions beyond CPU time: the JIT's health, allocations, and what coroutines wait for.
# shellcheck disable=SC2030,SC2031 # each test sets PID for itself

load helpers
load luajit

setup() {
	enter_sandbox
	[ -e /sys/kernel/btf/vmlinux ] || skip "the kernel has no BTF"
}

# check_allocations records $PID, which runs garbage.lua.
check_allocations() {
	perfmap-record -q --alloc -p "$PID" -- bash -c "run_for 200 $PID"
	end_processes
	perfmap-fold --weight alloc >folded
	ratio=$(calc "$(weight_of small_blocks <folded) / $(weight_of large_block <folded)")
	holds "$ratio > 2.3 && $ratio < 3.9"
	[ "$(weight_of compute <folded)" = 0 ]
}

# count_of PATTERN prints how many coroutines of $PID have a folded stack that matches.
count_of() {
	perfmap-luajit --stacks --folded "$PID" |
		PATTERN=$1 awk '$0 ~ ENVIRON["PATTERN"] { sum += $NF } END { print sum + 0 }'
}
has_count() { [ "$(count_of "$2")" = "$1" ]; }

@test "a JIT that thrashes is told, with its limit, and the compiler has a frame" {
	start_lua luajit thrash.lua traces
	record_lua 50
	run -0 perfmap-summary
	contains "$output" "the JIT is thrashing"
	contains "$output" "maxtrace=100"
	stacks perf.data | mostly 30 ';Lua:[^;]*;\[JIT compiler\]'
}

@test "a blacklisted loop is told, with the reason, and the collector has a frame" {
	start_lua luajit thrash.lua closures
	run_for 30 "$PID"
	record_lua 40
	run -0 perfmap-summary
	contains "$output" "Lua:make_closures thrash.lua:3 ran 100% interpreted; its loop at line 5 is blacklisted (NYI: a bytecode"
	lacks "$output" thrashing
	stacks perf.data | mostly 5 'Lua:make_closures [^;]*;\[GC\]'
}

@test "--alloc gives bytes, whatever the size of the blocks, and none to a function that computes" {
	start_lua luajit garbage.lua jit
	check_allocations
	contains "$(perf evlist)" lua-alloc
	start_lua tarantool garbage.lua interpreted
	check_allocations
}

@test "--alloc works in an nginx worker" {
	start_nginx 1 jit 0
	load_nginx /garbage
	PID=$(workers)
	check_allocations
}

@test "--stacks counts nginx's requests by where they wait" {
	start_nginx 1 jit 0
	start nsenter -n -t "$MASTER" wrk -t 1 -c 200 -d 10m --timeout 10m http://127.0.0.1:8080/sleep
	start nsenter -n -t "$MASTER" wrk -t 1 -c 100 -d 10m --timeout 10m http://127.0.0.1:8080/read
	PID=$(workers)
	wait_until has_count 300 '^Lua:content_by_lua[^;]*;Lua:ngx.sleep '
	has_count 100 '^Lua:content_by_lua[^;]*;Lua:receive '
}

@test "--stacks counts Tarantool's fibers" {
	start_lua tarantool parked.lua fibers
	has_count 300 'Lua:consume parked.lua:10;Lua:get '
	has_count 100 'Lua:nap parked.lua:11;Lua:fiber.sleep '
}

@test "--stacks shows where a stuck process spins, and no coroutine that was collected" {
	for mode in jit interpreted; do
		start_lua luajit parked.lua "$mode"
		wait_until has_count 1 'parked.lua:31;Lua:spin parked.lua:4;\[running\] '
		run -0 perfmap-luajit --stacks "$PID"
		contains "$output" $'30 coroutines\n    Lua:coroutine.yield\n    Lua:wait parked.lua:19\n    Lua:pcall\n    Lua:serve parked.lua:20'
		[ "${lines[0]}" = "30 coroutines" ]
		end_processes
	done
}

@test "a method of ffi.metatype has its name" {
	start_lua luajit metatype.lua
	contains "$(perfmap-luajit "$PID")" "Lua:~area ./shape.lua:3"
}

@test "chunks that start alike stay apart, and no more of them is stored than their names show" {
	start_lua luajit chunks.lua
	record_lua 20
	[ "$(stacks perf.data | grep -o 'Lua:\[string[^]]*\]' | sort -u | wc -l)" = 2 ]
	run -1 grep -r hunter2 perf.data.perfmap
}

@test "Lua is named after the main thread has exited" {
	# shellcheck disable=SC2046
	cc -o gone "$WORKLOADS/lua/main_thread_gone.c" -pthread $(pkg-config --cflags --libs luajit)
	start ./gone
	wait_until grep -q '^State:.Z' "/proc/$PID/status"
	run_for 5 "$PID"
	contains "$(perfmap-luajit "$PID")" "Lua:~spin"
	perfmap-record -F 1999 -p "$PID" -- bash -c "run_for 20 $PID"
	stacks perf.data | mostly 90 'Lua:spin'
}
