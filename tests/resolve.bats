#!/usr/bin/env bats
# bats file_tags=file
# perfmap-resolve on stored recordings: its files, its messages, and what can go wrong around it.

load helpers
load resolve

setup() {
	enter_sandbox
	ORDERS=$FIXTURES/paired/orders.perf.data
	install -m 600 "$ORDERS" perf.data
	perfmap-memprof "$FIXTURES/paired/orders.bin" >orders.map
}

samples_of() { stacks "$1" | grep -cxF "$2"; }
untouched() { cmp perf.data "$ORDERS" && [ ! -e perf.data.raw ]; }

@test "a memprof stream names the Lua functions of a recording whose binary is gone" {
	run -0 perfmap-resolve -o out.data --map - <orders.map
	contains "$output" "1425 samples, 100.0% of frames named"
	contains "$output" "perf report -i out.data"
	while read -r function truth; do
		holds "$(samples_of out.data "Lua:$function") / $truth >= 0.95"
		holds "$(samples_of out.data "Lua:$function") <= $truth"
	done < <(grep : "$FIXTURES/paired/orders.truth.txt")
	keeps_samples perf.data out.data
	untouched
}

@test "the stream's C symbols name the frames of a missing binary" {
	grep -v ' Lua:' orders.map | perfmap-resolve -q --map -
	holds "$(stacks perf.data | share '^lj_BC_') > 95"
}

@test "without names, the summary says which binary is missing" {
	run -0 perfmap-resolve
	contains "$output" "the binary is missing or has changed: /tmp/app/luajit"
	run -0 perfmap-resolve -q -i perf.data.raw
	[ -z "$output" ]
}

@test "resolving twice changes nothing, and keeps the original" {
	perfmap-resolve -q --map orders.map
	cp perf.data once
	run -0 perfmap-resolve --map orders.map
	contains "$output" "resolved already"
	perfmap-resolve -q -o copy
	cmp perf.data once
	cmp copy once
	perfmap-resolve -q -i perf.data.raw --map orders.map
	cmp perf.data once
	cmp perf.data.raw "$ORDERS"
}

@test "a later map adds to a resolved recording, and the original stays" {
	grep -v 'lj_BC_ADD' orders.map | grep -v ' Lua:' | perfmap-resolve -q --map -
	perfmap-resolve -q --map orders.map
	holds "$(stacks perf.data | share '^(lj_BC_|Lua:)') > 95"
	holds "$(stacks perf.data | share '^Lua:') > 5"
	cmp perf.data.raw "$ORDERS"
}

@test "a kept original is never the output" {
	perfmap-resolve -q --map orders.map
	run -1 perfmap-resolve -o perf.data.raw
	contains "$output" "will not replace a kept original"
	run -1 perfmap-resolve -i perf.data.raw -o perf.data.raw
	cmp perf.data.raw "$ORDERS"
}

@test "an output that names the input keeps it as the original" {
	perfmap-resolve -q -i perf.data -o ./perf.data --map orders.map
	cmp perf.data.raw "$ORDERS"
	cp orders.map copy.map
	run -1 perfmap-resolve -o copy.map --map copy.map
	cmp orders.map copy.map
}

@test "a recording from a pipe does not silently replace perf.data" {
	perfmap-resolve -q -i - --map orders.map < <(cat "$ORDERS")
	cmp perf.data.old "$ORDERS"
	[ "$(samples_of perf.data Lua:orders.lua:3)" -gt 500 ]
}

@test "resolving an old original sets a newer recording aside" {
	cp perf.data perf.data.raw
	perfmap-resolve -q -i perf.data.raw --map orders.map
	cmp perf.data.old "$ORDERS"
}

@test "a cut recording gives what it holds, with status 3 and the offset" {
	head -c 50000 "$ORDERS" >perf.data
	run -3 perfmap-resolve --map orders.map
	contains "$output" "perf.data: the recording is cut at offset 499"
	# The cut took the name of the CPU with it, so the recording is read as this machine's kind.
	[ -n "${PERFMAP_EMULATED:-}" ] || [ "$(samples_of perf.data Lua:orders.lua:3)" -gt 500 ]
}

@test "a damaged record ends the recording there" {
	printf '\0\0' | dd of=perf.data bs=1 seek=$((264 + 6)) conv=notrunc status=none
	run -3 perfmap-resolve
	contains "$output" "a record is damaged at offset 264"
}

@test "inputs that are no recording each get their own message, and no output" {
	: >empty
	mkdir folder
	head -c 60 "$ORDERS" >stump
	for case in 'absent:No such file' 'empty:is empty' 'orders.map:not a perf recording' \
		'folder:not one that perf record wrote' 'stump:the header is cut'; do
		run -1 perfmap-resolve -i "${case%%:*}" -o out
		contains "$output" "${case%%:*}: "
		contains "$output" "${case#*:}"
		[ ! -e out ]
	done
}

@test "a map with bad lines gives status 3, and a file that is no map changes nothing" {
	echo hello >notes
	run -1 perfmap-resolve --map notes
	contains "$output" "notes: not a perf map"
	run -1 perfmap-resolve --map absent
	untouched
	cat orders.map notes >mixed.map
	run -3 perfmap-resolve --map mixed.map
	contains "$output" "mixed.map:"
	[ "$(samples_of perf.data Lua:orders.lua:3)" -gt 500 ]
}

@test "wrong usage is status 2" {
	run -2 perfmap-resolve perf.data
	contains "$output" "-i perf.data"
	run -2 perfmap-resolve -i - --map -
	run -2 perfmap-resolve --map 0=x
	run -2 perfmap-resolve --map 12=
	run -0 perfmap-resolve --help
	contains "$output" "Examples:"
}

@test "odd characters in paths and names stay text" {
	folder=$'a b;\t"é\'$x'
	mkdir "$folder"
	sed $'s/orders.lua:3$/ord\033[31m;ers.lua:3/' orders.map >"$folder/7=.map"
	mv perf.data "$folder/-p.data"
	run -0 perfmap-resolve -i "$folder/-p.data" --map "$folder/7=.map"
	[ "$(samples_of "$folder/-p.data" 'Lua:ord\x1b[31m;ers.lua:3')" -gt 500 ]
}

@test "a full disk leaves the input as it was" {
	mkdir small
	# shellcheck disable=SC2016
	run -1 unshare --mount sh -c 'mount -t tmpfs -o size=160k none small && cp perf.data small &&
		cd small && perfmap-resolve --map ../orders.map; s=$?; ls -A; cmp perf.data ../perf.data && exit $s'
	contains "$output" "No space left on device"
	lacks "$output" perf.data.raw
}

@test "a folder that cannot be written is named" {
	mkdir locked
	run -1 unshare --mount sh -c 'mount -t tmpfs -o ro none locked && perfmap-resolve -o locked/out'
	contains "$output" "cannot write locked/out: Read-only file system"
	touch perf.data.perfmap
	run -1 perfmap-resolve --map orders.map
	contains "$output" "perf.data.perfmap"
	untouched
}

@test "a cache that cannot be written only warns" {
	touch .debug
	run -0 perfmap-resolve --map orders.map
	contains "$output" "perf archive will miss it"
	[ "$(samples_of perf.data Lua:orders.lua:3)" -gt 500 ]
}

@test "a closed pipe ends it quietly" {
	perfmap-resolve -o - --map orders.map 2>errors | head -c 8 >magic
	[ "$(cat magic)" = PERFILE2 ]
	[ ! -s errors ]
}

@test "a kill while the output is open leaves the input as it was, and nothing else" {
	mkfifo slow.map
	start perfmap-resolve --map slow.map
	exec {writer}>slow.map
	kill -KILL "$PID"
	wait_until is_gone "$PID"
	exec {writer}>&-
	untouched
	[ -z "$(find . -name '.perfmap*' -o -name 'perf.data?*')" ]
}

@test "no damage to the header crashes it or takes a gigabyte" {
	[ -n "${PERFMAP_SANITIZED:-}" ] || ulimit -v $((1024 * 1024))
	for offset in 15 17 23 31 33 39 47 49 55 75 108 144 248 257 263 92575 92583; do
		install -m 600 "$ORDERS" perf.data
		printf '\377' | dd of=perf.data bs=1 seek=$offset conv=notrunc status=none
		run perfmap-resolve -o out --map orders.map
		[[ $status == [013] ]] || { echo "offset $offset: status $status: $output" && false; }
	done
}
