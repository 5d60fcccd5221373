#!/usr/bin/env bats
# shellcheck disable=SC2016,SC2154 # inner shells expand; run sets stderr
# What perfmap-record takes as its targets, and its options.

load helpers
load record

@test "record: a shell that starts Node and LuaJIT a moment later, and its exit status" {
	run -7 perfmap-record -- sh -c "sleep 0.2; node $WORKLOADS/busy-for.js jsWork 2000 &
		luajit $WORKLOADS/busy-for.lua 2000; wait; exit 7"
	contains "$output" 'perf report'
	names 'JS:|Lua:' 90
	names 'JS:jsWork' 25
	names 'Lua:.*busy-for.lua:2' 25
}

@test "record: an ordinary user gets names in twenty short Node programs" {
	open_to_user
	"${AS_USER[@]}" perfmap-record -F 199 -- sh -c \
		"for i in \$(seq 20); do node $WORKLOADS/busy-for.js job\${i}x 200; done"
	[ "$(stacks perf.data -f | grep -oE 'JS:job[0-9]+x' | sort -u | wc -l)" = 20 ]
}

@test "record: a command keeps its input, output, NODE_OPTIONS and signal dispositions" {
	local probe='cat; node -p "Error.stackTraceLimit"; grep -E "^Sig(Ign|Blk)" /proc/self/status; ls /proc/self/fd'

	export NODE_OPTIONS=--stack-trace-limit=77 TMPDIR=$WORK/$'odd "folder\n'
	mkdir "$TMPDIR"
	echo input | sh -c "$probe" >alone
	echo input | perfmap-record -q -- sh -c "$probe" >recorded
	diff alone recorded
}

@test "record: a launched Node gets names without its environment or addons, as another user, and as PID 1" {
	open_to_user
	busy_for="$(command -v node) $WORKLOADS/busy-for.js"
	mkdir -m 700 private
	TMPDIR=$WORK/private perfmap-record -F 199 -- sh -c "env -i $busy_for noEnvironment 900
		node --no-addons $WORKLOADS/busy-for.js noAddons 1200
		${AS_USER[*]} $busy_for otherUser 900; unshare -pf --mount-proc $busy_for ownPids 400"
	adopt_recorded
	names 'JS:noEnvironment' 5
	names 'JS:noAddons' 5
	names 'JS:otherUser' 5
	names 'JS:ownPids' 5
}

@test "record: a launched Node under the permission model starts, and gets names" {
	needs node20
	run -0 perfmap-record -F 199 -- "$(runtime node20)" --experimental-permission \
		--allow-fs-read="$WORKLOADS/*" "$WORKLOADS/busy-for.js" confined 1200
	adopt_recorded
	names JS:confined 20
}

@test "record: a daemon that outlives the command can still start Node" {
	mkfifo go
	perfmap-record -q -- sh -c '(read -r _ <go; node -p 6*7 >answer) >/dev/null 2>&1 3>&- &
		echo "$NODE_OPTIONS" >options'
	echo >go
	wait_until grep -qs 42 answer
	rm -r "$(grep -oE '/[a-z/]*/perfmap-record\.[^/]*' options)"
}

@test "record: Node, LuaJIT and a C program at once, with one PID that does not exist" {
	start_node
	start_ready luajit "$WORKLOADS/busy-for.lua" 60000
	lua=$PID
	start sh -c 'while :; do :; done'
	run -3 perfmap-record -F 499 -p "$TARGET,$lua,$PID,4194303" -- sleep 1
	contains "$output" '4194303: no such process'
	holds "$(stacks perf.data --pid "$TARGET" | share 'JS:earlyWork') > 60"
	holds "$(stacks perf.data --pid "$lua" | share 'Lua:.*busy-for.lua:2') > 60"
	holds "$(stacks perf.data --pid "$PID" | share '__libc_start_main') > 60"
}

@test "record: a parent that only waits gets a hint, and --tree takes children present and future" {
	mkfifo go
	start sh -c "node $WORKLOADS/on-demand.js & read -r _ <go
		node $WORKLOADS/busy-for.js laterWork 1500; echo >done; wait"
	wait_until grep -q ready "$LOG"
	run perfmap-record -p "$PID" -- sleep 0.3
	contains "$output" "--tree -p $PID"
	contains "$output" "0 samples"$'\n  an idle process gives none'
	perfmap-record --tree -p "$PID" -- sh -c 'echo >go; until [ -e done ]; do sleep 0.1; done'
	names 'JS:earlyWork' 15
	names 'JS:laterWork' 10
	adopt_recorded
}

@test "record --tree: a child that is born while perf starts is sampled" {
	hold_perf
	mkfifo fork
	start sh -c 'read -r _ <fork; (echo >go; while :; do :; done); :'
	parent=$PID
	start perfmap-record --perf ./slow-perf -F 999 --tree -p "$parent" -- sleep 0.2
	export RECORD=$PID
	wait_until test -e held
	echo >fork
	recording_ends_with 0
	perf script -G -F pid | grep -qw "$(children_of "$parent" | xargs)"
}

@test "record --dry-run: prints the commands, lets the user's options win, and touches nothing" {
	start_node
	run -0 perfmap-record --dry-run --via ptrace -g -p "$TARGET" -o 'my file' -- sleep 1
	contains "$output" "perf record -k mono --call-graph dwarf,32768"
	contains "$output" " -F 99 "
	contains "$output" "perfmap-inject -q --lease"
	contains "$output" "-i 'my file.raw' -o 'my file'"
	run -0 --separate-stderr perfmap-record --dry-run -gF1234 --call-graph fp -k raw -e page-faults \
		--max-size 1G -p "$TARGET"
	contains "$output" '-F1234 --call-graph fp -k raw -e page-faults --max-size 1G'
	lacks "$output" mono
	lacks "$output" cpu-clock
	contains "$stderr" 'warning: -k raw'
	contains "$stderr" 'warning: --call-graph fp'
	run -0 perfmap-record --dry-run --per-thread --user-regs=ip -p "$TARGET"
	contains "$output" ' --timestamp '
	contains "$output" 'warning: --user-regs'
	run -0 perfmap-record --dry-run -a -- sleep 1
	contains "$output" " -F 99 "
	run -1 sh -c 'perfmap-record --dry-run -- true >/dev/full'
	[ ! -e "/tmp/perf-$TARGET.map" ]
	[ -z "$(find . -name '*perf*' -o -name 'my file*')" ]
}

@test "record: the earlier recording stays whole as .old, and either resolves again without /tmp" {
	perfmap-record -q -- node "$WORKLOADS/busy-for.js" before 200
	start_node
	perfmap-record -q -F 999 -p "$TARGET" -- sleep 0.3
	end_processes
	run -0 perf diff
	contains "$output" JS:before
	contains "$output" JS:earlyWork
	perfmap-resolve -q -i perf.data.raw -o again
	perfmap-resolve -q -i perf.data.old.raw -o again.old
	names JS:earlyWork 70 again
	names JS:before 30 again.old
}

@test "record: -z, --threads, -o - and --switch-output give names too" {
	start_node
	for option in -z --threads; do
		perfmap-record -q "$option" -F 999 -p "$TARGET" -- sleep 0.3
		names JS:earlyWork 70
	done
	perfmap-record -q -o - -F 999 -p "$TARGET" -- sleep 0.3 >piped
	holds "$(perfmap-fold -i piped | grep -c JS:earlyWork) > 0"
	perfmap-record -q --via ptrace -o piece --switch-output=2M -F 999 -p "$TARGET" -- sh -c \
		'until [ "$(find piece.perfmap -name "raw.*" | wc -l)" -ge 2 ]; do sleep 0.05; done'
	pieces=(piece.*[0-9])
	names JS:earlyWork 70 "${pieces[0]}"
	# The pieces outlast a later run of that name, with or without perf's cache of their symbols.
	perfmap-record -q -o piece -p "$TARGET" -- sleep 0.1
	for piece in "${pieces[@]}"; do
		[ -L "$piece.perfmap" ] || perfmap-resolve -q -i "$piece.raw" -o "$piece" --frames script
	done
	rm -rf .debug
	[ "${#pieces[@]}" -gt 1 ]
	names JS:earlyWork 70 "${pieces[0]}"
	names JS:earlyWork 70 "${pieces[1]}"
}

@test "record: on a terminal it shows the target, the growth and the next command" {
	start_node
	TERM=xterm script -qec "perfmap-record -p $TARGET -- sleep 1.6" screen >/dev/null
	grep -q "recording $TARGET (node.*, Node)" screen
	grep -qE '1 s, [0-9]+ samples, [0-9.]+ MiB' screen
	grep -q '% .*named' screen
	grep -q 'perf report' screen
}

@test "record: an Express server under load has named frames and whole stacks" {
	start_ready env NODE_PATH=/usr/share/nodejs node "$WORKLOADS/shop-server.js"
	url=http://127.0.0.1:$(cut -d ' ' -f 2 "$LOG")/shelves/shelf3
	wrk -t1 -c8 -d1 "$url" >/dev/null
	perfmap-record -F 499 -p "$PID" -- wrk -t1 -c8 -d2 "$url"
	# Without libc's debug symbols, a helper thread's root has no name.
	names '^(_start|(__)?clone3?|.unknown.;.unknown.);' 97
	names 'JS:renderShelf' 10
	# Unnamed JS would show as anonymous memory, or as the interpreter's entry.
	perf script -F ip,sym,dso --max-stack 1000 | grep -E 'js.so|//anon|/tmp/perf-[0-9]|InterpreterEntryTramp' >frames
	holds "$(share 'js.so' <frames) > 99"
}

@test "record: a library that LuaJIT loads while the walker is being attached is known" {
	mkfifo go loaded
	mkdir tools
	cp "$BUILD"/bin/perfmap-{record,resolve} tools
	printf '#!/bin/sh\n(cd %s; echo >go; cat loaded >/dev/null); exec %s "$@"\n' "$WORK" \
		"$BUILD/bin/perfmap-luajit" >tools/perfmap-luajit
	chmod +x tools/perfmap-luajit
	start_ready luajit -e 'print("ready") io.stdout:flush() io.open("go"):read()
		Kept = require("ffi").load("libzstd.so.1") io.open("loaded", "w"):close() while true do end'
	run -0 tools/perfmap-record -p "$PID" -- sleep 0.1
	lacks "$output" dummy
	perf script --show-mmap-events | grep -q 'r-xp .*libzstd'
}
