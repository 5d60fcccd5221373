#!/usr/bin/env bash
# Our innermost JavaScript frames against those of V8's own profiler, in one process and at the same
# instants: perf samples on the signal with which that profiler ticks. VIA chooses the route.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"

# perf would mount tracefs for the whole machine.
in_tracefs() {
	# shellcheck disable=SC2016
	unshare --mount sh -c 'mountpoint -q "$0" || mount -t tracefs none "$0" && exec "$@"' \
		/sys/kernel/tracing "$@"
}

for node in ${NODES:-node22 node26}; do
	is_expected "$node" || continue
	for program in ${PROGRAMS:-compiler server}; do
		rm -f go 'done'
		WAIT_SECONDS=120 NODE_PATH=/usr/share/nodejs start_ready "$(runtime "$node")" \
			"$WORKLOADS/v8/profiled.js" "$program" "${MILLISECONDS:-3500}"
		in_tracefs perfmap-record -q ${VIA:+--via "$VIA"} -e signal:signal_deliver --filter 'sig == 27' \
			-p "$PID" -- timeout 60 sh -c 'touch go; until [ -e done ]; do sleep 0.1; done'
		# V8's profile has the places of the code as it ran.
		perfmap-resolve -q -i perf.data.raw -o plain.data --no-source-maps
		read -r pairs same they_lack we_lack < <(perf script -i plain.data --no-inline --ns --tid "$PID" -F time,ip,sym 2>/dev/null |
			node "$TESTS/bench/v8-profiler.js" 'done')
		end_processes
		figure "$program, $node: pairs" "$pairs, with the same top frame in $same%; V8 lacks ours in $they_lack%"
		goal "$program, $node: we lack V8's top frame, in percent" "$we_lack" '<= 1'
	done
done
