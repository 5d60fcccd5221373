# shellcheck shell=bash
# Measures a cost of a percent on a machine whose speed swings by tens. Two copies of a server share
# one CPU and are loaded at the same time, so that each swing hits both. One bears the cost. They swap
# roles after each round, since one copy is always a little faster, and two rounds make a pair.

PAIRS=${PAIRS:-15}
SERVERS=() URLS=()

allowed=$(sed -n 's/^Cpus_allowed_list:\s*//p' /proc/self/status)
TWINS_CPU=${allowed##*[,-]} CLIENT_CPU=${allowed%%[,-]*}

# start_twins SCRIPT PATH
start_twins() {
	for _ in 0 1; do
		NODE_PATH=/usr/share/nodejs start_ready taskset -c "$TWINS_CPU" node "$WORKLOADS/$1"
		SERVERS+=("$PID") URLS+=("http://127.0.0.1:$(cut -d ' ' -f 2 "$LOG")$2")
	done
	load_twins 10
}

# load_twins SECONDS leaves the requests a second of each in rate.0 and rate.1.
load_twins() {
	local twin clients=()

	for twin in 0 1; do
		taskset -c "$CLIENT_CPU" wrk -t 1 -c 16 -d "$1" "${URLS[twin]}" |
			awk '/^Requests\/sec/ { print $2 }' >"rate.$twin" &
		clients+=($!)
	done
	wait "${clients[@]}"
}

# After the attach's fork each page faults once more, hence the warm-up. The agent stops looking at
# stacks after five seconds of work, so WARM_UP=$SETTLED gives the cost of a long session.
WARM_UP=1
# shellcheck disable=SC2034
SETTLED=7

round() {
	load_twins "$WARM_UP"
	load_twins 2
}

# kept COMMAND... prints the percentage of its throughput that a server keeps in one pair of rounds.
# The command gets the PID that is to bear the cost, and calls round.
kept() {
	local first

	"$@" "${SERVERS[0]}"
	first=$(calc "$(<rate.0) / $(<rate.1)")
	"$@" "${SERVERS[1]}"
	calc "100 * sqrt($first * $(<rate.1) / $(<rate.0))"
}

# pairs COUNT COMMAND... sets MEDIAN, and RANGE to the spread in words.
# shellcheck disable=SC2034
pairs() {
	local pair least greatest

	for ((pair = 0; pair < $1; pair++)); do kept "${@:2}"; done >shares
	read -r MEDIAN least greatest < <(spread <shares)
	RANGE=$(printf '%d pairs from %.1f%% to %.1f%%' "$1" "$least" "$greatest")
}
