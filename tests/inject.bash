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

leave_sandbox_and_groups() {
	local group

	for group in "${GROUPS_MADE[@]}"; do
		thaw "$group"
	done
	leave_sandbox
	for group in "${GROUPS_MADE[@]}"; do
		wait_until rmdir "$group" 2>/dev/null
	done
}

# make_group CONTROLLER sets GROUP to a new cgroup below ours, and IN_GROUP to a prefix that joins it.
make_group() {
	local own

	if own=$(grep -E "^[0-9]+:([^:]*,)?$1[,:]" /proc/self/cgroup); then
		GROUP=/sys/fs/cgroup/$1${own#*:*:}
	else
		GROUP=$(findmnt -nft cgroup2 -o TARGET)$(sed -n 's/^0:://p' /proc/self/cgroup)
		[[ $1 == freezer || $1 == unified ]] || grep -qw "$1" "$GROUP/cgroup.subtree_control" ||
			skip "the kernel gives no $1 controller to groups below ours"
	fi
	GROUP=$(mktemp -d "$GROUP/perfmap-test.XXXXXX") || skip "the kernel lets us make no cgroup"
	GROUPS_MADE+=("$GROUP")
	# shellcheck disable=SC2016,SC2034
	IN_GROUP=(sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$GROUP")
}

# set_in GROUP VERSION-1-FILE VALUE VERSION-2-FILE VALUE
set_in() {
	if [ -e "$1/$2" ]; then echo "$3" >"$1/$2"; elif [ -e "$1/$4" ]; then echo "$5" >"$1/$4"; fi
}

thaw() { set_in "$1" freezer.state THAWED cgroup.freeze 0; }

# own_tmp_script MOUNT-OPTIONS [STEP] prints a script that runs its arguments with a /tmp of their
# own, in which only the sandbox is as outside.
own_tmp_script() {
	echo "exec 9<'$WORK' && mount -t tmpfs -o $1 tmpfs /tmp && mkdir '$WORK' &&
		mount --no-canonicalize --bind /proc/self/fd/9 '$WORK' && exec 9<&- && ${2:-true} && exec \"\$@\""
}
