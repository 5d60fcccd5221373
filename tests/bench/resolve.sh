#!/usr/bin/env bash
# perfmap-resolve beside perf inject and perf's own unwinder, and at ten times the input.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"

RECORD=(perf record -q --no-bpf-event -k mono -e cpu-clock:u)

samples_in() { perf report -i "$1" --stats | awk '/SAMPLE events/ { print $3; exit }'; }
describe() { echo "$(samples_in "$1") samples, $(du -h "$1" | cut -f 1)"; }

# resolve INPUT sets OURS.
resolve() {
	measure perfmap-resolve -q -i "$1" -o resolved
	OURS=$CPU
	figure "perfmap-resolve" "$CPU s, $MEMORY MiB"
}

# record_rules OUTPUT SECONDS DEPTH PERF-OPTION...
record_rules() {
	start_ready node --no-turbo-inlining "$WORKLOADS/resolve-rules.js" "$3"
	perfmap-inject -q "$PID"
	"${RECORD[@]}" -m 16M "${@:4}" -o "$1" -p "$PID" -- sleep "$2"
	perfmap-inject -q --stop "$PID"
	mkdir -p "$1.perfmap/journals"
	cp "/tmp/perf-$PID.journal" "$1.perfmap/journals"
	end_processes
}

# record_many OUTPUT COUNT
record_many() {
	"${RECORD[@]}" -g -F 2000 -o "$1" -- \
		node --perf-prof --always-sparkplug "$WORKLOADS/resolve-many.js" "$2"
}

jitdump() {
	local small

	record_many jit.data 22000
	echo "A jitdump of $(($(stat -c %s jit-*.dump) >> 20)) MiB; $(describe jit.data)"
	resolve jit.data
	small=$OURS
	ROUNDS=1 measure perf inject --jit -i jit.data -o injected
	figure "perf inject --jit" "$CPU s, $(find . -name 'jitted-*' -type f | wc -l) ELF files"
	goal "perf inject --jit / perfmap-resolve" "$(calc "$CPU / $OURS")" '>= 30'
	find . -name 'jitted-*' -prune -exec rm -r {} +
	rm jit-*.dump
	record_many jit.data 220000
	echo "Ten times the code; $(describe jit.data)"
	resolve jit.data
	goal "time / that of a tenth" "$(calc "$OURS / $small")" '<= 12'
	rm jit-*.dump
}

call_chains() {
	local small small_memory

	record_rules small.data 2 60 -g -F 20000
	echo "Call chains of 80 frames; $(describe small.data)"
	resolve small.data
	small=$OURS small_memory=$MEMORY
	record_rules large.data 20 60 -g -F 20000
	echo "Ten times the samples; $(describe large.data)"
	resolve large.data
	goal "time / that of a tenth" "$(calc "$OURS / $small")" '<= 12'
	goal "memory / that of a tenth" "$(calc "$MEMORY / $small_memory")" '<= 1.2'
	measure perf inject -i large.data -o injected
	figure "perf inject, copying only" "$CPU s"
	goal "perfmap-resolve / perf inject" "$(calc "$OURS / $CPU")" '<= 2'
}

stack_dumps() {
	record_rules dwarf.data 5 40 --call-graph dwarf,16384 -F 2000
	echo "Stack dumps of 16 KiB; $(describe dwarf.data)"
	resolve dwarf.data
	figure "size of the result" "$(($(stat -c %s resolved) >> 10)) KiB"
	measure perf report -i resolved --stdio --no-children
	figure "perf report of the result" "$CPU s"
	ROUNDS=1 measure perf report -i dwarf.data --stdio --no-children --no-inline
	figure "perf report of the original, which stops at JIT code" "$CPU s"
}

jitdump
call_chains
stack_dumps
