#!/usr/bin/env bats
# Names at the time of each sample, and how a process's sources are found.
# shellcheck disable=SC2030,SC2031 # a test changes SAMPLING or PID for itself only

load helpers
load resolve

setup_file() { build_jit; }

@test "a reused address has each owner's name in turn, and none in between" {
	record_jit -g -- journal=/tmp map "$RENDER" run=renderPage gone run=nobody "$READ" run=readChunk
	run -0 perfmap-resolve
	contains "$output" "its journal does not list"
	render_page_is_named
	all_are readChunk 'JS:readChunk /srv/io.js:8:19'
	# The map is still in /tmp, and perf must not guess from it.
	all_are nobody '[unknown]'
}

@test "moved code keeps its name, on every thread" {
	record_jit -g -- "$SAVED" "$RENDER" move run=renderPage move thread=renderPage
	perfmap-resolve -q
	render_page_is_named
}

@test "a fork inherits names as they were, and an exec drops them" {
	record_jit -g -- "$SAVED" "$RENDER" fork run=renderPage exec run=nobody \
		"$SAVED" "$READ" run=readChunk
	perfmap-resolve -q
	render_page_is_named
	all_are nobody '[unknown]'
	all_are readChunk 'JS:readChunk /srv/io.js:8:19'
}

@test "a journal ends with its process's exec" {
	record_jit -- journal=/tmp "$RENDER" run=renderPage exec run=nobody
	perfmap-resolve -q
	render_page_is_named
	all_are nobody '[unknown]'
}

@test "two owners of one PID each get their own names" {
	mkdir -p perf.data.perfmap/journals
	# shellcheck disable=SC2016
	unshare --pid --fork --mount-proc perf record "${SAMPLING[@]}" -- bash -ec '
		as_500() { echo 499 >/proc/sys/kernel/ns_last_pid; "$0" "$@"; }
		as_500 "$1" "$2" run=renderPage
		as_500 run=nobody
		as_500 journal=. "$3" run=readChunk' "$JIT" "$SAVED" "$RENDER" "$READ" >pids
	[ "$(sort -u pids)" = 500 ]
	mv perf-500.journal perf.data.perfmap/journals/second.journal
	perfmap-resolve -q
	render_page_is_named
	all_are nobody '[unknown]'
	all_are readChunk 'JS:readChunk /srv/io.js:8:19'
}

@test "a leftover journal is not used for a running process with its PID" {
	start_ready "$JIT" journal=/tmp "$RENDER" wait run=nobody pause
	awk -F'\t' -v OFS='\t' 'NR == 2 { $4 -= 100 } 1' "/tmp/perf-$PID.journal" >leftover
	cat leftover >"/tmp/perf-$PID.journal"
	record_while_running "$PID"
	run -0 perfmap-resolve
	contains "$output" "never injected"
	all_are nobody '[unknown]'
}

@test "a process in a time namespace is named by perf's clock" {
	unshare --time true 2>/dev/null || skip "this kernel has no time namespaces"
	mkdir -p perf.data.perfmap/journals
	perf record "${SAMPLING[@]}" -- unshare --time --monotonic 86400 --fork \
		"$JIT" "$SAVED" "$RENDER" run=renderPage "$READ" run=readChunk
	perfmap-resolve -q
	render_page_is_named
	all_are readChunk 'JS:readChunk /srv/io.js:8:19'
}

@test "nothing is named after logging stopped, and the summary says so" {
	record_jit -- journal=/tmp map "$RENDER" run=renderPage stop run=nobody
	run -0 perfmap-resolve
	contains "$output" "after logging stopped (asked)"
	contains "$output" "perfmap-inject $PID"
	render_page_is_named
	all_are nobody '[unknown]'
}

@test "code that ran before the attach is not named by the later listing" {
	record_jit -- run=nobody "$SAVED" "$RENDER" run=renderPage
	run -0 perfmap-resolve
	contains "$output" "from before logging began"
	all_are nobody '[unknown]'
}

@test "a process without any source is reported, with the command that gives it one" {
	record_jit -- run=nobody
	run -0 perfmap-resolve
	contains "$output" "never injected"
	contains "$output" "perfmap-inject $PID"
}

@test "without -k mono, the clocks are compared and the summary asks for it" {
	for clock in "" boottime realtime; do
		SAMPLING=("${QUICK[@]}" -e cpu-clock:u ${clock:+-k "$clock"})
		record_jit -- "$SAVED" "$RENDER" run=renderPage "$READ" run=readChunk
		run -0 perfmap-resolve
		contains "$output" "perf record -k mono"
		holds "$(leaves renderPage | share renderPage) > 90"
		holds "$(leaves readChunk | share readChunk) > 90"
	done
}

@test "without -k mono and after a reboot, code has its last name" {
	SAMPLING=("${QUICK[@]}" -e cpu-clock:u)
	record_jit -- "$SAVED" "$READ" "$RENDER" run=renderPage stop
	sed -Ei '2s/[0-9a-f-]{36}/another-boot/' perf.data.perfmap/journals/*
	run -0 perfmap-resolve
	contains "$output" "has its last name"
	render_page_is_named
}

@test "a jitdump is found by its mapping, and has time too" {
	record_jit -g -- jitdump "$RENDER" run=renderPage 'code=shop.Cart.total(int)' run=total
	perfmap-resolve -q
	render_page_is_named
	all_are total 'shop.Cart.total(int)'
}

@test "a jitdump that moved with its recording is found beside it" {
	record_jit -- jitdump "$RENDER" run=renderPage
	mkdir elsewhere
	mv perf.data jit-*.dump elsewhere
	perfmap-resolve -q -i elsewhere/perf.data
	render_page_is_named elsewhere/perf.data
}

@test "a jitdump of 200,000 code objects makes one symbol file for each language" {
	record_jit -- jitdump many=200000
	perfmap-resolve -q
	[ "$(find perf.data.perfmap -name '*.so' -printf '%f\n' | sort | xargs)" = "js.so lua.so" ]
	stacks perf.data >names
	grep -qx 'JS:f192048 /srv/many.js:192049' names
	grep -qx 'Lua:f196049 /srv/many.lua:196050' names
}

@test "a plain map is found in /tmp, and the result outlives it" {
	record_jit -- map "$RENDER" fork run=renderPage
	perfmap-resolve -q
	rm "/tmp/perf-$PID.map"
	render_page_is_named
}

@test "a map that an earlier owner of the PID left is used neither by us nor by perf" {
	record_jit -- map "$RENDER" run=nobody
	touch -d '1 hour ago' "/tmp/perf-$PID.map"
	run -0 perfmap-resolve
	contains "$output" "/tmp/perf-$PID.map is older than its process"
	all_are nobody '[unknown]'
}

@test "a map inside a running container is found" {
	cp "$JIT" jit
	start_ready unshare --pid --fork --mount-proc sh -c \
		"mount -t tmpfs none /tmp && exec ./jit map '$RENDER' wait run=renderPage pause"
	record_while_running "$(children_of "$PID" | xargs)"
	perfmap-resolve -q
	end_processes
	render_page_is_named
}

@test "a jitdump inside a running container is found" {
	mkdir private
	start_ready unshare --pid --fork --mount-proc sh -c "mount -t tmpfs none private && cd private &&
		ln -s ../go ../done . && exec $JIT jitdump '$RENDER' wait run=renderPage pause"
	record_while_running "$(children_of "$PID" | xargs)"
	perfmap-resolve -q
	end_processes
	render_page_is_named
}

@test "another user's journal is refused, until it is given by name" {
	record_jit -- journal=/tmp "$RENDER" run=renderPage
	chown 65534 "/tmp/perf-$PID.journal"
	run -0 perfmap-resolve -o refused
	contains "$output" "belongs to another user"
	contains "$output" "--map $PID=/tmp/perf-$PID.journal"
	all_are renderPage '[unknown]' refused
	perfmap-resolve -q --map "$PID=/tmp/perf-$PID.journal"
	render_page_is_named
}

@test "a link in place of a journal is not followed" {
	record_jit -- journal=. "$RENDER" run=renderPage
	ln -s "$PWD/perf-$PID.journal" "/tmp/perf-$PID.journal"
	run -0 perfmap-resolve
	contains "$output" "symbolic link"
	all_are renderPage '[unknown]'
}

@test "--map names one process or all, and --tiers keeps the runtime's spelling" {
	record_jit -- run=renderPage
	echo '200000000000 10 JS:*renderPage /srv/page.js:3:20' >page.map
	run -0 perfmap-resolve -q -o other --map "$((PID + 1))=page.map"
	contains "$output" "the recording has no process $((PID + 1))"
	all_are renderPage '[unknown]' other
	perfmap-resolve -q -o own --map "$PID=page.map"
	render_page_is_named own
	perfmap-resolve -q -o tiers --tiers --map - <page.map
	all_are renderPage 'JS:*renderPage /srv/page.js:3:20' tiers
}
