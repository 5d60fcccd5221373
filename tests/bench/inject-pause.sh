#!/usr/bin/env bash
# How long perfmap-inject stalls the event loop of a large process, beside V8's own Profiler.start in
# the same process. Each round has a new process, since a listing leaves work done for the next.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"

MEGABYTES=400
FUNCTIONS=30000

has_lines() { [ "$(grep -c "^$1 " "$LOG")" -ge "$2" ]; }

# ask SIGNAL WORD prints the number that the target answers with.
ask() {
	local count

	count=$(grep -c "^$2 " "$LOG" || true)
	kill "-$1" "$PID"
	wait_until has_lines "$2" $((count + 1))
	awk -v word="$2" '$1 == word { value = $2 } END { print value }' "$LOG"
}

for version in 20 24; do
	rm -f stalls profilers ratios listed
	for ((round = 0; round < ${ROUNDS:-3}; round++)); do
		WAIT_SECONDS=120 start_ready "$(runtime "node$version")" --expose-gc --max-old-space-size=2048 \
			"$WORKLOADS/big_heap.js" $MEGABYTES $FUNCTIONS
		sleep 1
		ask USR2 stall >/dev/null
		perfmap-inject "$PID"
		stall=$(ask USR2 stall)
		grep -oE '[~^+*]handler[0-9]+ ' "/tmp/perf-$PID.map" | cut -c2- | sort -u | wc -l >>listed
		perfmap-inject --stop "$PID"
		profiler=$(ask HUP profiler)
		echo "$stall" >>stalls
		echo "$profiler" >>profilers
		calc "$stall / $profiler" >>ratios
		end_processes
	done
	# shellcheck disable=SC2046,SC2183
	{
		figure "Node $version: longest stall" "$(printf '%.1f ms (%.1f to %.1f)' $(spread <stalls))"
		figure "Node $version: Profiler.start" "$(printf '%.0f ms (%.0f to %.0f)' $(spread <profilers))"
	}
	goal "Node $version: stall / Profiler.start" "$(spread <ratios | cut -d' ' -f1)" '< 0.1'
	goal "Node $version: share of $FUNCTIONS functions listed" \
		"$(calc "$(sort -n listed | head -n 1) / $FUNCTIONS")" '== 1'
done
