#!/usr/bin/env bats
# The three ways into Node on arm64, and an injector that is killed.

load ../helpers
# shellcheck source=../../inject.bash
source "$TESTS/inject.bash"

@test "by ptrace, a stuck loop is listed with its lines, on an old and a new Node" {
	for version in node node24; do
		start_ready "$(runtime $version)" "$WORKLOADS/stuck.js"
		perfmap-inject --timeout 120 "$PID"
		wait_until grep -q '\*.\?spinRetry' "/tmp/perf-$PID.map"
		grep -q v8-code "/tmp/perf-$PID.journal"
		is_running "$PID"
		end_processes
	done
}

@test "the inspector loads the agent" {
	make_network
	start_service "${NET[@]}" node
	perfmap-inject --via inspector --timeout 120 "$PID"
	is_mapped atStart
}

@test "a launched Node logs from its start" {
	NODE_OPTIONS=$(perfmap-inject --preload folder) node -e 'function launched() {} launched()'
	grep -q '~launched ' folder/journals/*
}

@test "an injector that is killed at each of its first ptrace calls leaves the target whole" {
	for call in $(seq 1 30) 45 60 90; do
		start_ready "$BUILD/tests/fake-node-glibc"
		descriptors=$(ls "/proc/$PID/fd")
		run strace -o /dev/null -e trace=ptrace -e "inject=ptrace:signal=KILL:when=$call" perfmap-inject "$PID"
		perfmap-inject --once "$PID"
		perfmap-inject --stop "$PID"
		is_mapped existing
		[ "$(ls "/proc/$PID/fd")" = "$descriptors" ]
		end_processes
	done
}

@test "100 attaches and 50 killed injectors leave a target that checks itself correct" {
	SLOWNESS=15 "$TESTS/stress/run" 100 50
}
