#!/usr/bin/env bash
# What the Lua stack walker costs its target. It runs in the target's time, once for each sample.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"

luajit=$(runtime luajit)

# work DEPTH OPTION... prints the CPU seconds of a fixed amount of work while it is recorded.
work() { perfmap-record -q -F 999 "${@:2}" -- "$luajit" "$WORKLOADS/lua/depth.lua" "$1" 5000; }

# The walker stamps each stack's beginning and end, which is far finer than a comparison of runs.
for depth in 20 60 250; do
	work "$depth" >/dev/null
	micros=$("$luajit" "$WORKLOADS/lua/walks.lua" perf.data.perfmap/lua-stacks |
		awk '{ sum += $1 } END { print sum / NR / 1000 }')
	figure "mean walk of $depth Lua frames, microseconds" "$(printf '%.1f' "$micros")"
	if [ "$depth" = 20 ]; then
		goal "walks at 999 Hz, % of the target's time" "$(calc "$micros * 999 / 10000")" '< 1'
	fi
done

for ((round = 0; round < ${ROUNDS:-9}; round++)); do
	calc "100 * ($(work 20) / $(work 20 --no-bpf) - 1)"
done >slowdowns
read -r median least most < <(spread <slowdowns)
figure "CPU time beside a recording without the walker, % more" \
	"$(printf '%+.1f (alternating rounds, from %+.1f to %+.1f)' "$median" "$least" "$most")"
