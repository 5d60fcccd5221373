#!/usr/bin/env bash
# What an Express server loses while it is recorded with the defaults.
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

start_twins shop-server.js /shelves/shelf3
pairs "$PAIRS" recorded
figure 'throughput kept' "$RANGE"
goal 'median loss of throughput, in percent' "$(calc "100 - $MEDIAN")" '< 2'
WARM_UP=$SETTLED pairs "$PAIRS" recorded
figure 'the same once settled' "$(printf '%.1f' "$(calc "100 - $MEDIAN")") ($RANGE kept)"
# This shows that the method can see a cost.
pairs 3 recorded -F 1999
figure 'the same at 1,999 Hz' "$(printf '%.1f' "$(calc "100 - $MEDIAN")") ($RANGE kept)"
