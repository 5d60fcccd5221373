#!/usr/bin/env bash
# What perfmap-record --alloc costs a program that does little but allocate, and how right it is.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"
# shellcheck source=../luajit.bash
source "$TESTS/luajit.bash"

luajit=$(runtime luajit)
cpu=$(sed -n 's/^Cpus_allowed_list:.*[^0-9]//p' /proc/self/status)

# Twins share one CPU, so that the machine's swings hit both. Each prints its CPU time and its bytes.
for mode in jit interpreted; do
	taskset -c "$cpu" "$luajit" "$WORKLOADS/lua/garbage.lua" "$mode" 100000 >without &
	start_ready taskset -c "$cpu" "$luajit" "$WORKLOADS/lua/garbage.lua" "$mode" 100000
	perfmap-record -q --alloc -p "$PID"
	wait
	read -r with bytes < <(tail -n 1 "$LOG")
	read -r plain _ < <(tail -n 1 without)
	perfmap-fold --weight alloc >folded
	small=$(weight_of small_blocks <folded) large=$(weight_of large_block <folded)
	goal "$mode: the target's loss, %" "$(calc "100 * (1 - $plain / $with)")" '< 10'
	goal "  error of a ratio of 3, %" "$(calc "100 * sqrt(($small / $large / 3 - 1) ^ 2)")" '< 10'
	figure "  estimated bytes / true bytes" "$(calc "($small + $large) / $bytes")"
done
