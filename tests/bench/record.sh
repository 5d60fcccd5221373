#!/usr/bin/env bash
# What an Express server loses while it is recorded with the defaults. Rounds alternate between plain
# and recorded, in both orders, so that drift cancels out.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"

PAIRS=${PAIRS:-20}

start_ready env NODE_PATH=/usr/share/nodejs node "$WORKLOADS/shop-server.js"
load=(wrk -t1 -c16 -d2 "http://127.0.0.1:$(cut -d ' ' -f 2 "$LOG")/shelves/shelf3")

requests_per_second() { "$@" | awk '/^Requests\/sec/ { print $2 }'; }
plain() { requests_per_second "${load[@]}"; }
recorded() { requests_per_second perfmap-record -q -p "$PID" -- "${load[@]}"; }

plain >/dev/null
plain >/dev/null
for ((pair = 0; pair < PAIRS; pair++)); do
	if ((pair % 2)); then
		without=$(plain) with=$(recorded)
	else
		with=$(recorded) without=$(plain)
	fi
	echo "$without" >>rates
	calc "100 * (1 - $with / $without)" >>losses
done
read -r median least most < <(spread <rates)
figure 'requests a second, not recorded' "$median ($least to $most)"
read -r median least most < <(spread <losses)
figure "loss in single pairs, of $PAIRS" "$(printf '%.1f%% to %.1f%%' "$least" "$most")"
goal 'median loss of throughput, in percent' "$median" '< 2'
