# shellcheck shell=bash
# These tests need a guest or another userland, so `make check` leaves them out. They share its
# helpers.

shared=${BATS_TEST_DIRNAME%/systems*}
# shellcheck source=../helpers.bash
BATS_TEST_DIRNAME=$shared source "$shared/helpers.bash"

# set_sysctl NAME=VALUE... changes the whole machine, so it refuses to run outside a guest.
set_sysctl() {
	[ -n "${PERFMAP_GUEST:-}" ] || { echo 'run this with tests/systems/guest' >&2 && return 1; }
	sysctl -qw "$@"
}

# record_slowly [OPTION]... records $PID at a rate that leaves an emulated CPU time for the target,
# ends it, and folds the recording into the file "folded". RECORD_AS may prefix the command.
RECORD_AS=()
record_slowly() {
	# Otherwise the busy target takes half of the one CPU while we attach and resolve.
	renice -n 5 -p "$PID" >/dev/null
	"${RECORD_AS[@]}" perfmap-record -B -N -F 99 "$@" -p "$PID" -- sleep "${RECORD_SECONDS:-4}" \
		2>record.log || { cat record.log >&2 && return 1; }
	end_processes
	perfmap-fold >folded
}

weight() { PATTERN=$1 awk '$0 ~ ENVIRON["PATTERN"] { sum += $NF } END { print sum + 0 }' folded; }

# most_samples PERCENT AMONG PATTERN: of the samples in "folded" that match AMONG, of which there
# are enough to judge by, that many match PATTERN too.
most_samples() {
	local among right

	among=$(weight "$2")
	right=$(grep -E "$2" folded | PATTERN=$3 awk '$0 ~ ENVIRON["PATTERN"] { sum += $NF } END { print sum + 0 }')
	holds "$among >= 50 && 100 * $right >= $1 * $among" && return
	cat record.log >&2
	grep -E "$2" folded | grep -vE "$3" | awk '{ print $NF, $0 }' | sort -rn | head -n 5 >&2
	return 1
}

# check_node RUNTIME [OPTION]... records it: the JS samples are named, and have all their callers.
check_node() {
	start_ready "${RECORD_AS[@]}" "$(runtime "$1")" "$WORKLOADS/three_to_one.js"
	record_slowly --timeout 120 "${@:2}"
	most_samples 95 JS: ';_start;.*;uv_run;'
	holds "20 * $(weight 'CheckImmediate.*unknown') < $(weight CheckImmediate)"
	most_samples 95 'JS:(heavy|light) ' ';_start;.*;uv_run;.*;JS:round .*;JS:(heavy|light) '
}
