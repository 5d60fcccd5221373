#!/usr/bin/env bash
# How long an attach stalls the main thread of a large process in all, with and without idle Workers.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"

MEGABYTES=${MEGABYTES:-2000}

has_answers() { [ "$(grep -c '^stalled ' "$LOG")" -ge "$1" ]; }

# ask NUMBER has the target give its answer of that number.
ask() {
	kill -USR2 "$PID"
	wait_until has_answers "$1"
}

# stalls_with WORKERS sets STALLS to the median of three attaches, and NAMED.
stalls_with() {
	local round

	WAIT_SECONDS=120 start_ready "$(runtime node24)" --max-old-space-size=$((2 * MEGABYTES)) --no-memory-reducer \
		"$WORKLOADS/inject/idle-workers.js" "$MEGABYTES" "$1"
	sleep 1
	for round in 1 2 3; do
		ask $((2 * round - 1))
		perfmap-inject --once --timeout 60 "$PID"
		ask $((2 * round))
	done
	STALLS=$(awk '$1 == "stalled" && ++n % 2 == 0 { print $2 }' "$LOG" | spread | cut -d' ' -f1)
	NAMED=$({ grep -oE '~worker[0-9]+ ' "/tmp/perf-$PID.map" || true; } | sort -u | wc -l)
	figure "$MEGABYTES MB, $1 Workers: the main thread's stalls" "$STALLS ms"
	end_processes
}

stalls_with 0
alone=$STALLS
stalls_with 32
goal 'stalls with 32 Workers / with none' "$(calc "$STALLS / ($alone > 20 ? $alone : 20)")" '<= 2'
goal 'Workers named' "$NAMED" '== 32'
