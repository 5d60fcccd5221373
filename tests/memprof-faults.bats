#!/usr/bin/env bats
# bats file_tags=file

load helpers
load memprof

FORMATS=(map report folded perf-data)

setup_file() { unpack_streams; }

good_start() { stream ljs3 lua 0x1000 s:@a.lua 1 end ljm3 lua-alloc 0x1000 2 0x8000 5; }

@test "an empty, a missing and a foreign input each get their own message, and no output" {
	echo "ALLOCATIONS" >text
	cp "$STREAMS/v3-killed-early.bin" empty
	for format in "${FORMATS[@]}"; do
		run -1 perfmap-memprof -f "$format" -o out empty
		contains "$output" "empty: offset 0: the input is empty"
		run -1 perfmap-memprof -f "$format" -o out missing
		contains "$output" "missing: No such file or directory"
		run -1 perfmap-memprof -f "$format" -o out text
		contains "$output" "text: offset 0: not a memprof or sysprof stream"
		[ "$(ls -A)" = $'empty\ntext' ]
	done
	run -1 perfmap-memprof .
	contains "$output" ".: Is a directory"
	run -1 perfmap-memprof "$FIXTURES/paired/orders.perf.data"
	contains "$output" "perfmap-resolve"
}

@test "an unknown version is refused, with its offset" {
	run -1 perfmap-memprof < <(stream ljs4 end ljm4 end)
	contains "$output" "standard input: offset 3: unknown version 4 of the symbol table"
	for pair in "ljs3 ljm4" "ljs1 ljm2" "ljs2 ljm3" "ljs3 ljp3" "ljs2 ljp1"; do
		run -1 perfmap-memprof < <(stream "${pair% *}" end "${pair#* }" end)
		contains "$output" "offset 11: unknown version ${pair: -1} of "
	done
}

@test "a damaged record is named with its offset, and what came before is kept" {
	while IFS='|' read -r words cause; do
		# shellcheck disable=SC2086
		{ good_start && stream $words; } >s.bin
		run -3 perfmap-memprof --leak-only s.bin
		contains "$output" "@a.lua:2 holds 5B"
		contains "$output" "s.bin: offset 34: $cause"
	done <<-'EOF'
		x7f end|damaged record: no event of this version starts with the byte 0x7f
		x01 1 1 end|damaged record: no event of this version starts with the byte 0x01
		x00 x00 x00|damaged record: no event of this version starts with the byte 0x00
		alloc xff xff xff xff xff xff xff xff xff xff 1 end|damaged record: offset 35: a number of over ten bytes
		+lua 1 0x7000000000 end|damaged record: a name of 481036337152 bytes
		+trace 70000 1 1 end|damaged record: 70000 is too great for a trace's number
	EOF
	run -3 perfmap-memprof -f folded < <(stream ljs3 end ljp2 in-gc 0 in-lua x09 end 0 end)
	contains "$output" "[GC] 1"
	contains "$output" "offset 17: damaged record: no frame starts with the byte 0x09"
}

@test "two streams in one file are not taken for one" {
	run -3 perfmap-memprof --leak-only < <(good_start && stream end && good_start && stream end)
	contains "$output" "@a.lua:2 holds 5B: 1 allocs"
	contains "$output" "offset 35: more data follows the end mark"
}

@test "a cut stream gives every whole record, with status 3, in every format" {
	{ good_start && stream end; } >whole.bin
	{ good_start && stream lua-alloc 0x1000 3 xff; } >inside.bin
	good_start >between.bin
	for format in "${FORMATS[@]}"; do
		perfmap-memprof -f "$format" -o out whole.bin
		mv out whole
		for cut in inside between; do
			run -3 perfmap-memprof -f "$format" -o out $cut.bin
			contains "$output" "$cut.bin: offset 34: the stream is cut short"
			cmp out whole
		done
	done
	run -3 --separate-stderr perfmap-memprof < <(head -c 60000 "$STREAMS/v3-hello.bin")
	contains "$output" "Lua:~hello_loop.lua:0"
	run -3 --separate-stderr perfmap-memprof -f folded < <(head -c -2 "$STREAMS/v3-sys-leaf.bin")
	[ "$(total <<<"$output")" = 311 ]
}

@test "a pipe gives what a file does, however it is divided" {
	for name in v3-dlopen v3old-sys-short; do
		dd if="$STREAMS/$name.bin" bs=61 status=none | perfmap-memprof -f report - | cmp - <(report_of $name)
	done
}

@test "a profile of nothing is no error, and says so" {
	run -0 perfmap-memprof -f folded "$STREAMS/v3-sys-empty.bin"
	contains "$output" "warning: $STREAMS/v3-sys-empty.bin: the profiler recorded nothing"
}

@test "a full disk leaves the old output as it was" {
	for format in "${FORMATS[@]}"; do
		echo old >out
		run -1 bash -c 'ulimit -f 1; exec "$@"' - perfmap-memprof -f "$format" -o out "$STREAMS/v3-sys-coro.bin"
		contains "$output" "File too large"
		[ "$(<out)" = old ]
		run -1 perfmap-memprof -f "$format" -o /dev/full "$STREAMS/v3-sys-coro.bin"
		contains "$output" "No space left on device"
	done
}

@test "a closed pipe ends it quietly" {
	perfmap-memprof "$STREAMS/v3-hello.bin" 2>errors | head -n 1 >first
	[ -s first ]
	[ ! -s errors ]
}

@test "an output that cannot be written, or that is an input, is refused" {
	cp "$STREAMS/v3-stripped".{bin,maps} .
	run -1 perfmap-memprof -o no/such/folder v3-stripped.bin
	contains "$output" "cannot write no/such/folder"
	for input in v3-stripped.{bin,maps}; do
		run -1 perfmap-memprof --maps v3-stripped.maps -o "./$input" v3-stripped.bin
		contains "$output" "the output is the input"
		cmp "$input" "$STREAMS/$input"
	done
}

has_output_open() { [ -n "$(find "/proc/$1/fd" -lname "$WORK/folder/*")" ]; }

@test "a kill leaves no half of an output" {
	mkdir folder
	mkfifo fifo
	exec {writer}<>fifo
	start perfmap-memprof -o folder/out fifo
	good_start >&$writer
	wait_until has_output_open "$PID"
	kill -KILL "$PID"
	wait_until is_gone "$PID"
	[ -z "$(ls -A folder)" ]
}

@test "paths may hold any character" {
	name=$'-a b\n\'é;*'
	cp "$STREAMS/v3-sys-leaf.bin" "./$name.bin"
	perfmap-memprof -f perf-data -o "./$name.data" -- "$name.bin"
	stacks "./$name.data" | grep -q ';bridge_burn$'
}

@test "wrong usage is status 2, and help has examples" {
	for words in "--format text" "--format map --leak-only" "--format folded --human-readable" \
		"--maps m --pid 1" "--pid x" "a" "--frob"; do
		# shellcheck disable=SC2086
		run -2 perfmap-memprof $words "$STREAMS/v1-leak.bin"
	done
	run -1 perfmap-memprof --leak-only "$STREAMS/v3-sys-leaf.bin"
	contains "$output" "--leak-only needs a memprof stream"
	run -0 perfmap-memprof --help
	contains "$output" "Examples:"
}
