#!/usr/bin/env bats
# shellcheck disable=SC2154 # run sets stderr
# bats file_tags=file

load helpers

@test "merge: a later entry evicts the whole of an earlier one" {
	run -0 perfmap-merge <<<$'5000 400 oldParser\n5100 80 newRouter\n4000 1000 neighbour'
	[ "$output" = $'4000 1000 neighbour\n5100 80 newRouter' ]
}

@test "merge: a later file wins over an earlier one" {
	echo '10 10 first' >a.map
	echo '18 10 second' >b.map
	[ "$(perfmap-merge a.map b.map)" = '18 10 second' ]
	[ "$(perfmap-merge b.map - <a.map)" = '10 10 first' ]
}

@test "merge: bad lines are named, and the good ones written" {
	printf '1000 10 good\n2000\n3000 zz bad\n4000 10 fine\n5000 10' >saved.map
	run -3 --separate-stderr perfmap-merge saved.map
	[ "$output" = $'1000 10 good\n4000 10 fine' ]
	contains "$stderr" 'saved.map:2: '
	contains "$stderr" 'lines 2, 3, 5'
}

@test "merge: tiers fold into one name, unless --tiers" {
	printf '%s applyTax /srv/shop/tax.js:7\n' '100 10 LazyCompile:~' '200 10 Function:^' \
		'300 10 LazyCompile:*' '400 10 LazyCompile:*' | sed 's/ apply/apply/' >v8.map
	run -0 perfmap-merge v8.map
	[ "$output" = "$(printf '%s00 10 JS:applyTax /srv/shop/tax.js:7\n' 1 2 3 4)" ]
	perfmap-merge --tiers v8.map | cmp - v8.map
}

@test "merge: other runtimes' names pass through, and C++ and Rust are demangled" {
	run -0 perfmap-merge "$FIXTURES/maps/producers.map"
	diff - <(echo "$output") <<-'END'
		401000 20 shop::Cart::total(int, bool)
		401020 20 shop::total
		1a2b3c40 80 JS:total /srv/my app/cart.mjs:10:15
		7f41a8c01200 1a8 long shop.Cart.total(int, boolean)
		7f41a8c02200 1a8 Lshop/Cart;::total
		7f52c0311a40 9c instance int32 [Shop] Shop.Cart::Total()[OptimizedTier1]
		7f63d1a0b020 b py::Cart.total:/srv/cart.py
		7f74e2200a80 f0 $cart:total/1
		7f85f3fefd20 2c4 Lua:app/cart.lua:41
		7f85f3ff0000 40 Lua:total app/cart.lua:41
	END
}

@test "merge: reads a map as an editor saves it, and writes one that perf reads whole" {
	printf '\xef\xbb\xbf0XAB\t0x1F\tone two \r\n\r\n  FF0  8   f\r\n1000 8 a\x1bb\x00c' >saved.map
	run -0 perfmap-merge saved.map
	[ "$output" = $'ab 1f one two\nff0 8 f__\n1000 8 a\\x1bb\\x00c' ]
}

@test "merge: a file without an entry is an error that says what it is" {
	: >empty.map
	echo 'Dear diary' >text.map
	printf '\xff\xfe1\x000\x00' >wide.map
	run -1 perfmap-merge -o out.map "$FIXTURES/maps/producers.map" empty.map
	contains "$output" 'empty.map: the map is empty'
	run -1 perfmap-merge -o out.map text.map
	contains "$output" 'text.map: not a perf map'
	run -1 perfmap-merge -o out.map wide.map
	contains "$output" 'iconv'
	run -1 perfmap-merge -o out.map "$FIXTURES/maps/small.journal"
	contains "$output" 'a journal'
	run -1 perfmap-merge -o out.map missing.map
	contains "$output" 'missing.map: No such file'
	[ ! -e out.map ]
}

@test "merge: the output may be its input, and a failed write leaves the old file" {
	seq 4096 6000 | sed 's/.*/&0 8 JS:~f& \/a.js:1/' >'odd "name".map'
	cp 'odd "name".map' before
	run -1 prlimit --fsize=4096 perfmap-merge -o 'odd "name".map' 'odd "name".map'
	contains "$output" 'File too large'
	cmp before 'odd "name".map'
	perfmap-merge -o 'odd "name".map' 'odd "name".map'
	[ "$(grep -c ' JS:f' 'odd "name".map')" = 1905 ]
	[ "$(find . -mindepth 1 | wc -l)" = 2 ]
}

@test "merge: a full device is an error, and a closed pipe is not worth a word" {
	seq 100000 150000 | sed 's/.*/&0 8 name/' >big.map
	run -1 perfmap-merge -o /dev/full big.map
	contains "$output" 'No space left'
	perfmap-merge big.map 2>errors | head -n 1 >/dev/null
	[ ! -s errors ]
}

@test "merge: a file that root rewrites stays its owner's" {
	echo '10 8 one' >a.map
	chown 65534 a.map
	perfmap-merge -o a.map a.map
	[ "$(stat -c %u a.map)" = 65534 ]
}

@test "merge: work that takes over a second shows its progress on a terminal" {
	TERM=xterm timeout 60 script -qfec "{ until grep -q 'Mi[B]' screen; do echo '10 8 one'; sleep 0.1; done; } | perfmap-merge" screen
	grep -q 'standard input: 0 MiB' screen
}
