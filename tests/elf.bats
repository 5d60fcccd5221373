#!/usr/bin/env bats

load helpers

TOTAL='shop::Cart::total(int, bool) const'

setup_file() {
	g++ -O1 -o "$BATS_FILE_TMPDIR/shop" "$WORKLOADS/shop.cc"
}

# Prints "ADDRESS SIZE" of Cart::total as binutils sees it, moved by $2.
by_nm() {
	local address size

	read -r address size _ < <(nm -S "$1" | grep Cart5total)
	printf '%x %x' $((0x$address + $2)) $((0x$size))
}

# bats test_tags=file
@test "elf: a file's functions have the addresses and sizes that nm gives, demangled" {
	cp "$BATS_FILE_TMPDIR/shop" .
	perfmap-elf shop | grep -Fx "$(by_nm shop 0) $TOTAL"
	perfmap-elf --base 0x7f0000000000 shop | grep -Fx "$(by_nm shop 0x7f0000000000) $TOTAL"
	run -1 perfmap-elf --base ffffffffffffff00 shop
	perfmap-elf - < <(cat shop) | cmp - <(perfmap-elf shop)
}

# bats test_tags=file
@test "elf: a big program's map has no overlap for merge to remove" {
	perfmap-elf -o libc.map "$(ldd /bin/sh | awk '/libc.so/ { print $3 }')"
	grep -q ' qsort$' libc.map
	perfmap-merge libc.map | cmp - libc.map
}

# bats test_tags=file
@test "elf: what is no program, or has no symbols, is refused by name" {
	cp "$BATS_FILE_TMPDIR/shop" .
	echo text >notes
	strip -o stripped shop
	head -c 100 shop >cut-short
	run -1 perfmap-elf -o out.map notes
	contains "$output" 'notes: not an ELF file'
	run -1 perfmap-elf -o out.map stripped
	contains "$output" 'stripped: no function symbols'
	run -1 perfmap-elf -o out.map cut-short
	contains "$output" 'cut-short: '
	[ ! -e out.map ]
	run -1 perfmap-elf -o shop shop
	cmp shop "$BATS_FILE_TMPDIR/shop"
}

# bats test_tags=file
@test "elf: a stripped file's linked debug file is used, unless it is of another build" {
	cp "$BATS_FILE_TMPDIR/shop" with-id
	objcopy --remove-section .note.gnu.build-id with-id without-id
	for program in with-id without-id; do
		objcopy --only-keep-debug $program shop.debug
		objcopy --strip-all --add-gnu-debuglink shop.debug $program stripped
		perfmap-elf stripped | grep -Fx "$(by_nm $program 0) $TOTAL"
		objcopy --only-keep-debug "$BUILD/tests/fold/native" shop.debug
		run -1 perfmap-elf stripped
	done
}

@test "elf --pid: names a recording whose program has been deleted" {
	cp "$BATS_FILE_TMPDIR/shop" .
	start_ready ./shop
	perf record -q -N -e cpu-clock -p "$PID" -- sleep 0.3
	rm shop
	perfmap-elf -o native.map --pid "$PID"
	grep -q ' qsort$' native.map
	grep -q 'clock_gettime$' native.map
	perfmap-resolve --map native.map
	holds "$(stacks perf.data | share '^shop::Cart::total') > 80"
}
