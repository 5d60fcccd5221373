#!/usr/bin/env bats
# shellcheck disable=SC2154 # run --separate-stderr sets $stderr

load helpers
load memprof

setup_file() {
	cc -shared -fPIC -O1 -o "$BATS_FILE_TMPDIR/module.so" "$WORKLOADS/memprof-module.c"
}

# Sets HIDDEN, EXPORTED and SIZE, as if module.so were loaded at the given address, and writes the
# memprof and sysprof streams that a copy without its .symtab would give.
profile_at() {
	local address size name

	while read -r address size _ name; do
		case $name in
		hidden) HIDDEN=$(($1 + 16#$address)) ;;
		exported) EXPORTED=$(($1 + 16#$address)) SIZE=$((16#$size)) ;;
		esac
	done < <(nm -S "$BATS_FILE_TMPDIR/module.so")
	stream ljs3 c "$EXPORTED" s:exported end ljm3 c-alloc "$HIDDEN" 0x100 7 end >mem.bin
	stream ljs3 c "$EXPORTED" s:exported end ljp2 in-gc $((HIDDEN + 2)) $((EXPORTED + 2)) 0 end >sys.bin
}

save_maps() {
	local offset address

	cp "$BATS_FILE_TMPDIR/module.so" "my module.so"
	read -r _ offset address _ < <(readelf -lW "my module.so" | grep 'LOAD.* R E')
	printf '%x-%x r-xp %08x fe:00 12 %s\n' $((0x7000000 + address)) $((0x7001000 + address)) "$offset" \
		"$WORK/my module.so" >maps
	profile_at 0x7000000
}

# bats test_tags=file
@test "a maps file gives static functions and true sizes" {
	save_maps
	run -0 perfmap-memprof --leak-only --maps maps mem.bin
	contains "$output" "$(printf 'hidden:%#x holds 7B' "$HIDDEN")"
	run -0 perfmap-memprof -f folded --maps maps sys.bin
	[ "$output" = "exported;hidden;[GC] 1" ]
	perfmap-memprof --maps maps mem.bin | grep -qx "$(printf '%x %x exported' "$EXPORTED" "$SIZE")"
}

# bats test_tags=file
@test "a maps file may have a byte-order mark, CRLF and no final newline" {
	save_maps
	printf '\xef\xbb\xbf7ffe0000-7ffe1000 rw-p 00000000 00:00 0 [stack]\r\n\r\n%s' "$(<maps)" >saved
	run -0 perfmap-memprof -f folded --maps saved sys.bin
	[ "$output" = "exported;hidden;[GC] 1" ]
}

# bats test_tags=file
@test "a stripped or missing file still gives the library's name" {
	save_maps
	strip "my module.so"
	run -0 perfmap-memprof --leak-only --maps maps mem.bin
	contains "$output" "$(printf 'CFUNC %#x (my module.so+%#x) holds' "$HIDDEN" $((HIDDEN - 0x7000000)))"
	rm "my module.so"
	mkfifo "my module.so"
	run -0 --separate-stderr perfmap-memprof -f folded --maps maps sys.bin
	[ "$output" = "exported;[my module.so];[GC] 1" ]
	contains "$stderr" "my module.so: not a regular file"
}

# bats test_tags=file
@test "a file that was rebuilt since names nothing" {
	save_maps
	stream ljs3 c $((EXPORTED + 3)) s:exported end ljm3 c-alloc "$HIDDEN" 0x100 7 end >mem.bin
	run -0 perfmap-memprof --leak-only --maps maps mem.bin
	contains "$output" "my module.so: not the file that was profiled"
	lacks "$output" hidden
}

# bats test_tags=file
@test "another process's maps, or a file that is none, are refused" {
	save_maps
	profile_at 0x9000000
	run -1 perfmap-memprof --maps maps mem.bin
	contains "$output" "maps: these mappings hold none of the stream's C functions"
	echo "1000 20 name" >maps
	run -1 perfmap-memprof --maps maps mem.bin
	contains "$output" "maps:1: not a line of /proc/PID/maps"
}

@test "--pid reads the very file that the process maps" {
	cp "$BATS_FILE_TMPDIR/module.so" .
	start env LD_PRELOAD="$WORK/module.so" sleep 600
	wait_until grep -q 'r-xp.*module.so' "/proc/$PID/maps"
	rm module.so
	profile_at "0x$(grep -m 1 module.so "/proc/$PID/maps" | cut -d- -f1)"
	run -0 perfmap-memprof -f folded --pid "$PID" sys.bin
	[ "$output" = "exported;hidden;[GC] 1" ]
}
