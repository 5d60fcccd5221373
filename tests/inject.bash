# shellcheck shell=bash
# What the tests of perfmap-inject share.

# start_service [COMMAND]... starts obedient.js with that command (node), and sets PID, LOG, and
# SERVICE to the folder through which `tell` reaches it.
start_service() {
	SERVICE=$(mktemp -d "$WORK/service.XXXXXX")
	chmod 777 "$SERVICE"
	mkfifo -m 666 "$SERVICE/in"
	start_ready "${@:-node}" "$WORKLOADS/obedient.js" "$SERVICE"
}

# order CODE has the service evaluate it. tell CODE waits for that, and prints the result.
order() {
	rm -f "$SERVICE/out"
	echo "$1" 1<>"$SERVICE/in"
}

tell() {
	order "$1"
	wait_until test -e "$SERVICE/out"
	cat "$SERVICE/out"
}

is_mapped() { grep -q "[~^+*]'\?$1 " "${2:-/tmp/perf-$PID.map}" 2>/dev/null; }
is_journalled() { grep -q "[~^+*]$1 " "${2:-/tmp/perf-$PID.journal}" 2>/dev/null; }
status_is() { [[ $(perfmap-inject --status "$PID" 2>/dev/null) =~ ^$PID\ $1\ [0-9]+$ ]]; }
last_stop() { awk -F'\t' '$2 == "stop" { why = $3 } END { print why }' "${1:-/tmp/perf-$PID.journal}"; }
has_agent() { grep -q perfmap-agent "/proc/$PID/maps"; }
is_untouched() { ! has_agent && [ ! -e "/tmp/perf-$PID.map" ] && [ ! -e "/tmp/perf-$PID.journal" ]; }

# The service still answers, and has printed nothing.
is_unharmed() {
	[ "$(tell '6 * 7')" = 42 ] && [ "$(cat "$LOG")" = ready ] && return
	cat "$LOG" >&2
	return 1
}

cpu_ticks() { echo $(($(stat_field "$1" 14) + $(stat_field "$1" 15))); }
has_run_until() { [ "$(cpu_ticks "$PID")" -ge "$1" ]; }

# record_flat FILE samples PID with stock perf, for half a second of its CPU time.
record_flat() {
	local perf

	rm -f "$1"
	perf record -q -B -N --no-bpf-event -e cpu-clock:u -F 999 -o "$1" -p "$PID" 3>&- &
	perf=$!
	adopt "$perf"
	wait_until test -s "$1"
	wait_until has_run_until $(($(cpu_ticks "$PID") + 50))
	kill -TERM "$perf"
	wait "$perf" || true
}

# Makes PID the child of the unshare that was started.
enter_child() {
	PID=$(children_of "$PID" | tr -d ' ')
	adopt "$PID"
}

# Sets NET to a command prefix that runs in a new network namespace, where the inspector's port is ours.
make_network() {
	start_ready unshare --net sh -c 'ip link set lo up && echo ready && exec sleep 600'
	NET=(nsenter "--net=/proc/$PID/ns/net")
}

open_ports() { "${NET[@]}" ss -Hltn | awk '{ sub(/.*:/, "", $4); print $4 }' | sort -n | xargs; }
