#!/usr/bin/env bats
# bats file_tags=file

load helpers
load memprof

setup_file() { unpack_streams; }

map_of() { perfmap-memprof "$STREAMS/$1.bin"; }

# Fails unless the map on stdin is sorted, free of overlaps, and whole for perf's reader.
well_formed() {
	LC_ALL=C awk '
		function hex(word, i, value) {
			for (i = 1; i <= length(word); i++)
				value = value * 16 + index("0123456789abcdef", substr(word, i, 1)) - 1
			return value
		}
		!/^[0-9a-f]+ [1-9a-f][0-9a-f]* .../ || /[\001-\037]/ || hex($1) < end { print; bad = 1 }
		{ end = hex($1) + hex($2) }
		END { exit bad || !NR }'
}

@test "every recorded stream gives a sorted map without overlaps" {
	for file in "$STREAMS"/*.bin; do
		[ -s "$file" ] || continue
		echo "$file"
		perfmap-memprof "$file" >map 2>errors
		well_formed <map
		grep -q ' Lua:table.remove$' map
		[ ! -s errors ]
	done
}

@test "a function is named for its chunk and the line of its definition" {
	run -0 perfmap-memprof "$FIXTURES/paired/orders.bin"
	contains "$output" $'7f0d0bed44d0 f0 Lua:~orders.lua:4\n7f0d0bed4880 200 Lua:~orders.lua:3\n'
	contains "$output" " lj_BC_ADDVV"$'\n'
}

@test "a function that is loaded or freed while profiling has its exact size" {
	run -0 perfmap-memprof "$FIXTURES/paired/orders.bin"
	contains "$output" "7f0d0bee25b0 b3 Lua:~late_rule:0"
	contains "$output" "7f0d0bede838 fe Lua:~./clock.lua:0"
}

@test "any other function ends at the next function, at any block, or at the cap" {
	stream ljs3 lua 0x1000 s:@a.lua 1 lua 0x1200 s:@a.lua 2 lua 0x90000 s:=b 3 end \
		ljm3 alloc 0x1900 8 free 0x1700 8 end >s.bin
	run -0 perfmap-memprof s.bin
	[ "$output" = $'1000 200 Lua:~a.lua:1\n1200 500 Lua:~a.lua:2\n90000 4000 Lua:~b:3' ]
}

@test "a reused address goes to its last owner, which evicts all that it touches" {
	stream ljs3 lua 0x1000 s:@old.lua 1 lua 0x1100 s:@old.lua 2 end \
		ljm3 free 0x1000 0x80 free 0x1100 0x80 alloc 0x1040 0x100 +lua 0x1040 s:@new.lua 7 end >s.bin
	run -0 perfmap-memprof s.bin
	[ "$output" = "1040 100 Lua:~new.lua:7" ]
	run -0 map_of v3-reuse
	contains "$output" "Lua:~gen6:0"
	lacks "$output" "Lua:~gen2:0"
}

@test "version 2 traces cover their machine code" {
	map_of v2-traces >map
	while read -r _ number _ code _ size; do
		read -r _ bound name < <(grep "^${code#0x} " map)
		holds "$((16#$bound)) >= $size && $((16#$bound)) < $size + 16"
		contains "$name" "[trace $number]"
	done <"$STREAMS/v2-traces.truth.txt"
	grep -qF ' Lua:*traces.lua:4 [trace 1]' map
}

@test "C symbols are demangled, and those of a late library count, in the draft dialect too" {
	map_of v3-cxx | grep -qx '7f7bc8a40149 1f geo::(anonymous namespace)::label(lua_State\*)'
	map_of v3-dlopen | grep -q '^7fdda31cb109 .* late_blob$'
	map_of v2draft-dlopen | grep -q '^7fdda31cb109 .* late_blob$'
}

@test "imports are left out, and a function that starts a page is not" {
	stream ljs3 c 0 s:free c 0x10000 s:malloc@GLIBC_2.2.5 c 0x10000 s:open c 0x11010 s:main \
		c 0x20000 s:/lib/empty.so c 0x31000 s:open c 0x31000 s:__open c 0x31040 s:malloc@@V1 \
		c 0x31080 s:_fini end ljm3 end >s.bin
	run -0 perfmap-memprof s.bin
	[ "$output" = $'11010 1000 main\n31000 40 open\n31040 40 malloc\n31080 20 _fini' ]
	run -0 map_of v3-hello
	lacks "$output" "5625c3f32000 "
}

@test "an exported function ends where a nameless one is known to start" {
	map_of v3-stripped | grep -qx '7f0f59fd0151 18 bare_exported'
}

@test "a chunk's name stays on its line, and a long source is shortened" {
	run -0 map_of v3-names
	contains "$output" 'Lua:~two\x0alines;€:0'
	contains "$output" 'Lua:~dir/über;file.lua:0'
	contains "$output" 'Lua:~[string "-- café; привет; 日本..."]:0'
}

@test "the second version's two grammars are told apart by a symbol or by an event" {
	stream ljs2 lua 0x1000 s:@a 1 end ljm2 alloc 0x1100 8 trace-alloc 7 0x5ff00 0x9000 8 end >s.bin
	run -0 perfmap-memprof s.bin
	contains "$output" "5ff00 100 Lua:*[trace 7]"
	stream ljs2 lua 0x1000 s:@a 1 end ljm2 alloc 0x1100 8 +c 0x70010 s:late end >s.bin
	run -0 perfmap-memprof s.bin
	contains "$output" "70010 1000 late"
	stream ljs2 c 0 s:import c 0x70010 s:early end ljm2 end >s.bin
	run -0 perfmap-memprof s.bin
	[ "$output" = "70010 1000 early" ]
}
