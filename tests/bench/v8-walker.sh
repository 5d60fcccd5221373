#!/usr/bin/env bash
# What reading Node from outside costs its target: the walker's time in each sample, and any stall.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"

node=$(runtime node)

# The walker stamps each stack's beginning and end, which is far finer than a comparison of runs.
# walks LABEL ARGUMENT... sets MICROS to the mean walk in a Node with these arguments.
walks() {
	local bytes

	start_ready env -C "$WORKLOADS/read" "$node" "${@:2}"
	perfmap-record -q --via read -F 999 -p "$PID" -- sleep 2
	end_processes
	read -r MICROS bytes < <("$node" "$WORKLOADS/read/walks.js" perf.data.perfmap/v8-stacks)
	figure "mean walk $1" "$(printf '%.1f microseconds, %.0f bytes kept' "$MICROS" "$bytes")"
}

walks 'of a short stack' kinds.js
walks 'with awaiting callers' awaits.js
walks 'of 1,000 frames' --no-opt stuck.js deep
walks 'in the TypeScript compiler' compiler.js
goal "those at 99 Hz, % of the target's time" "$(calc "$MICROS * 99 / 10000")" '< 1'

# stall COMMAND... prints the longest pause of a busy loop, in ms, from before it ran until after.
stall() {
	kill -USR2 "$PID"
	"$@" -p "$PID" -- sleep 1 >/dev/null 2>&1
	: >"$LOG"
	kill -USR2 "$PID"
	wait_until grep -aq pause "$LOG"
	grep -a pause "$LOG" | tail -1 | cut -d' ' -f2
}

start_ready taskset -c 0 "$node" "$WORKLOADS/read/pauses.js"
others=1-$(($(nproc) - 1))
for _ in 1 2 3 4 5; do
	stall taskset -c "$others" perf record -F 99 -g -o plain.data >>plain
	stall taskset -c "$others" perfmap-record --via read >>ours
done
read -r plain _ < <(spread <plain)
read -r ours _ < <(spread <ours)
figure 'longest stall under perf record, and under ours' "$plain ms, $ours ms (medians of 5)"
goal 'ours / perf record' "$(calc "$ours / $plain")" '<= 1'
