#!/usr/bin/env bash
# The CPU time of perf, of all our processes and of the agent's thread while a busy Express server is
# recorded with the defaults. record.sh has what the server itself loses.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"
# shellcheck source=usage.bash
source "$TESTS/bench/usage.bash"

# The agent's thread ends with the recording, so it is read before that.
agent_cpu_seconds() {
	local task

	for task in "/proc/$SERVER"/task/*; do
		if [[ $(<"$task/comm") == perfmap* ]]; then cat "$task/schedstat"; fi
	done | awk '{ sum += $1 } END { print sum / 1e9 }'
}

used() { calc "$(tree_cpu_seconds "$PID") + $(agent_cpu_seconds)"; }

# record SECONDS [OPTION]... sets STEADY, WHOLE and GROWTH.
record() {
	local began agent user system

	start_ready /usr/bin/time -f '%U %S' -o whole perfmap-record -q "${@:2}" -p "$SERVER" -- \
		sh -c "echo ready; sleep $1; until [ -e measured ]; do sleep 0.1; done"
	began=$(used)
	sleep "$1"
	STEADY=$(calc "100 * ($(used) - $began) / $1") agent=$(agent_cpu_seconds)
	touch measured
	wait "$PID"
	rm measured
	read -r user system <whole
	WHOLE=$(calc "$user + $system + $agent - $STEADY * $1 / 100")
	GROWTH=$(calc "$(stat -c %s perf.data.raw) / 1e6 * 60 / $1")
}

start_busy_server
record "${RECORD_SECONDS:-20}"
goal 'read: percent of a CPU while recording' "$STEADY" '< 2'
figure 'read: CPU seconds to start and to resolve' "$(printf '%.2f' "$WHOLE")"
goal 'read: MB that the raw file grows in a minute' "$GROWTH" '< 50'
record 10 --via ptrace
figure 'agent: percent of a CPU while recording' "$(printf '%.2f' "$STEADY")"
figure 'agent: CPU seconds to start and to resolve' "$(printf '%.2f' "$WHOLE")"
figure 'agent: MB that the raw file grows in a minute' "$(printf '%.0f' "$GROWTH")"
