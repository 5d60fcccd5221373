#!/usr/bin/env bash
# What logging costs an HTTP server under full load.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"
# shellcheck source=twins.bash
source "$TESTS/bench/twins.bash"

# The hook leaves when V8 next compiles something, which the signal makes it do.
hooked() {
	perfmap-inject "$1"
	round
	perfmap-inject --stop "$1"
	rm -f "/tmp/perf-$1".*
	kill -USR2 "$1"
}

start_twins http_server.js /cart/ann
pairs "$PAIRS" hooked
figure 'throughput kept' "$RANGE"
goal 'median share of throughput that is kept, %' "$MEDIAN" '>= 99'
WARM_UP=$SETTLED pairs "$PAIRS" hooked
figure 'the same once settled' "$(printf '%.1f' "$MEDIAN") ($RANGE)"
