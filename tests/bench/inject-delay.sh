#!/usr/bin/env bash
# How long newly compiled code takes to reach the map, as the process itself sees it.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"
# shellcheck source=../inject.bash
source "$TESTS/inject.bash"

start_service node
perfmap-inject "$PID"
for ((round = 0; round < 50; round++)); do
	tell "{ const start = performance.now(); compile('new$round'); \
		while (!fs.readFileSync('/tmp/perf-$PID.map').includes('~new$round ')); \
		performance.now() - start }"
done >delays
read -r median _ longest < <(spread <delays)
figure 'median, from compiling to the map' "$(printf '%.1f ms' "$median")"
goal 'longest of 50, in ms' "$longest" '< 100'
