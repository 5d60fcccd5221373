#!/usr/bin/env bats
# shellcheck disable=SC2016 # inner shells expand
# However perfmap-record ends, what was recorded is kept and nothing is left logging.

load helpers
load record

@test "record: Ctrl-C to the whole group leaves a resolved file, and the target runs on" {
	start_node
	start_recording --via ptrace -p "$TARGET" -- sleep 100
	kill -INT -- "-$RECORD"
	recording_ends_with 0
	names JS:earlyWork 70
	logging_is off "$TARGET"
}

@test "record: SIGTERM does too, and logging that was on before stays on" {
	start_node
	perfmap-inject "$TARGET"
	start_recording --via ptrace -p "$TARGET"
	kill -TERM "$RECORD"
	recording_ends_with 0
	names JS:earlyWork 70
	logging_is on "$TARGET"
}

@test "record: a launched command gets the signal, and its status comes back" {
	TMPDIR=$WORK start_recording -- node "$WORKLOADS/on-demand.js"
	wait_until grep -q '^ready' "$LOG"
	kill -USR2 "$RECORD"
	wait_until grep -q '^compiled 1' "$LOG"
	kill -TERM "$RECORD"
	recording_ends_with 143
	names JS:earlyWork 10
	[ -z "$(find . -maxdepth 1 -name 'perfmap-record.*')" ]
}

@test "record: ends when the target exits, and does not wait for the timer" {
	start_node
	start_recording --via ptrace -p "$TARGET" -- sleep 1000
	kill -KILL "$TARGET"
	recording_ends_with 0
	names JS:earlyWork 70
}

@test "record: if perf is killed, what it wrote is resolved" {
	start_node
	start_recording --via ptrace -p "$TARGET"
	kill -KILL "$(named_below "$RECORD" perf)"
	recording_ends_with 3
	names JS:earlyWork 70
	logging_is off "$TARGET"
}

@test "record: after SIGKILL perf still finishes its file, and logging stops" {
	start_node
	start_recording --via ptrace -p "$TARGET"
	helpers=$(children_of "$RECORD")
	kill -KILL -- "-$RECORD"
	for pid in $helpers; do wait_until is_gone "$pid"; done
	logging_is off "$TARGET"
	perfmap-resolve -i perf.data.raw -o perf.data
	names JS:earlyWork 70
}

@test "record: if every process of ours is killed, the lease ends the logging" {
	start_node
	start_recording --via ptrace --lease 2 -p "$TARGET"
	logging_is on "$TARGET"
	end_tree "$RECORD"
	wait_until logging_is off "$TARGET"
}

@test "record: Ctrl-Z does not leave perf running, and fg finishes the recording" {
	start sh -c 'while :; do :; done'
	start_recording -p "$PID" -- sleep 1000
	perf=$(named_below "$RECORD" perf)
	kill -STOP -- "-$RECORD"
	wait_until is_gone "$perf"
	kill -CONT -- "-$RECORD"
	recording_ends_with 3
	grep -q suspended "$LOG"
	names __libc_start_main 60
}

@test "record: stops before the disk is full, with room left to resolve" {
	start_node
	mkdir small
	run -3 unshare -m sh -c "mount -t tmpfs -o size=24m none small &&
		perfmap-record --via ptrace -F 999 -o small/perf.data -p $TARGET -- sleep 100
		status=\$?; cp small/perf.data .; exit \$status"
	contains "$output" 'the disk is nearly full'
	names JS:earlyWork 70
	logging_is off "$TARGET"
}

@test "record: when the kernel refuses, it says how to be allowed and leaves everything as it was" {
	open_to_user
	start_node "${AS_USER[@]}"
	"${AS_USER[@]}" sh -c 'echo earlier >perf.data'
	# No user may sample a process of root's, whatever the machine's setting.
	start sleep 60
	run -1 "${AS_USER[@]}" perfmap-record -t "$PID" -p "$TARGET" -- touch ran
	contains "$output" perf_event_paranoid
	contains "$output" --sudo
	[ "$(echo perf.data*) $(cat perf.data)" = 'perf.data earlier' ]
	[ ! -e ran ]
	[ ! -e "/tmp/perf-$TARGET.map" ]
}

@test "record: a mistake, or a second recorder, costs no earlier file" {
	echo last >perf.data
	echo first >perf.data.old
	mkdir -p work.old/precious
	run -1 perfmap-record -p 4194303
	[ "$(cat perf.data*)" = $'last\nfirst' ]
	run -1 perfmap-record -o work -- true
	[ -d work.old/precious ]
	start sh -c 'while :; do :; done'
	start_recording -p "$PID"
	run -1 perfmap-record -- true
	contains "$output" 'another perfmap-record'
	kill -INT "$RECORD"
	recording_ends_with 0
	[ "$(echo perf.data*) $(cat perf.data.old)" = 'perf.data perf.data.old perf.data.perfmap perf.data.raw last' ]
}

@test "record: a missing perf, a broken wrapper, a wrong option and a wrong command are explained" {
	printf '#!/bin/sh\necho "WARNING: perf not found for kernel 6.8" >&2; exit 2\n' >wrapper
	chmod +x wrapper
	PERF=no-such-perf run -1 perfmap-record -- touch ran
	contains "$output" linux-perf
	PERF=./wrapper run -1 perfmap-record -- touch ran
	contains "$output" 'PERF=/usr/lib/linux-tools'
	run -1 perfmap-record -e no-such-event -- touch ran
	contains "$output" no-such-event
	run -2 perfmap-record --no-such-option -- touch ran
	run -1 perfmap-record -- no-such-command
	contains "$output" 'cannot run no-such-command'
	run -1 perfmap-record -o no/such/folder -- touch ran
	[ -z "$(find . -name ran -o -name 'perf.data*')" ]
}

@test "record: a signal before the command has begun ends it all, and costs no earlier file" {
	hold_perf
	echo earlier >perf.data
	start env TMPDIR="$WORK" perfmap-record --perf ./slow-perf -- touch ran
	RECORD=$PID
	wait_until test -e held
	kill -TERM "$RECORD"
	wait_until grep -q '^ShdPnd:\s*0*$' "/proc/$RECORD/status"
	echo >go
	wait_until is_gone "$RECORD"
	recording_ends_with 1
	[ "$(echo perf* ran*) $(cat perf.data)" = 'perf.data ran* earlier' ]
}

@test "record: files that only look like a recording's, and links, are left alone" {
	start_node
	echo mine >perf.data.raw.1
	perfmap-record -q -p "$TARGET" -- true
	ln -s perf.data.raw.1 link
	run -1 perfmap-record -o link -- true
	[ "$(cat link)" = mine ]
}

@test "record: a target's files are not saved through a link that appears meanwhile" {
	mkdir elsewhere
	cp "$(command -v sleep)" replaced
	start ./replaced 60
	wait_until grep -q replaced "/proc/$PID/maps"
	rm replaced
	run perfmap-record -p "$PID" -- ln -s "$WORK/elsewhere" perf.data.perfmap/binaries
	contains "$output" "cannot keep perf.data.perfmap/binaries/$PID$WORK/replaced"
	[ -z "$(ls elsewhere)" ]
}

@test "record: a perf that trips over an exiting thread is started again" {
	printf '#!/bin/sh\n[ -e tripped ] && exec perf "$@"\n: >tripped\necho "%s" >&2; exit 255\n' \
		'WARNING: Ignored open failure for pid 7' >tripping
	chmod +x tripping
	start sh -c 'while :; do :; done'
	perfmap-record --perf ./tripping -p "$PID" -- true
	[ -e tripped ]
	perf evlist | grep -q cpu-clock
}

@test "record: a perf that is done before it has said that it is ready has not failed" {
	start sh -c 'while :; do :; done'
	printf '#!/bin/sh\nwhile [ "$1" != -o ]; do shift; done\n%s\n' \
		"exec perf record -q -e cpu-clock -o \$2 -p $PID -- sleep 0.2" >hasty
	chmod +x hasty
	perfmap-record --perf ./hasty -p "$PID"
	perf evlist | grep -q cpu-clock
}

@test "record: a second Ctrl-C does not cut the resolving short" {
	mkdir bin
	cp "$BUILD/bin/perfmap-record" bin
	mkfifo go
	# Unlike a shell, perl leaves its signals as it got them.
	printf '#!/usr/bin/perl\nopen F, ">held"; open F, "go"; exec "perfmap-resolve", @ARGV;\n' >bin/perfmap-resolve
	chmod +x bin/perfmap-resolve
	start sleep 60
	start env --default-signal=INT setsid bin/perfmap-record -p "$PID" -- true
	RECORD=$PID
	wait_until test -e held
	kill -INT -- "-$RECORD"
	timeout 30 sh -c ': >go'
	recording_ends_with 0
	[ -s perf.data ]
}
