#!/usr/bin/env bash
# What logging costs an HTTP server under full load.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"
# shellcheck source=twins.bash
source "$TESTS/bench/twins.bash"

agent_ns() { cut -d' ' -f1 "$(dirname "$(grep -lx perfmap /proc/"$1"/task/*/comm)")/schedstat"; }

# The hook leaves when V8 next compiles something, which the signal makes it do.
hooked() {
	local ns start

	perfmap-inject "$1"
	ns=$(agent_ns "$1") start=$EPOCHREALTIME
	round
	calc "($(agent_ns "$1") - $ns) / 1e7 / ($EPOCHREALTIME - $start)" >>agent
	perfmap-inject --stop "$1"
	rm -f "/tmp/perf-$1".*
	kill -USR2 "$1"
}

start_twins http_server.js /cart/ann
pairs "$PAIRS" hooked
# The agent's thread shares the twins' CPU, so it slows both alike, and has to be counted apart.
agent=$(spread <agent | cut -d' ' -f1)
figure 'throughput kept, beside its twin' "$(printf '%.1f' "$MEDIAN") ($RANGE)"
figure "the agent's thread, % of a CPU" "$(printf '%.2f' "$agent")"
goal 'throughput kept from the first second, less that thread, %' "$(calc "$MEDIAN - $agent")" '>= 99'
