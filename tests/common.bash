# shellcheck shell=bash
# What tests and benchmarks share: where things are, and processes that are sure to be ended.
# The caller sets WORK to a folder of its own.

TESTS=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
BUILD=${PERFMAP_BUILD:-$(dirname "$TESTS")/build}
RUNTIMES=${PERFMAP_RUNTIMES:-/opt/perfmap-runtimes}
export TESTS BUILD RUNTIMES FIXTURES=$TESTS/fixtures WORKLOADS=$TESTS/workloads
export PATH=$BUILD/bin:$PATH:/usr/sbin:/sbin LC_ALL=C.UTF-8 PERF_PAGER=cat
unset NODE_OPTIONS DEBUGINFOD_URLS

# runtime NAME prints the path of one of:
#   node (the installed one) node-debian node16 node18 node20 node22 node24 node26
#   luajit tarantool luajit-conda luajit-openresty nginx perf perf-conda
#   lua5.1 to lua5.4 lua-conda go samply
runtime() {
	local path

	case $1 in
	node20) if [[ $(node -v) == v20.* ]]; then path=$(command -v node); else path=$RUNTIMES/$1/bin/node; fi ;;
	node-* | node[0-9]*) path=$RUNTIMES/$1/bin/node ;;
	luajit-*) path=$RUNTIMES/$1/bin/luajit ;;
	lua-*) path=$RUNTIMES/$1/bin/lua ;;
	go | samply) path=$RUNTIMES/$1/bin/$1 ;;
	perf-*) path=$RUNTIMES/$1/bin/perf ;;
	*) path=$(command -v "$1") ;;
	esac
	[ -x "$path" ] || { echo "$1 is missing: run make setup" >&2 && return 1; }
	echo "$path"
}

# Without micromamba, make setup cannot fetch conda-forge's builds, and tests do without them. In CI
# every runtime is expected, so there its absence fails the test.
is_expected() {
	[ -n "${CI:-}" ] || [ ! -e "$RUNTIMES/debian-only" ] || runtime "$1" >/dev/null 2>&1
}

# matrix NAME... prints those that are expected; the installed Node stands in for the other Nodes.
matrix() {
	local name

	for name; do
		if is_expected "$name"; then echo "$name"; elif [[ $name == node* ]]; then echo node; fi
	done | uniq
}

# wait_until COMMAND... repeats it until it succeeds, for WAIT_SECONDS (30) at most.
wait_until() {
	local deadline=$((SECONDS + ${WAIT_SECONDS:-30}))

	until "$@"; do
		[ $SECONDS -lt $deadline ] || { echo "timed out waiting for: $*" >&2 && return 1; }
		sleep "${WAIT_STEP:-0.02}"
	done
}

# adopt PID... has end_processes kill them and remove their files from /tmp.
adopt() {
	local pid

	for pid; do
		echo "$pid $(start_time "$pid")" >>"$WORK/.pids"
	done
}

# start COMMAND... runs it in the background. Sets PID, and LOG to the file that has its output.
start() {
	LOG=$(mktemp "$WORK/log.XXXXXX")
	"$@" </dev/null >"$LOG" 2>&1 3>&- &
	PID=$!
	adopt "$PID"
}

# The same, and waits until it has printed a line that starts with "ready".
start_ready() {
	start "$@"
	wait_until grep -q '^ready' "$LOG" || { cat "$LOG" >&2 && return 1; }
}

# stat_field PID N prints field N of /proc/PID/stat, for N from 3; nothing if the process is gone.
stat_field() {
	local line fields

	{ read -r line <"/proc/$1/stat"; } 2>/dev/null || return 0
	read -ra fields <<<"${line##*) }"
	echo "${fields[$2 - 3]}"
}

start_time() { stat_field "$1" 22; }
is_running() { [[ $(stat_field "$1" 3) == [RSDTt] ]]; }
is_gone() { ! is_running "$1"; }
children_of() { cat /proc/"$1"/task/*/children 2>/dev/null || true; }

# named_below PID NAME prints the processes of that name, at any depth below the given one.
named_below() {
	local child

	for child in $(children_of "$1"); do
		if [ "$(cat "/proc/$child/comm" 2>/dev/null)" = "$2" ]; then echo "$child"; fi
		named_below "$child" "$2"
	done
}

# Prints a process and all below it, parents first, and stops them so that they start no others.
stop_tree() {
	local child

	kill -STOP "$1" 2>/dev/null || true
	echo "$1"
	for child in $(children_of "$1"); do
		stop_tree "$child"
	done
}

# Parents die first: a child's death can orphan a process group, which the kernel then wakes.
end_tree() {
	local pid pids

	mapfile -t pids < <(stop_tree "$1")
	kill -KILL "${pids[@]}" 2>/dev/null || true
	wait "$1" 2>/dev/null || true
	for pid in "${pids[@]}"; do
		rm -f "/tmp/perf-$pid."*
	done
}

# The start time tells our process from a later owner of its id.
end_processes() {
	local pid started now

	[ -e "$WORK/.pids" ] || return 0
	while read -r pid started; do
		now=$(start_time "$pid")
		if [ -z "$now" ]; then
			rm -f "/tmp/perf-$pid."*
		elif [ "$now" = "$started" ]; then
			end_tree "$pid"
		fi
	done <"$WORK/.pids"
	rm "$WORK/.pids"
}

# calc EXPRESSION prints its value; holds CONDITION fails aloud if it is false. Both are awk's.
calc() { awk "BEGIN { print ($1) }"; }
holds() { awk "BEGIN { exit !($1) }" || { echo "does not hold: $1" >&2 && return 1; }; }
