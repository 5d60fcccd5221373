#!/usr/bin/env bash
# How often a sample in a trace has the right innermost function, in libraries that the estimate of
# inlined frames was not tuned on. The marker lags after a call or a return, so 100% cannot be had.
# Its stores also make the compiler take more snapshots, so this understates what the estimate adds.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"
# shellcheck source=../luajit.bash
source "$TESTS/luajit.bash"

stacks() {
	perf script -i "$1" -F ip,sym 2>/dev/null |
		awk -v RS= -F '\n' '{ sub(/^[ \t]*[0-9a-f]+ /, "", $1); print $1 }'
}

for program in argparse dis_x86 dis_arm; do
	start_lua luajit instrumented.lua "$program"
	run_for 50 "$PID"
	record_lua 100 --tiers --call-graph dwarf,2048
	end_processes
	figure "$program: right in a trace" "$(with_markers perf.data | awk -F '\t' '
		$1 && $2 ~ /marked:[0-9]+ .trace/ { all++; right += index($2, "marked:" $1 " ") > 0 }
		END { printf "%.0f%% of %d samples", all ? 100 * right / all : 0, all }')"
done
