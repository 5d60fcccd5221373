# shellcheck shell=bash
# Sourced by each benchmark. Gives it a working folder, and measures beside a peer in the same run.
set -euo pipefail

# shellcheck source=../common.bash
source "$(dirname "${BASH_SOURCE[0]}")/../common.bash"

WORK=$(mktemp -d /tmp/perfmap-bench.XXXXXX)
export HOME=$WORK
cd "$WORK"
trap 'end_processes; rm -rf "$WORK"' EXIT

# measure COMMAND... sets CPU to the least CPU seconds (user and system) of ROUNDS runs (3), and
# MEMORY to the peak resident MiB. Its output is dropped.
measure() {
	local round user system kib TIMEFORMAT='%3U %3S'

	CPU=1e9
	for ((round = 0; round < ${ROUNDS:-3}; round++)); do
		{ time /usr/bin/time -f %M -o .memory "$@" >/dev/null 2>.errors; } 2>.cpu ||
			{ cat .errors >&2 && return 1; }
		read -r user system <.cpu
		CPU=$(calc "$user + $system < $CPU ? $user + $system : $CPU")
	done
	read -r kib <.memory
	# shellcheck disable=SC2034
	MEMORY=$(calc "int($kib / 1024 + 0.5)")
}

# figure LABEL TEXT prints a measurement.
figure() { printf '  %-58s %s\n' "$1" "$2"; }

# goal LABEL VALUE CONDITION, as in `goal 'report / md5sum' 1.2 '<= 1.4'`. A miss is reported like
# any other result, and is no failure.
goal() {
	local verdict=MISSED

	if holds "$2 $3" 2>/dev/null; then verdict=met; fi
	figure "$1" "$(printf '%.4g' "$2") (goal $3: $verdict)"
}

# Prints the median, the least and the greatest of the numbers on stdin.
spread() {
	sort -g | awk '{ v[NR] = $1 } END { print (v[int((NR + 1) / 2)] + v[int(NR / 2) + 1]) / 2, v[1], v[NR] }'
}
