#!/usr/bin/env bats
# Off-CPU time and bytes written, from perfmap-record to folded stacks, and perf's scripts.

load helpers
load fold

# near GOT WANT: within 5%.
near() { holds "$1 > 0.95 * $2 && $1 < 1.05 * $2"; }

ratio() { calc "$(weight "$1" <folded) / $(weight "$2" <folded)"; }

# A busy machine wakes a sleeper late and preempts it, so the truth is the program's own clock.
blocks_at_three_to_one() {
	local truth

	perfmap-fold --weight off-cpu --preempted >folded
	truth=$(sed -n 's/^ratio //p' log)
	holds "$truth > 2 && $truth < 4"
	near "$(ratio "$1" "$2")" "$truth"
	holds "$(perfmap-fold --weight off-cpu | weight "$1") > 0.4e9"
}

# record_lua block|write ROUNDS OPTION...
record_lua() {
	mkfifo go 'done'
	start_ready luajit "$WORKLOADS/fold/wait.lua" "$1" "$2"
	with_tracefs perfmap-record -q "${@:3}" -p "$PID" -- timeout 60 sh -c 'echo >go && cat done' >log
}

@test "off-CPU: two JS functions that block at 3:1, from sched_switch" {
	need_tracepoint sched:sched_switch
	with_tracefs perfmap-record -q --off-cpu -- node "$WORKLOADS/fold/wait.js" block 3 >log
	contains "$(perf evlist)" sched:sched_switch
	blocks_at_three_to_one JS:waitForDatabase JS:waitForCache
}

@test "off-CPU: the same from context-switches, without tracefs" {
	# shellcheck disable=SC2016
	unshare -m sh -c 'mount -t tmpfs none /sys/kernel/tracing; mount -t tmpfs none /sys/kernel/debug
		exec "$@"' sh perfmap-record -q --off-cpu -- node "$WORKLOADS/fold/wait.js" block 3 >log
	contains "$(perf evlist)" context-switches
	blocks_at_three_to_one JS:waitForDatabase JS:waitForCache
}

@test "off-CPU: two Lua functions that block at 3:1" {
	need_tracepoint sched:sched_switch
	record_lua block 3 --off-cpu
	blocks_at_three_to_one Lua:wait_for_database Lua:wait_for_cache
}

@test "off-CPU: a wait that outlasts the recording counts up to its end" {
	mkfifo go never
	start_ready luajit -e 'print("ready") io.stdout:flush()
		io.open("go"):read() io.open("hanging", "w") io.open("never")'
	# The last second is the wait that is measured.
	perfmap-record -q --off-cpu -p "$PID" -- timeout 60 sh -c "echo >go
		until [ -e hanging ] && grep -q 'State:.S' /proc/$PID/status; do sleep 0.01; done; sleep 1"
	holds "$(perfmap-fold --weight off-cpu | weight Lua:) > 0.9e9"
}

@test "bytes: two JS functions that write at 100:1" {
	need_tracepoint syscalls:sys_enter_write
	with_tracefs perfmap-record -q -e syscalls:sys_enter_write -- node "$WORKLOADS/fold/wait.js" write 30
	perfmap-fold --weight count >folded
	near "$(weight JS:writeReport <folded)" 300000
	near "$(ratio JS:writeReport JS:writeLog)" 100
}

@test "bytes: two Lua functions that write at 100:1" {
	need_tracepoint syscalls:sys_enter_write
	record_lua write 30 -e syscalls:sys_enter_write
	perfmap-fold --weight count >folded
	near "$(weight Lua:write_report <folded)" 300000
	near "$(ratio Lua:write_report Lua:write_log)" 100
}

# As `make install` lays them out.
install_scripts() {
	local script

	export PERF_EXEC_PATH=$WORK/perf-core
	mkdir -p "$PERF_EXEC_PATH/scripts/python/bin"
	for script in "$TESTS"/../perf-scripts/fold/bin/*; do
		sed "s|@BINDIR@|$1|" "$script" >"$PERF_EXEC_PATH/scripts/python/bin/${script##*/}"
	done
}

@test "perf script: lists perfmap, and records and reports with it, apart or at once" {
	install_scripts "$BUILD/bin"
	contains "$(perf script --list)" 'folded stacks with JS'
	perf script record perfmap -q "$BUILD/tests/fold/native" deep 3 40
	perf script report perfmap --names none | grep -q '^_start;.*;main;descend<0>;.*;spin [0-9]*$'
	perf script perfmap "$BUILD/tests/fold/native" deep 3 40 | grep -q '^native;.*;spin [0-9]*$'
}

@test "perf script: recording one process is not widened to the whole machine" {
	mkdir stand-in
	printf '#!/bin/sh\necho "$*"\n' >stand-in/perfmap-record
	chmod +x stand-in/perfmap-record
	install_scripts "$WORK/stand-in"
	[ "$(perf script record perfmap -p 4211)" = '-p 4211' ]
}
