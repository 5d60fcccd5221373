#!/usr/bin/env bash
# What logging costs an HTTP server under full load. One server is hooked and unhooked by turns, in
# short rounds and in both orders, so that drift in the machine's speed falls on both sides alike.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"

PAIRS=${PAIRS:-20}

cpu_ns() { cat /proc/"$PID"/task/*/schedstat | awk '{ sum += $1 } END { printf "%.0f\n", sum }'; }

# load SECONDS prints the requests served per second, and per second of the server's CPU time.
load() {
	local before

	before=$(cpu_ns)
	wrk -t 1 -c 16 -d "$1s" "$URL" >wrk.out
	awk -v ns=$(($(cpu_ns) - before)) '/requests in/ { count = $1 } /^Requests/ { print $2, count / ns * 1e9 }' wrk.out
}

# After a fork each page faults once more. That belongs to the attach, so each round warms up first.
round() {
	load 1 >/dev/null
	load 1 >>"$1"
}

hooked() {
	perfmap-inject "$PID"
	round hooked
}

# The hook leaves when V8 next compiles something, which the signal makes it do.
unhooked() {
	perfmap-inject --stop "$PID"
	rm -f "/tmp/perf-$PID".*
	kill -USR2 "$PID"
	round unhooked
}

NODE_PATH=/usr/share/nodejs start_ready node "$WORKLOADS/http_server.js"
URL=http://127.0.0.1:$(cut -d' ' -f2 "$LOG")/cart/ann
load 5 >/dev/null
for ((pair = 0; pair < PAIRS; pair += 2)); do
	hooked
	unhooked
	unhooked
	hooked
done

ratios() { paste hooked unhooked | awk -v at="$1" '{ print 100 * $at / $(at + 2) }' | spread; }
read -r median least greatest < <(ratios 1)
figure 'requests a second, unhooked' "$(cut -d' ' -f1 unhooked | spread | awk '{ printf "%.0f", $1 }')"
figure "hooked / unhooked in $PAIRS pairs of rounds" "$(printf '%.1f%% to %.1f%%' "$least" "$greatest")"
figure 'median by CPU time, all threads' "$(ratios 2 | awk '{ printf "%.1f%%", $1 }')"
goal 'median share of throughput that is kept, %' "$median" '>= 99'
