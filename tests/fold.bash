# shellcheck shell=bash

# compose [FILE] writes the recording that stdin describes; see workloads/fold/compose.c.
compose() { "$BUILD/tests/fold/compose" >"${1:-perf.data}"; }

# perf looks for a recorded PID's files in the mounts of whichever process has that PID here.
perf_alone() { unshare -pf --mount-proc perf "$@"; }

plugin() { perf_alone script --dlfilter "$BUILD/lib/perfmap-fold.so" "$@"; }

# weight [PATTERN] adds up the folded stacks on stdin that match it.
weight() {
	PATTERN=${1:-} awk '$0 ~ ENVIRON["PATTERN"] { sum += $NF } END { printf "%.0f\n", sum }'
}

# same TEXT compares it with stdin.
same() { diff -u - <(printf '%s\n' "$1"); }

# A process with a main thread and a worker, in two libraries.
compose_shop() {
	compose "$@" <<-'END'
		event cycles
		comm 10 10 shop
		library 10 0x100000 main|serve|_ZN4shop4Cart5totalEi|parse
		thread 10 11 10
		comm 10 11 worker
		comm 20 20 billing
		library 20 0x100000 main|charge
		at 1000000000
		sample 0 10 11 700 0x100003 0x100001
		at 2000000000
		sample 0 10 10 100 0x100002 0x100001 0x100000
		sample 0 10 10 200 0x100002 0x100001 0x100000
		at 3000000000
		sample 0 20 20 5000 0x100001 0x100000
	END
}
