#!/usr/bin/env bats
# shellcheck disable=SC2154 # run --separate-stderr sets $stderr
# bats file_tags=file

load helpers
load memprof

setup_file() { unpack_streams v3-mixed v3-killed; }

events() { sed '/^HEAP SUMMARY:$/,$d' | rows; }

# The streams that have a report, but for those named. Each exception has a test below.
reported_but() {
	local file name

	for file in "$STREAMS"/*.expected.txt; do
		name=$(basename "$file" .expected.txt)
		[[ " v3-killed $* " == *" $name "* ]] || echo "$name"
	done
}

@test "the rows of events are those of each producer's own parser" {
	for name in $(reported_but v1-names v3-cxx v3-flush v3-reuse v3-stripped); do
		echo "$name"
		diff -a <(report_of "$name" | events) <(events <"$STREAMS/$name.expected.txt")
	done
}

@test "where no block changes hands, the summary is the same too" {
	for name in v1-{empty,hello,reuse} v2-{empty,hello,reuse} v2draft-dlopen v3-{bytecode,empty}; do
		diff <(report_of "$name" | rows) <(rows <"$STREAMS/$name.expected.txt")
	done
}

@test "the layout is Tarantool's to the byte" {
	report_of v3-dlopen | cmp - "$STREAMS/v3-dlopen.expected.txt"
	report_of v3-hello --human-readable | sed 's/2.06KiB: 18/1.60KiB: 17/' |
		cmp - "$STREAMS/v3-hello.expected-human.txt"
	report_of v3-hello --leak-only | sed 's/2112B: 18/1640B: 17/' |
		cmp - "$STREAMS/v3-hello.expected-leak-only.txt"
}

@test "unlike Tarantool's: a site holds what is really live" {
	for name in $(reported_but v1-names v3-names v3-cxx); do
		echo "$name"
		same_lines <(report_of "$name" --leak-only | holders) <(section live <"$STREAMS/$name.facts.txt")
	done
	for name in v1-names v3-names v3-cxx; do
		same_lines <(report_of "$name" | holders | cut -f1,2) \
			<(section live <"$STREAMS/$name.facts.txt" | cut -f1,2)
	done
}

@test "unlike Tarantool's: functions and traces that reuse an address or number stay apart" {
	for name in v3-reuse v3-flush; do
		same_lines <(report_of $name | allocations) <(section allocations <"$STREAMS/$name.facts.txt")
		diff <(report_of $name | events) <(events <"$STREAMS/$name.expected-2.10.8.txt")
	done
}

@test "unlike Tarantool's: a C function without a symbol does not get its neighbour's name" {
	same_lines <(report_of v3-stripped | allocations) \
		<(section allocations <"$STREAMS/v3-stripped.facts.txt")
}

@test "unlike Tarantool's: C++ names are demangled" {
	diff <(report_of v3-cxx | rows) <(c++filt <"$STREAMS/v3-cxx.expected.txt" | rows)
}

@test "unlike Tarantool's: an alias lists its empty lines, so that the rows' numbers are right" {
	run -0 report_of v3-names
	contains "$output" $'function_alias_2:4: 4 events\t+216B'
	contains "$output" $'2\t| \n3\t| local n = ...; local r = {}\n4\t| for i = 1, n do r[i] = {} end\n5\t| return r\n\n\nfunction_alias_3:\n'
	stream ljs3 lua 0x1000 's:a\r\nb\rc\n' 0 end ljm3 end >s.bin
	run -0 perfmap-memprof --leak-only s.bin
	contains "$output" $'function_alias_1:\n1\t| a\n2\t| b\n3\t| c'
}

@test "unlike Tarantool 2.8's: a chunk of several lines gets an alias in the first dialect too" {
	run -0 report_of v1-names
	contains "$output" $'\nfunction_alias_1:1: 17 events\t+536B'
	contains "$output" $'ALIASES:\nfunction_alias_1:\n1\t| =two\n2\t| lines;€\n'
	same_lines <(allocations <<<"$output" | cut -f2 | total) \
		<(section allocations <"$STREAMS/v1-names.facts.txt" | cut -f2 | total)
}

@test "unlike Tarantool's: a freed function's name is not inherited" {
	stream ljs1 lua 0x1000 s:@a.lua 1 end ljm1 lua-alloc 0x1000 2 0x8000 5 free 0x1000 99 \
		lua-alloc 0x1000 2 0x9000 7 end >s.bin
	run -0 perfmap-memprof --leak-only s.bin
	[ "$output" = $'HEAP SUMMARY:\nCFUNC 0x1000 holds 7B: 1 allocs, 0 frees\n@a.lua:2 holds 5B: 1 allocs, 0 frees' ]
}

@test "unlike Tarantool's: addresses and sizes are exact beyond 53 bits" {
	stream ljs3 end ljm3 c-alloc 0xff00000000000001 0x7000000000000001 $((2 ** 53 + 1)) \
		alloc 0x7000000000000002 3 free 0x7000000000000002 3 end >s.bin
	run -0 perfmap-memprof --leak-only s.bin
	[ "$output" = $'HEAP SUMMARY:\nCFUNC 0xff00000000000001 holds 9007199254740993B: 1 allocs, 0 frees' ]
}

@test "a server that crashed while profiling leaves a report of every whole record" {
	run -3 --separate-stderr report_of v3-killed
	diff <(events <<<"$output") <(events <"$STREAMS/v3-killed.expected.txt")
	contains "$stderr" "v3-killed.bin: offset 8388588: the stream is cut short"
	run -3 --separate-stderr report_of v3-killed --leak-only
	same_lines <(holders <<<"$output") <(section live <"$STREAMS/v3-killed.facts.txt")
	contains "$stderr" "offset 8388588"
}

@test "a request that the allocator refused changes nothing in the heap" {
	stream ljs3 lua 0x1000 s:@a.lua 1 end ljm3 lua-alloc 0x1000 2 0x8000 5 \
		lua-realloc 0x1000 3 0x8000 5 0 900 lua-alloc 0x1000 2 0 800 free 0 0 end >s.bin
	run -0 perfmap-memprof --leak-only s.bin
	[ "$output" = $'HEAP SUMMARY:\n@a.lua:2 holds 5B: 1 allocs, 0 frees' ]
}

@test "ties are in the order of their names" {
	stream ljs3 lua 0x1000 s:@b.lua 1 lua 0x2000 s:@a.lua 1 end ljm3 lua-alloc 0x1000 2 0x8000 5 \
		alloc 0x8100 5 lua-alloc 0x2000 2 0x8200 5 end >s.bin
	[ "$(perfmap-memprof -f report s.bin | grep -o '^@.\|^INT' | xargs)" = "@a @b INT @a @b INT" ]
}

@test "--human-readable rounds halves up, and whole values have no decimals" {
	stream ljs3 end ljm3 c-alloc 1 16 1023 c-alloc 2 48 1024 c-alloc 3 80 8832 c-alloc 4 112 1048575 \
		c-alloc 5 144 $((3 << 19)) c-alloc 6 176 $((5 << 40)) end >s.bin
	[ "$(perfmap-memprof --leak-only --human-readable s.bin | awk '/holds/ { print $4 }' | xargs)" = \
		"5120GiB: 1.50MiB: 1024.00KiB: 8.63KiB: 1KiB: 1023B:" ]
}

@test "a library that takes another's place, and gives it back, is named at each time" {
	first=(+c 0x5010 s:stays +c 0x7010 s:first) second=(+c 0x5010 s:stays +c 0x7010 s:second)
	stream ljs3 end ljm3 "${first[@]}" c-alloc 0x7010 0x100 1 "${first[@]}" c-alloc 0x7010 0x200 2 \
		"${second[@]}" x01 0x9000 s:/lib/bare.so c-alloc 0x7010 0x300 4 \
		"${first[@]}" c-alloc 0x7010 0x400 8 end >s.bin
	run -0 perfmap-memprof -f folded s.bin
	contains "$output" $'\nfirst 11\nsecond 4'
}

@test "a terminal is not sent a chunk's control bytes" {
	stream ljs3 lua 0x1000 's:=\033[2J' 1 end ljm3 lua-alloc 0x1000 2 0x8000 5 end >s.bin
	run -0 script -qec "perfmap-memprof --leak-only s.bin" /dev/null
	contains "$output" '=\x1b[2J:2 holds 5B'
}

# shellcheck disable=SC2016
@test "the guide's commands work, and show what it says" {
	guide=$TESTS/../docs/memory-leaks.md
	cp "$STREAMS/v3-quotes.bin" memprof.bin
	run -0 bash -c "$(sed -n 's/^\$ //p' "$guide")"
	[ "$output" = "$(sed -n '/^\$ /,/^```/{/^[$`]/!p}' "$guide")" ]
	run -0 bash -eo pipefail -c "$(sed -n 's/\\|/|/; s/^|.*`\(perfmap-memprof .*\)` |$/\1/p' "$guide")"
	contains "$output" $'@quotes.lua:5: 4000 events'
	contains "$(tr -s ' ' <<<"$output")" "Lua:quotes.lua:3 quotes.lua:6"
	grep -q quotes.lua:4 live.html
}

@test "the profiler's own symbol dump is told from the VM's internal blocks" {
	run -0 perfmap-memprof --format folded "$STREAMS/v3-hello.bin"
	contains "$output" $'INTERNAL 2368\n[memprof\'s symbol dump] 86767\nsay_hello 38'
	run -0 --separate-stderr perfmap-memprof --format report "$STREAMS/v3-hello.bin"
	contains "$stderr" "86767 of INTERNAL's bytes are memprof's own"
	run -0 --separate-stderr perfmap-memprof --format report "$STREAMS/v1-hello.bin"
	[ -z "$stderr" ]
}
