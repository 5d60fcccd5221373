# shellcheck shell=bash
# What the LuaJIT tests and benchmarks share.

# shellcheck disable=SC2034
LUAJITS=(luajit tarantool luajit-conda luajit-openresty)
RECORD_AS=()

# start_lua RUNTIME SCRIPT [ARGUMENT]... starts a workload of workloads/lua, from that folder.
start_lua() {
	local program

	program=$(runtime "$1")
	start_ready env -C "$WORKLOADS/lua" LUA_PATH='./?.lua;;' LUA_CPATH="$BUILD/tests/?.so" \
		"$program" "${@:2}"
}

# cpu_ticks PID... prints their CPU time, in hundredths of a second.
cpu_ticks() {
	local pid total=0

	for pid; do
		total=$((total + $(stat_field "$pid" 14) + $(stat_field "$pid" 15)))
	done
	echo "$total"
}

has_run_until() { [ "$(cpu_ticks "${@:2}")" -ge "$1" ]; }

# run_for TICKS PID... waits until they have used that much more CPU time, so that a busy machine
# gives as many samples as an idle one.
run_for() { wait_until has_run_until $(($(cpu_ticks "${@:2}") + $1)) "${@:2}"; }

export -f cpu_ticks has_run_until run_for stat_field wait_until

# record_lua TICKS [OPTION]... records $PID to perf.data for that long. It stands still until then:
# how long the start takes depends on the machine's load, and samples from it have no Lua stack.
# The array RECORD_AS may hold a prefix for the command.
record_lua() {
	kill -STOP "$PID"
	"${RECORD_AS[@]}" perfmap-record -F 1999 "${@:2}" -p "$PID" -- \
		bash -c "kill -CONT $PID; run_for $1 $PID" 2>record.log ||
		{ cat record.log >&2 && return 1; }
}

# with_markers RECORDING prints each sample's marker, a tab and its stack. The raw file may start
# with a few samples from before the walker, which the result leaves out.
with_markers() {
	stacks "$1" >"$1.stacks"
	"$BUILD/tests/lua-marks" "$1.raw" | sort -sn -k 1,1 | cut -d ' ' -f 2 |
		tail -n "$(wc -l <"$1.stacks")" | paste - "$1.stacks"
}

# judge RECORDING prints the workload and "right" or "wrong", for each sample that has a marker.
judge() {
	with_markers "$1" | awk -F '\t' -f "$WORKLOADS/lua/judge.awk" "$WORKLOADS/lua/marked.paths" -
}

# mostly PERCENT PATTERN fails unless that many of the lines on stdin match, and shows the others.
mostly() {
	local lines

	lines=$(cat)
	holds "$(wc -l <<<"$lines") >= 20" && holds "$(share "$2" <<<"$lines") >= $1" && return
	PATTERN=$2 awk '$0 !~ ENVIRON["PATTERN"]' <<<"$lines" | sort | uniq -c | sort -rn | head >&2
	return 1
}

# start_nginx WORKERS jit|interpreted TIMER-SECONDS starts it in a network namespace of its own.
start_nginx() {
	sed -e "s|@WORKERS@|$1|; s|@MODE@|$2|; s|@TIMER@|$3|g; s|@WORK@|$WORK|; s|@BUILD@|$BUILD|" \
		"$WORKLOADS/lua/nginx.conf" >nginx.conf
	# shellcheck disable=SC2016
	start env -C "$WORKLOADS/lua" unshare -n sh -c 'ip link set lo up && exec "$@"' sh \
		"$(runtime nginx)" -e stderr -c "$WORK/nginx.conf"
	MASTER=$PID NGINX_LOG=$LOG
	wait_until has_workers "$1" || { cat "$LOG" >&2 && return 1; }
}

# The workers that have started so far, oldest first.
workers() { sed -n 's/^ready //p' "$NGINX_LOG"; }
has_workers() { [ "$(workers | wc -l)" -ge "$1" ]; }

# load_nginx PATH
load_nginx() { start nsenter -n -t "$MASTER" wrk -t 1 -c 4 -d 10m "http://127.0.0.1:8080$1"; }

# weight_of FUNCTION sums the folded stacks on stdin that go through it.
weight_of() { awk -v name="Lua:$1 " 'index($0, name) { sum += $NF } END { print sum + 0 }'; }
