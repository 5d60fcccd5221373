#!/usr/bin/env bats
# Runs the manual's commands as they are printed. A block of a page is run if the line above it is
# "<!-- tested: SCENE -->"; scene_SCENE provides what it expects, and says what it must show.
# It may also set for how long to record (MOMENT), and a command under which to run (RUNNER).

load helpers

ROOT=$TESTS/..

scene_node() {
	start_ready node "$WORKLOADS/on-demand.js"
	SHOWS='\(JS\|Function\|LazyCompile\):.\?earlyWork'
}

scene_mixed() {
	start_ready node "$ROOT/examples/mixed/shop.js" "$BUILD/examples/mixed.node"
	SHOWS='JS:serveOrders.*Lua:price_item'
}

scene_both() {
	start_ready luajit "$ROOT/examples/orders.lua"
	export LUA=$PID
	scene_node
	export NODE=$PID
	SHOWS='Lua:.*orders.lua'
}

scene_waiting() {
	start_ready node -e 'console.log("ready"); (function napper() {
		for (;;) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 10) })()'
	SHOWS='JS:napper'
}

scene_writing() {
	need_tracepoint syscalls:sys_enter_write
	start_ready node -e 'console.log("ready"); const fd = fs.openSync("/dev/null", "w");
		setInterval(function logger() { fs.writeSync(fd, "a line") }, 5)'
	SHOWS='JS:logger'
	RUNNER=with_tracefs
}

scene_stalls() {
	start_ready node "$WORKLOADS/answers/stalls.js" timer 400
	SHOWS=' ms at .*JS:rebuildIndex'
	MOMENT=1.5
}

# shellcheck disable=SC2016
scene_garbage() {
	start_ready node -e 'console.log("ready"); const kept = [];
		(function makeRows() { for (let i = 0; ; i++) kept[i % 4e5] = { label: `row ${i}` } })()'
	SHOWS='JS:makeRows.*;\[GC\] '
	MOMENT=1.5
}

scene_regexp() {
	start_ready node "$WORKLOADS/inject/runaway-regexp.js"
	SHOWS='%  RegExp.*@example'
}

scene_container() {
	start_ready unshare -pmf --mount-proc sh -c \
		"exec 4<$WORKLOADS/on-demand.js; mount -t tmpfs -o ro none /tmp; cd /; exec node - <&4"
	read -r PID < <(children_of "$PID"; echo)
	SHOWS='\(JS\|Function\|LazyCompile\):.\?earlyWork'
}

scene_lua() {
	start_ready env -C "$WORKLOADS/lua" luajit ratio.lua jit
	SHOWS='Lua:round ratio.lua:21;Lua:heavy'
}

scene_stuck_lua() {
	scene_lua
	SHOWS='^ *Lua:round ratio.lua'
}

scene_plain_lua() {
	start_ready lua5.4 "$WORKLOADS/puc/chain.lua"
	SHOWS='Lua:\(heavy\|serve\)'
}

scene_stream() {
	tar -xOf "$FIXTURES/streams/small.tar.xz" --wildcards '*v3-leak.bin' >memprof.bin
	SHOWS='holds'
}

# The manual records for seconds; a moment does here.
shorten_sleep() {
	mkdir shims
	# shellcheck disable=SC2016
	printf '#!/bin/sh\nexec %s "$MOMENT"\n' "$(command -v sleep)" >shims/sleep
	chmod +x shims/sleep
}

run_blocks() {
	local block scene MOMENT RUNNER

	shorten_sleep
	awk '/^<!-- tested: / { file = "block." ++count "." $3; getline; next }
		/^```/ { file = "" } file { print >file }' "$ROOT/$1"
	for block in block.*; do
		scene=${block##*.}
		mkdir "run.$block"
		cd "run.$block" || return
		cat "../$block"
		MOMENT=0.5 RUNNER=command
		"scene_$scene"
		PID=$PID MOMENT=$MOMENT PATH=$WORK/shims:$PATH "$RUNNER" bash -e -o pipefail "../$block" >shown
		[ ! -e perf.data ] || stacks perf.data >>shown
		[ ! -e "/tmp/perf-$PID.map" ] || [ -e perf.data ] || cat "/tmp/perf-$PID.map" >>shown
		grep -q "$SHOWS" shown
		end_processes
		cd ..
	done
}

@test "manual: the README" { run_blocks README.md; }
@test "manual: Node in production" { run_blocks docs/node.md; }
@test "manual: inlined functions and lines" { run_blocks docs/inlining-and-lines.md; }
@test "manual: OpenResty and Tarantool" { run_blocks docs/openresty-tarantool.md; }
@test "manual: plain Lua" { run_blocks docs/plain-lua.md; }
@test "manual: off-CPU time" { run_blocks docs/off-cpu.md; }
@test "manual: why has this frame no name?" { run_blocks docs/unnamed-frames.md; }
@test "manual: Docker and Kubernetes" { run_blocks docs/containers.md; }
@test "manual: what runs inside a target" { run_blocks docs/inside-a-target.md; }

@test "manual: every link leads somewhere" {
	for page in "$ROOT"/*.md "$ROOT"/docs/*.md; do
		while read -r link; do
			[ -e "$(dirname "$page")/${link%%#*}" ] || { echo "$page: $link" && false; }
		done < <(grep -oP '\]\(\K(?!https?:)[^)]+' "$page")
	done
}

@test "manual: the README lists every page and every command" {
	cd "$ROOT"
	for page in docs/*.md docs/man/*.scd; do
		grep -qF "($page)" README.md || { echo "$page" && false; }
	done
}

@test "the demo shows JS, Lua and C++ in stock perf report, and leaves a flame graph" {
	ln -s "$BUILD/examples" examples
	run -0 "$ROOT/examples/demo" .
	contains "$output" '[.] JS:'
	contains "$output" '[.] Lua:total orders.lua'
	contains "$output" '[.] v8::'
	[[ $output == *'One stack'*JS:serveOrders*lua_pcall*Lua:price_item*compute_tax* ]]
	grep -q price_item demo/cpu.html
}
