#!/usr/bin/env bats

load helpers

many_entries() {
	seq 100000 140000 | sed 's/.*/&0 8 a rather long name, so that these cannot fit &/'
}

@test "merge --pid: root tidies the map that a user's Node is writing, and Node writes on" {
	open_to_user
	start_ready "${AS_USER[@]}" node --perf-basic-prof "$WORKLOADS/on-demand.js"
	run -0 perfmap-merge --pid "$PID" </dev/null
	[ "$(stat -c %u "/tmp/perf-$PID.map")" = 65534 ]
	perf record -q -e cpu-clock -p "$PID" -- sleep 0.5
	holds "$(stacks perf.data | share '^JS:earlyWork ') > 70"
	kill -USR2 "$PID"
	wait_until grep -q lateWork1 "/tmp/perf-$PID.map"
}

@test "merge --pid: what does not fit beside V8's own writer is reported, and nothing is lost" {
	start_ready node --perf-basic-prof "$WORKLOADS/on-demand.js"
	many_entries >many.map
	run -3 perfmap-merge --pid "$PID" many.map
	contains "$output" 'perfmap-resolve --map'
	grep -q earlyWork "/tmp/perf-$PID.map"
	kill -USR2 "$PID"
	wait_until grep -q lateWork1 "/tmp/perf-$PID.map"
	run -1 perfmap-merge -o "/tmp/perf-$PID.map" many.map
	contains "$output" 'would be cut off'
	ln -s "/tmp/perf-$PID.map" link
	run -1 perfmap-merge -o link many.map
}

@test "merge --pid: beside our agent, what does not fit is appended" {
	start_ready node "$WORKLOADS/on-demand.js"
	perfmap-inject "$PID"
	many_entries | perfmap-merge --pid "$PID"
	[ "$(grep -c 'rather long' "/tmp/perf-$PID.map")" = 40001 ]
	grep -q ' JS:earlyWork ' "/tmp/perf-$PID.map"
	kill -USR2 "$PID"
	wait_until grep -q lateWork1 "/tmp/perf-$PID.map"
}

@test "merge --pid: the map goes into a container, under the PID that it has there" {
	start_ready unshare -pmf --mount-proc sh -c 'mount -t tmpfs none /tmp; echo ready; exec sleep 60'
	read -r inner < <(children_of "$PID"; echo)
	perfmap-merge --pid "$inner" <<<'10 8 one'
	perfmap-merge --pid "$inner" <<<'20 8 two'
	[ "$(cat "/proc/$inner/root/tmp/perf-1.map")" = $'10 8 one\n20 8 two' ]
}

@test "merge --pid: a link or a stranger's file at the map's path is left alone" {
	start sleep 60
	echo precious >file
	ln -s "$PWD/file" "/tmp/perf-$PID.map"
	run -1 perfmap-merge --pid "$PID" <<<'10 8 one'
	contains "$output" 'symbolic link'
	rm "/tmp/perf-$PID.map"
	install -o 65534 file "/tmp/perf-$PID.map"
	run -1 perfmap-merge --pid "$PID" <<<'10 8 one'
	contains "$output" 'another user'
	[ "$(cat file "/tmp/perf-$PID.map")" = $'precious\nprecious' ]
}

@test "merge --pid: a writer that is another process, or that comes while a pipe is read, is not cut off" {
	start sleep 60
	map=/tmp/perf-$PID.map
	# More than a pipe holds, so merge is reading by the time that the map is opened.
	{
		yes '' | head -c 200000
		exec 4>"$map"
		echo '10 8 LazyCompile:~early a.js:1' >&4
		exec >&-
		wait_until grep -q JS:early "$map"
		echo '20 8 late' >&4
	} | perfmap-merge --pid "$PID"
	[ "$(grep . "$map")" = $'10 8 JS:early a.js:1\n20 8 late' ]
}
