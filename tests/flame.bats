#!/usr/bin/env bats
# What perfmap-flame reads and writes. flame-page.bats tests the page in a browser.
# bats file_tags=file

load helpers
load flame

SHOP=$FIXTURES/folded/shop.folded

@test "flame: a file, a pipe and -o give one page, which refers to nothing outside it" {
	perfmap-flame <"$SHOP" >piped.html
	draw - <"$SHOP"
	cmp piped.html page.html
	draw "$SHOP"
	perfmap-flame -i "$SHOP" | cmp - page.html
	[ "$(embedded '[p.stackCount, p.names.length, p.sources[0].name].join()')" = 6,11,shop.folded ]
	run -1 grep -Ei 'https?:|\b(src|href)=|url\(|@import|^@[A-Z]+@$' page.html
}

@test "flame: files as other tools and editors save them give the page of a clean one" {
	draw <"$SHOP"
	same_page() { perfmap-flame | cmp - page.html; }

	sed 's/$/\r/' "$SHOP" | same_page
	tr '\n' '\r' <"$SHOP" | same_page
	{ printf '\xef\xbb\xbf' && cat "$SHOP"; } | same_page
	head -c -1 "$SHOP" | same_page
	sort -r "$SHOP" | same_page
	sed -E 's/ ([0-9]+)$/\t\1  /; s/^/  /; G' "$SHOP" | same_page
	sed -E 's/ ([0-9]+)$/; \1.0/' "$SHOP" | same_page
	{ printf '# recorded on day 12\n#comment\nunused;frame 0\n' && cat "$SHOP"; } | same_page
	{ sed 's/ 400$/ 1.5e2/' "$SHOP" && sed -n 's/ 400$/ 250/p' "$SHOP"; } | same_page
}

@test "flame: names may start with #, end in a number or be missing" {
	printf '#secret;step 1 3\n 4\n' | draw
	[ "$(embedded 'p.names.join()')" = '#secret,[no stack],step 1' ]
	printf 'level 1;level 2 3\nlevel 1;level 3 4\n' | draw
	[ "$(embedded 'p.names.join()')" = 'level 1,level 2,level 3' ]
}

@test "flame: counts keep their fractions, and go beyond 32 bits" {
	printf 'a 0.25\nb 9007199254740991\n' | draw
	[ "$(embedded 'p.sources[0].counts.join()')" = 0.25,9007199254740991 ]
}

@test "flame: two counts a line are a comparison, unless --counts says otherwise" {
	run -0 draw "$FIXTURES/folded/paired.folded"
	contains "$output" '--counts 1'
	[ "$(embedded 'p.sources.length + " " + p.names')" = '2 main,parse,render,retry' ]

	run -0 draw --counts 1 "$FIXTURES/folded/paired.folded"
	[ -z "$output" ]
	[ "$(embedded 'p.sources.length + " " + p.names[1]')" = '1 parse 300' ]

	run -1 draw --diff "$SHOP" "$FIXTURES/folded/paired.folded"
	contains "$output" 'a comparison already'
}

@test "flame: the unit survives sorting and joining, and two units are not added up" {
	cat "$FIXTURES"/folded/off-cpu.folded{,} | sort -r | draw
	[ "$(embedded 'p.sources[0].unit + " " + p.sources[0].weight')" = 'ns off-cpu' ]

	{ cat "$FIXTURES/folded/off-cpu.folded" && echo '# unit=bytes 0'; } >mixed
	run -1 draw mixed
	contains "$output" 'mixed:4: counts in bytes cannot be added to the earlier ones in ns'
}

@test "flame: lines that are not stacks are left out, with status 3 and the first one's place" {
	printf 'a;b 1\na;c -2\na;d 1,000\na;e nan\na;f 1e99\na;g 2\na;cut sho' >cut.folded
	run -3 draw cut.folded
	[ "$output" = "perfmap-flame: cut.folded:2: a negative count at the end of 'a;c -2'; left out 5 such lines" ]
	[ "$(embedded 'p.names + " " + p.sources[0].skipped')" = 'a,b,g 5' ]

	run -3 draw <<<$'a 1\nb 1e99'
	contains "$output" "a count of over 2^64 at the end of 'b 1e99'"
	run -3 draw --counts 2 <<<$'a 1 1\nb -1 1'
	contains "$output" "a negative count at the end of 'b -1 1'"
}

@test "flame: what is not folded stacks is refused by name, and the old page stays" {
	refused() {
		run -1 draw "$1"
		contains "$output" "$1"
		contains "$output" "$2"
		[ "$(<page.html)" = old ]
	}
	echo old >page.html
	touch empty
	echo 'a;b 0' >zero
	printf 'PERFILE2h\0\0 1\n' >perf.data
	echo 'node 4211 77.5: 1010101 cpu-clock:' >script.txt
	gzip <"$SHOP" >shop.gz
	iconv -t UTF-16 "$SHOP" >wide
	mkdir folder

	refused empty 'no stack'
	refused zero 'no stack with a count above zero'
	refused perf.data perf.data
	refused "$FIXTURES/paired/orders.bin" 'perfmap-memprof --format folded'
	refused /bin/sh 'an ELF file'
	refused script.txt ':1: no count'
	refused shop.gz 'gzip -dc'
	refused wide 'UTF-16'
	refused folder 'a folder'
	refused missing 'No such file'
}

@test "flame: wrong usage has status 2" {
	run -2 perfmap-flame "$SHOP" "$SHOP"
	run -2 perfmap-flame --diff - </dev/null
	run -2 perfmap-flame --diff "$SHOP" --counts 2 "$SHOP"
	run -2 perfmap-flame --time 1,2 "$SHOP"
	run -2 perfmap-flame --source "$SHOP"
	run -2 perfmap-flame --diff "$SHOP" -i "$FIXTURES/fold/waits.data"
	run -2 perfmap-flame --diff "$FIXTURES/fold/waits.data" "$SHOP"
	run -2 perfmap-flame --unit '' "$SHOP"
	run -2 script -qec "perfmap-flame $(printf %q "$SHOP")" /dev/null </dev/null
	contains "$output" '-o FILE.html'
}

@test "flame: the output never replaces either input" {
	cp "$SHOP" before
	cp "$SHOP" after
	ln -s before link
	run -1 perfmap-flame after -o ./after
	run -1 perfmap-flame --diff before after -o link
	contains "$output" 'the output is the input'
	cmp "$SHOP" before
	cmp "$SHOP" after
}

@test "flame: a failed write is reported and leaves the old page" {
	run -1 perfmap-flame "$SHOP" -o /dev/full
	contains "$output" 'No space left'
	run -1 perfmap-flame "$SHOP" -o /proc/page.html
	contains "$output" /proc/page.html

	mkdir out
	echo old >out/page.html
	run -1 prlimit --fsize=4096 perfmap-flame "$SHOP" -o out/page.html
	contains "$output" 'File too large'
	[ "$(cat out/*)" = old ]
}

@test "flame: a closed pipe is quiet, and a kill leaves no half page" {
	many_stacks 3000 >many
	perfmap-flame many 2>errors | head -c 1 >/dev/null
	[ ! -s errors ]

	mkdir out
	mkfifo pipe
	start perfmap-flame pipe -o out/page.html
	# More than a pipe holds, so it is at work by the time that this ends.
	{ cat many && kill -KILL "$PID"; } >pipe
	wait_until is_gone "$PID"
	[ -z "$(ls -A out)" ]
}

@test "flame: paths may hold any character" {
	local name=$'-a b\n<i>&\xff.folded'

	cp "$SHOP" "./$name"
	perfmap-flame -o "$name.html" -- "$name"
	mv -- "$name.html" page.html
	[ "$(embedded 'p.sources[0].name')" = '-a b\x0a<i>&\xff.folded' ]
}

@test "flame: a stack or a line past its limit is refused, and a long name is kept whole" {
	{ yes 'f;' | head -n 500001 | tr -d '\n' && echo ' 1'; } >deep
	run -1 draw deep
	contains "$output" 'deep:1: a stack of over 500000 frames'

	run -1 draw /dev/zero
	contains "$output" 'a line of over 64 MiB'

	{ head -c 1000000 /dev/zero | tr '\0' x && echo ' 1'; } | draw
	[ "$(embedded 'p.names[0].length')" = 1000000 ]
}
