#!/usr/bin/env bats

load helpers

@test "arm64: the live tools refuse, and leave the process alone" {
	start_busy_node
	for tool in inject luajit 'record -p'; do
		# shellcheck disable=SC2086 # the option is a word of its own
		run -1 perfmap-$tool "$PID"
		contains "$output" x86-64
	done
	is_running "$PID"
	[ ! -e "/tmp/perf-$PID.map" ]
}
