#!/usr/bin/env bats
# From a running program to the answer: every output must name the same culprit, with the same share.

load helpers
load fold

# comes_first FUNCTION FILE:LINE
comes_first() {
	local share

	perfmap-summary --json >summary.json
	contains "$(jq -r '.functions[0].name' summary.json)" "$1"
	contains "$(jq -r '.lines[0] | "\(.file):\(.line)"' summary.json)" "$2"
	share=$(jq '100 * .functions[0].self' summary.json)

	perfmap-fold --frames script --weight period >folded
	holds "(100 * $(weight "$1[^;]*\$" <folded) / $(weight <folded) - $share) ^ 2 < 0.0001"
	contains "$(perfmap-fold --frames script --lines)" "$2 "

	perfmap-resolve -q --frames script -o script.data
	read -r first < <(perf report -i script.data --stdio --no-children -g none -s sym 2>/dev/null | grep %)
	contains "$first" "$1"
	holds "(${first%%\%*} - $share) ^ 2 < 0.0001"

	is_expected go || return 0
	perfmap-export --format pprof --frames script -o cpu.pb.gz
	read -r _ flat _ _ _ name < <(pprof -top cpu.pb.gz | sed '1,/flat%/d')
	contains "$name" "$1"
	holds "(${flat%\%} - $share) ^ 2 < 0.0001"
}

@test "answers: a function whose time is all in JSON.parse comes first everywhere" {
	start_ready node "$WORKLOADS/answers/parse.js"
	perfmap-record -q -F 499 -p "$PID" -- sleep 1.5
	comes_first JS:parseBody parse.js:7
}

@test "answers: so does a Lua function whose time is all in a C call" {
	start_ready luajit -joff "$WORKLOADS/answers/search.lua"
	perfmap-record -q -F 499 -p "$PID" -- sleep 1
	comes_first Lua:scan_body search.lua:8
}

# Each stall of LOG that lies within the recording must be in the summary, within 10%. Any other that
# the summary lists must be one that the recording cut, or that came before the loop was found.
lists_the_stalls() {
	perfmap-summary --json >summary.json
	awk '/^stall/ { print "{\"start\":" $2 ",\"seconds\":" $3 "}" }' "$LOG" >truth.json
	read -r first last < <(perf script -G -F time --tid "$PID" | sed -n 's/://; 1p; $p' | xargs)
	jq -e --slurpfile truth truth.json --argjson first "$first" --argjson last "$last" '
		def overlaps($other): .start < $other.start + $other.seconds and $other.start < .start + .seconds;
		. as $summary
		| [$truth[] | select(.start > $first + 0.3 and .start + .seconds < $last)]
		| length >= 2 and all(. as $true | [$summary.stalls[] | select(overlaps($true))]
			| length == 1 and (.[0].seconds / $true.seconds - 1 | fabs) < 0.1
				and (.[0].stack | any(test("rebuildIndex"))))
		and ($summary.stalls | all(. as $stall | $truth | any(overlaps($stall))))' summary.json ||
		{ jq -c '.stalls[]' summary.json && cat truth.json && false; }
}

has_stalled() { [ "$(grep -c ^stall "$LOG")" -ge "$1" ]; }

@test "answers: each stall of a busy server is listed, and no other" {
	start_ready nice -n -20 node "$WORKLOADS/answers/stalls.js" http 1000
	perfmap-record -q -p "$PID" -- sleep 3.5
	wait_until has_stalled $(($(grep -c ^stall "$LOG") + 1))
	lists_the_stalls

	sed -i '/^stall/s/ 0\.3/ 0.4/' "$LOG"
	run -1 lists_the_stalls
}

@test "answers: so is a chain of microtasks that allocates, also in a recording of the scripts alone" {
	for node in $(matrix node16 node20 node26); do
		needs "$node"
		# A thread has no samples while it waits for the collector's helpers, which may be starved.
		start_ready nice -n -20 "$(runtime "$node")" --single-threaded-gc \
			"$WORKLOADS/answers/stalls.js" immediate 700 awaiting
		perfmap-record -q -F 499 --frames script -p "$PID" -- sleep 2.7
		wait_until has_stalled $(($(grep -c ^stall "$LOG") + 1))
		lists_the_stalls
		end_processes
	done
}

@test "answers: a loop that is busy with short turns of any kind has no stall" {
	for kind in immediate timer async; do
		start_ready node "$WORKLOADS/answers/stalls.js" "$kind"
		perfmap-record -q -p "$PID" -- sleep 1
		contains "$(perfmap-summary)" 'or more: none'
		end_processes
	done
}

@test "answers: a Worker goes by its script" {
	start_ready node -e 'new (require("worker_threads").Worker)(process.argv[1])' \
		"$WORKLOADS/answers/parse.js"
	perfmap-record -q -p "$PID" -- sleep 1
	[ "$(perfmap-summary --json | jq -r '.threads[0].script')" = "$WORKLOADS/answers/parse.js" ]
}
