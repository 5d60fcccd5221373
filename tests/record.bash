# shellcheck shell=bash

start_node() {
	start_ready "$@" node "$WORKLOADS/on-demand.js"
	export TARGET=$PID
}

is_bigger() { [ "$(stat -c %s "$1" 2>/dev/null || echo 0)" -gt "$2" ]; }

# Starts perfmap-record as a terminal would, leading a process group, and waits for some samples.
start_recording() {
	start env --default-signal=INT setsid perfmap-record -F 999 -m 256 "$@"
	RECORD=$PID
	wait_until is_bigger "${RAW:-perf.data.raw}" 2000000 || { cat "$LOG" && false; }
}

# Has perfmap-record run a perf that starts only once the test has written to ./go.
hold_perf() {
	mkfifo go
	printf '#!/bin/sh\n[ -e held ] || { : >held; read -r _ <go; }; exec perf "$@"\n' >slow-perf
	chmod +x slow-perf
}

# Waits for it, and checks its status.
recording_ends_with() {
	local status=0

	wait "$RECORD" || status=$?
	cat "$LOG"
	[ "$status" = "$1" ]
}

# So that the files in /tmp of processes that only perfmap-record knew of are removed too.
adopt_recorded() {
	local pid

	for pid in $(perf script -f -F pid -G | sort -u); do
		is_running "$pid" || adopt "$pid"
	done
}

# Sets CGROUP, for the test's teardown to remove, and IN_CGROUP, a prefix that runs a command in it.
make_cgroup() {
	local controller path

	read -r _ controller path < <(grep -E '^[0-9]+:pids:' /proc/self/cgroup | tr : ' ') ||
		path=$(sed -n 's/^0:://p' /proc/self/cgroup)
	CGROUP=/sys/fs/cgroup/$controller$path/perfmap-test-$$
	mkdir "$CGROUP"
	# shellcheck disable=SC2016,SC2034
	IN_CGROUP=(sh -c 'echo $$ >"$0/cgroup.procs"; exec "$@"' "$CGROUP")
}

logging_is() { [[ $(perfmap-inject --status "$2") == "$2 $1 "* ]]; }

# names PATTERN PERCENT [FILE]: more than that share of the samples have such a frame.
names() { holds "$(stacks "${3:-perf.data}" | share "$1") > $2"; }

start_windows() {
	start perfmap-record -o windows "$@"
	RECORD=$PID
}

stop_windows() {
	kill -TERM "$RECORD"
	recording_ends_with 0
}

windows() { find windows -maxdepth 1 -name '2*Z.data' | sort; }
has_windows() { [ "$(windows | wc -l)" -ge "$1" ]; }
newest_shows() { has_windows 1 && perfmap-fold -i "$(windows | tail -1)" 2>/dev/null | grep -q "$1"; }
sample_times() { perf script -i "$1" --no-inline -G -F time --ns | tr -d ' :'; }
