#!/usr/bin/env bash
# What an Express server loses while it is recorded. record-cpu.sh has what the recording itself uses.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"
# shellcheck source=twins.bash
source "$TESTS/bench/twins.bash"

# recorded [OPTION]... PID
recorded() {
	start_ready perfmap-record -q "${@:1:$#-1}" -p "${!#}" -- sh -c 'echo ready; exec sleep 600'
	round
	kill -TERM "$PID"
	wait "$PID"
	rm -f "/tmp/perf-${!#}".*
}

loss() { printf '%.1f (%s kept)' "$(calc "100 - $MEDIAN")" "$RANGE"; }

start_twins shop-server.js /shelves/shelf3
pairs "$PAIRS" recorded
figure 'throughput kept' "$RANGE"
goal 'median loss of throughput, in percent' "$(calc "100 - $MEDIAN")" '< 1'
# This shows that the method can see a cost.
pairs 2 recorded -F 1999
figure 'the same at 1,999 Hz' "$(loss)"
if [ -n "${AGENT_PAIRS:-}" ]; then
	pairs "$AGENT_PAIRS" recorded --via ptrace
	figure 'the same with the agent' "$(loss)"
	WARM_UP=$SETTLED pairs "$AGENT_PAIRS" recorded --via ptrace
	figure 'the same once the agent has settled' "$(loss)"
fi
