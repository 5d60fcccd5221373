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

# compose_server reads lines of "COUNT TURN FRAME...", for that many samples at 100 Hz with these
# frames, leaf first, under uv_run. A TURN of + changes with each sample, and "COUNT idle" is a gap.
compose_server() {
	awk -v names='uv_run|JS:dispatch node:events:9:1|JS:handle /srv/app.js:1:1|JS:parse /srv/app.js:10:1|JS:rebuild /srv/app.js:20:1|JS:merge /srv/node_modules/lib/index.js:5:1|memcpy' '
	BEGIN {
		print "event cpu-clock\nwall 1772409600\ncomm 10 10 shop\nlibrary 10 4096 " names
		for (i = split(names, list, "|"); i; i--) {
			sub(/^JS:/, "", list[i]); sub(/ .*/, "", list[i])
			address[list[i]] = 4095 + i
		}
	}
	{
		for (n = 0; n < $1; n++) {
			now++
			if ($2 == "idle") continue
			printf "turn %d\nat %d0000000\nsample 0 10 10 10000000", $2 == "+" ? now % 200 + 1 : $2, now
			for (i = 3; i <= NF; i++) printf " %d", address[$i]
			print "", address["uv_run"]
		}
	}' | compose "$@"
}

# Time in scripts, in a dependency, in native code that they call, and in the loop itself.
compose_mixed_server() {
	compose_server "$@" <<-'END'
		50 + memcpy parse handle dispatch
		20 + merge rebuild handle dispatch
		100 idle
		15 + rebuild rebuild handle dispatch
		10 + handle dispatch
		5 0
	END
}

# Go compiles its tools at first use, which make setup has seen to.
pprof() { GOCACHE=$RUNTIMES/go/cache "$(runtime go)" tool pprof "$@"; }
