#!/usr/bin/env bash
# What the Lua stack walker costs its target. It runs in the target's time, once for each sample.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"
# shellcheck source=twins.bash
source "$TESTS/bench/twins.bash"

luajit=$(runtime luajit)

# The walker stamps each stack's beginning and end, which is far finer than a comparison of runs.
# walks LABEL ARGUMENT... sets PERCENT to their share of the time of LuaJIT with these arguments.
walks() {
	local micros frames

	perfmap-record -q -F 999 -- "$luajit" "${@:2}" >/dev/null
	read -r micros frames < <("$luajit" "$WORKLOADS/lua/walks.lua" perf.data.perfmap/lua-stacks |
		awk '{ time += $1; frames += $2 } END { print time / NR / 1000, frames / NR }')
	figure "mean walk $1" "$(printf '%.1f microseconds, %.0f entries' "$micros" "$frames")"
	PERCENT=$(calc "$micros * 999 / 10000")
}

walks 'of a chain of 20 functions' "$WORKLOADS/lua/depth.lua" 20 5000
goal "those at 999 Hz, % of the target's time" "$PERCENT" '< 1'
walks 'of 60' "$WORKLOADS/lua/depth.lua" 60 5000
walks 'of 250' "$WORKLOADS/lua/depth.lua" 250 5000
# A real program, whose functions lie far apart in its heap, checks its own source.
walks 'in luacheck' "$(command -v luacheck)" --no-config --ignore '.*' -- /usr/share/lua/5.1/luacheck{,,}
goal "those at 999 Hz, % of the target's time" "$PERCENT" '< 1'

# work OUTPUT OPTION... prints the CPU seconds of a fixed amount of work while it is recorded.
work() {
	perfmap-record -q -F 999 -o "$@" -- \
		taskset -c "$TWINS_CPU" "$luajit" "$WORKLOADS/lua/depth.lua" 20 5000
}

PAIRS=$((PAIRS < 5 ? PAIRS : 5))
for ((pair = 0; pair < PAIRS; pair++)); do
	work plain --no-bpf >without &
	work walked >with
	wait $!
	calc "100 * ($(<with) / $(<without) - 1)"
done >slowdowns
read -r median least most < <(spread <slowdowns)
figure "the chain's CPU time over a twin's without the walker, %" \
	"$(printf '%+.1f (%d pairs from %+.1f to %+.1f)' "$median" "$PAIRS" "$least" "$most")"
