#!/usr/bin/env bash
# perfmap-memprof beside md5sum, which reads the same file and does little with it.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"

tar -xJf "$FIXTURES/streams/small.tar.xz" v3-cxx.bin v3-sys-coro.bin
xz -dc "$FIXTURES/streams/v3-mixed.bin.xz" >v3-mixed.bin

# enlarge NAME TIMES writes NAME.TIMES: that stream with its records repeated.
enlarge() {
	local first

	first=$(xz -dcf "$FIXTURES/streams/$1".facts.txt* | sed -n 's/.*first record at offset //p')
	tail -c "+$((first + 1))" "$1.bin" | head -c -1 >records
	{
		head -c "$first" "$1.bin"
		seq "$2" | sed 's/.*/records/' | xargs cat
		printf '\200'
	} >"$1.$2"
}

# baseline FILE WHAT sets MD5.
baseline() {
	measure md5sum "$1"
	MD5=$CPU
	figure "md5sum, $(($(stat -c %s "$1") / 1000000)) MB of $2" "$MD5 s"
}

# scaling LABEL FORMAT SMALL LARGE compares an input with one of ten times its size.
scaling() {
	local small_cpu small_memory

	measure perfmap-memprof --format "$2" "$3"
	small_cpu=$CPU small_memory=$MEMORY
	measure perfmap-memprof --format "$2" "$4"
	figure "$1" "$CPU s, $MEMORY MiB"
	goal "  time at ten times the input" "$(calc "$CPU / $small_cpu")" '<= 12'
	goal "  memory at ten times the input" "$(calc "$MEMORY / $small_memory")" '<= 1.2'
}

enlarge v3-mixed 2
enlarge v3-mixed 20
baseline v3-mixed.20 "memprof events"
scaling map map v3-mixed.2 v3-mixed.20
goal "  map / md5sum" "$(calc "$CPU / $MD5")" '<= 0.7'
scaling report report v3-mixed.2 v3-mixed.20
goal "  report / md5sum" "$(calc "$CPU / $MD5")" '<= 1.4'
goal "  report's MiB" "$MEMORY" '< 32'
rm v3-mixed.20

enlarge v3-cxx 800
baseline v3-cxx.800 "repeated C symbols"
measure perfmap-memprof --format report v3-cxx.800
goal "  report / md5sum" "$(calc "$CPU / $MD5")" '<= 0.25'
rm v3-cxx.800

enlarge v3-sys-coro 2000
enlarge v3-sys-coro 20000
baseline v3-sys-coro.20000 "sysprof samples"
scaling folded folded v3-sys-coro.2000 v3-sys-coro.20000
rm v3-sys-coro.20000

# In a leak nothing repeats: there is a new site for every 50 blocks, and half of the blocks stay.
"$(runtime luajit)" "$WORKLOADS/lua/growing_stream.lua" 300000 >growing.1
"$(runtime luajit)" "$WORKLOADS/lua/growing_stream.lua" 3000000 >growing.10
baseline growing.10 "ever more sites and blocks"
measure perfmap-memprof --format report growing.1
small_cpu=$CPU
measure perfmap-memprof --format report growing.10
figure "report" "$CPU s, $MEMORY MiB"
figure "  report / md5sum" "$(calc "$CPU / $MD5")"
figure "  bytes for each live block" "$(calc "int($MEMORY * 1048576 / 1500000)")"
goal "  time at ten times the input" "$(calc "$CPU / $small_cpu")" '<= 20'
