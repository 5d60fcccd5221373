#!/usr/bin/env bats
# perfmap-export on made-up recordings, read back by Go's pprof and by Chromium's DevTools.
# bats file_tags=file
# shellcheck disable=SC2154

load helpers
load fold

@test "export: pprof gets functions, lines, mappings, labels and times" {
	needs go
	compose_mixed_server
	perfmap-export --format pprof >cpu.pb.gz
	gzip -t cpu.pb.gz
	TZ=UTC run -0 pprof -top cpu.pb.gz
	contains "$output" 'Type: cpu'
	contains "$output" 'Duration: 2s, Total samples = 1000ms'
	[[ $output =~ 200ms\ 20.00%[^$'\n']*JS:merge\ /srv/node_modules/lib/index.js:5:1 ]]
	TZ=UTC run -0 pprof -raw cpu.pb.gz
	for piece in 'Time: 2026-03-02 00:00:00.01' 'Period: 10000000' 'samples/count cpu/nanoseconds' \
		'pid:[10] process:[shop] thread:[shop] tid:[10]' ':10:1 /srv/app.js:10' 'libshop.so'; do
		contains "$output" "$piece"
	done
}

@test "export: pprof has the unit of waits, of a field and of a counter" {
	needs go
	perfmap-export -f pprof -i "$FIXTURES/fold/write.data" --weight count -o bytes.pb.gz
	contains "$(pprof -top -unit B bytes.pb.gz)" '3001B total'
	perfmap-export -f pprof -i "$FIXTURES/fold/waits.data" -o waits.pb.gz
	total=$(perfmap-fold -i "$FIXTURES/fold/waits.data" --weight off-cpu | weight)
	run -0 pprof -top -unit ns waits.pb.gz
	contains "$output" 'Type: off_cpu'
	contains "$output" "${total}ns total"
	compose_shop
	perfmap-export -f pprof -o cycles.pb.gz
	contains "$(pprof -top -tagfocus thread=worker cycles.pb.gz)" '700, 11.67% of 6000 total'
}

@test "export: DevTools reads a cpuprofile, in which a gap is idle time" {
	compose_mixed_server
	perfmap-export --format cpuprofile -o main.cpuprofile
	[ "$(jq -c '[.endTime - .startTime, (.timeDeltas | add, max)]' main.cpuprofile)" = '[2000000,2000000,1000000]' ]
	run -0 node "$TESTS/browser/cpuprofile.js" main.cpuprofile
	contains "$output" 'parse file:///srv/app.js:10'
	contains "$output" 'span 500 parse'
	contains "$output" 'span 200 merge'
	contains "$output" 'span 1000 (idle)'
	lacks "$output" memcpy
}

@test "export: a cpuprofile is of the busiest thread, and says so" {
	compose <<-'END'
		event cpu-clock
		comm 10 11 worker
		library 10 4096 rare|"often"\xff
		sample 0 10 10 1 4096
		sample 0 10 11 1 4097
		sample 0 10 11 1 4097
	END
	run -0 --separate-stderr perfmap-export -f cpuprofile
	contains "$stderr" 'thread 11 (worker), the busiest of 2'
	[ "$(jq -r '.nodes[2].callFrame.functionName' <<<"$output")" = '"often"\xff' ]
	run -0 perfmap-export -f cpuprofile --tid 10
	[ "$(jq -r '.nodes[2].callFrame.functionName' <<<"$output")" = rare ]
}

@test "export: what cannot be done is refused, and leaves the output alone" {
	compose_shop
	echo kept >out
	run -2 perfmap-export -o out
	run -2 perfmap-export -f json -o out
	run -1 perfmap-export -f pprof -i missing -o out
	run -1 perfmap-export -f cpuprofile -i "$FIXTURES/fold/write.data" -o out
	contains "$output" 'holds time'
	[ "$(cat out)" = kept ]
	run -1 perfmap-export -f pprof -o /dev/full
	contains "$output" 'No space left'
	run -1 script -qec 'perfmap-export -f pprof' /dev/null
	contains "$output" 'not written to a terminal'
}
