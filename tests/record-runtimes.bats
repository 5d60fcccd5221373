#!/usr/bin/env bats
# shellcheck disable=SC2016 # inner programs expand
# Which way each runtime gets its names, and what happens when that way fails.

load helpers
load record

@test "record: a running Node is only read, and gains no thread, descriptor or log" {
	start_node
	footprint() { ls "/proc/$TARGET"/{task,fd}; grep -c memfd "/proc/$TARGET/maps" || true; }
	before=$(footprint)
	run -0 perfmap-record -F 999 -p "$TARGET" -- sleep 0.3
	lacks "$output" warning
	[ "$(footprint)" = "$before" ]
	[ ! -e "/tmp/perf-$TARGET.map" ]
	names 'node::Start.*JS:earlyWork' 80
}

@test "record: without the rights to read it says so and uses the agent, but not with --via read" {
	open_to_user
	start_node "${AS_USER[@]}"
	run -3 "${AS_USER[@]}" perfmap-record --via read -F 999 -p "$TARGET" -- sleep 0.2
	contains "$output" 'without JS names'
	lacks "$output" perfmap-inject
	holds "$(stacks perf.data -f | share 'node::Start') > 70"
	[ ! -e "/tmp/perf-$TARGET.map" ]
	run -0 "${AS_USER[@]}" perfmap-record -F 999 -p "$TARGET" -- sleep 0.3
	contains "$output" 'falling back to the agent'
	holds "$(stacks perf.data -f | share 'node::Start.*JS:earlyWork') > 70"
}

@test "record: a Node that its reader gives up on gets the agent, and the larger stack dump" {
	mkdir tools
	cp "$BUILD"/bin/perfmap-record tools
	printf '#!/bin/sh\necho ready; while read -r pid; do echo "$pid failed"; done\n' >tools/perfmap-v8
	chmod +x tools/perfmap-v8
	start_node
	run -0 tools/perfmap-record -F 999 -p "$TARGET" -- sleep 0.3
	contains "$output" 'falling back to the agent'
	perf evlist -v -i perf.data.raw | grep -q 'sample_stack_user: 32768'
	names 'node::Start.*JS:earlyWork' 70
}

@test "record: an attach that cannot finish delays no sample, and leaves native frames and advice" {
	start_ready node -e 'console.log("ready"); require("crypto").pbkdf2Sync("a", "b", 2e9, 64, "sha512")'
	began=$SECONDS
	run -3 perfmap-record --via ptrace -p "$PID" -- sleep 0.5
	[ $((SECONDS - began)) -lt 18 ]
	contains "$output" '--via read'
	lacks "$output" 'run: perfmap-inject'
	names 'PBKDF2|[sS][hH][aA]512|HMAC' 50
}

@test "record: logs that reach their limit are told of at once, with the remedy" {
	start_ready node -e 'let n = 0; setInterval(() => {}, 1e3);
		process.on("SIGUSR2", () => { for (;;) new Function(`return ${n++}`)(); }); console.log("ready")'
	node=$PID
	start perfmap-record --via ptrace --max-log-size 4M -p "$node"
	RECORD=$PID
	wait_until grep -q recording "$LOG"
	kill -USR2 "$node"
	wait_until grep -q -- 'allow more with --max-log-size' "$LOG"
	kill -TERM "$RECORD"
	wait "$RECORD"
}

@test "record: a later recording of one process copies none of the earlier ones' journal" {
	start_node
	for _ in 1 2; do
		perfmap-record -q --via ptrace -F 999 -p "$TARGET" -- sleep 0.2
	done
	[ "$(cat perf.data.perfmap/journals/* | cut -f 2 | grep -cx start)" = 1 ]
	end_processes
	perfmap-resolve -q -i perf.data.raw -o again
	names JS:earlyWork 70 again
}

@test "record: a runtime that only looks like Node is sampled at once, and its perf map is used" {
	cc -O1 -rdynamic -o lookalike "$WORKLOADS/record-lookalike.c"
	start_ready ./lookalike
	run -0 perfmap-record -F 999 -p "$PID" -- sleep 0.2
	contains "$output" 'Bun is sampled as a native program'
	names '^spinning$|;spinning$' 80
	run -1 perfmap-inject "$PID"
	contains "$output" 'not a Node.js'
}

@test "record: a toy runtime is one folder and a line in each table, and its frames reach perf report" {
	cc -O1 -DSIGN='"wind-up toy"' -o toy "$WORKLOADS/record-lookalike.c"
	mkdir tools
	cp "$BUILD"/tests/{record-toy/perfmap-record,resolve-toy/perfmap-resolve} "$WORKLOADS/record-toy/perfmap-toy" tools
	start_ready ./toy
	run -0 tools/perfmap-record -F 999 -p "$PID" -- sleep 0.2
	contains "$output" "(toy, Toy)"
	perf report --no-inline --stdio --no-children -g none --sort sym | grep -m 1 '^ ' | grep Toy:spring
}

@test "record --off-cpu: for a LuaJIT that is asleep already, the advice shows where" {
	start_ready luajit -e 'local ffi = require "ffi" ffi.cdef "int sleep(int);"
		local function legacy_auth() print "ready" io.stdout:flush() ffi.C.sleep(100) end
		legacy_auth()'
	wait_until grep -q '^State:.S' "/proc/$PID/status"
	run -0 perfmap-record --off-cpu -p "$PID" -- sleep 0.1
	contains "$output" "perfmap-luajit --stacks $PID"
	lacks "$output" --off-cpu
	perfmap-luajit --stacks "$PID" | grep -q Lua:legacy_auth
}

@test "record: --frames reaches the resolver" {
	start_node
	perfmap-record -q --frames script -F 999 -p "$TARGET" -- sleep 0.2
	names JS:earlyWork 80
	lacks "$(stacks perf.data)" node::Start
}
