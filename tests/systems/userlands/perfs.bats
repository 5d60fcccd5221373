#!/usr/bin/env bats
# What one version of perf records, every other reads once it is resolved.

load ../helpers

PERFS=(perf perf-trixie perf-sid)
HOT='JS:(heavy|light) '

# record_node PERF [OPTION]... leaves perf.data and perf.data.raw.
record_node() {
	start_ready node "$WORKLOADS/three_to_one.js"
	perfmap-record --perf "$(runtime "$1")" -F 499 "${@:2}" -p "$PID" -- sleep 0.7 2>record.log
	end_processes
}

# names_js PERF INPUT: that perf reads it without a complaint, and shows the hot functions.
names_js() {
	"$(runtime "$1")" script -i "$2" --no-inline -G -F ip,sym >leaves 2>complaints
	diff /dev/null complaints
	holds "$(wc -l <leaves) >= 50 && $(share "$HOT" <leaves) >= 80"
}

@test "each perf reads the resolved files and pipes of every perf" {
	for ((made = 0; made < ${#PERFS[@]}; made++)); do
		record_node "${PERFS[made]}"
		perfmap-resolve -q -i perf.data.raw -o - >pipe
		for reader in "${PERFS[@]}"; do
			echo "# ${PERFS[made]} to $reader"
			names_js "$reader" perf.data
			names_js "$reader" - <pipe
		done
	done
}

@test "the next command that is printed starts no addr2line on perf 7" {
	record_node perf-sid
	read -ra next < <(sed -n 's/^ *next: perf //p' record.log | grep -m 1 '^report')
	strace -f -e trace=execve -o calls "$(runtime perf-sid)" "${next[@]}" --stdio >report
	grep -qE "$HOT" report
	run -1 grep -m 1 addr2line calls
}

@test "deferred call chains get their user frames, and older perfs read them" {
	"$(runtime perf-sid)" record -q -e cpu-clock --call-graph fp,defer -- true
	"$(runtime perf-sid)" evlist -v | grep -q 'defer_callchain: 1' ||
		skip 'the kernel does not defer call chains'
	record_node perf-sid --call-graph fp,defer
	"$(runtime perf-sid)" report -i perf.data.raw --stats | grep -q CALLCHAIN_DEFERRED
	perfmap-fold >folded
	most_samples 80 . ";JS:round .*;$HOT"
	for reader in "${PERFS[@]}"; do
		names_js "$reader" perf.data
	done
}

@test "each perf reads memprof's recordings without a warning" {
	perfmap-memprof --format perf-data -o perf.data "$FIXTURES/streams/seeds/v3-names.bin"
	for reader in "${PERFS[@]}"; do
		"$(runtime "$reader")" report --stdio --no-inline >shown 2>complaints
		diff /dev/null complaints
		grep -q Lua: shown
	done
}

@test "the plugin and perfmap-fold give the same names on each perf" {
	record_node perf
	perfmap-fold | grep -v '_\[k\]' >expected
	for reader in "${PERFS[@]}"; do
		"$(runtime "$reader")" script --no-inline --dlfilter "$BUILD/lib/perfmap-fold.so" |
			grep -v '_\[k\]' >folded
		diff expected folded
	done
}

@test "each perf reads a pipe that was resolved from the pipe of any other" {
	for maker in "${PERFS[@]}"; do
		"$(runtime "$maker")" record -q --no-bpf-event -e cpu-clock:u -F 4999 -g -o - -- \
			awk 'BEGIN { while (i++ < 1e6); }' | perfmap-resolve -q -i - -o - >pipe
		for reader in "${PERFS[@]}"; do
			echo "# $maker to $reader"
			"$(runtime "$reader")" script -i - --no-inline -G -F comm <pipe >samples 2>complaints
			diff /dev/null complaints
			holds "$(grep -c awk samples) >= 20"
		done
	done
}
