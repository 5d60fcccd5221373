#!/usr/bin/env bats
# perfmap-inject: the target comes first, whatever is in the way.

load helpers
load inject

# Numbers of x86-64 system calls.
OPEN=2 FCNTL=72 MEMFD_CREATE=319 PTRACE=101 WAIT4=61 REBOOT=169

teardown() { leave_sandbox_and_groups; }

is_stopped() { [ "$(cut -d' ' -f3 /proc/"$PID"/task/*/stat | sort -u)" = T ]; }

@test "injects and stops over and over, and injectors that are killed, leave the target whole" {
	"$TESTS/stress/run" 15 30
}

@test "an injector that is killed at each of its ptrace calls leaves the target whole" {
	start_ready "$BUILD/tests/fake-node-glibc"
	strace -o calls -e trace=ptrace perfmap-inject --once "$PID"
	total=$(grep -c ^ptrace calls)
	holds "$total > 30"
	# Each of the first, which set up and switch the calls, and then a sample.
	for call in $(seq 1 24) $(seq 25 13 "$total"); do
		start_ready "$BUILD/tests/fake-node-glibc"
		descriptors=$(ls "/proc/$PID/fd")
		run strace -o /dev/null -e trace=ptrace -e "inject=ptrace:signal=KILL:when=$call" perfmap-inject "$PID"
		perfmap-inject --once "$PID"
		perfmap-inject --stop "$PID"
		is_mapped existing
		[ "$(ls "/proc/$PID/fd")" = "$descriptors" ]
		end_processes
	done
}

@test "injectors at once share one agent and one listing" {
	start_service
	tell 'compile("before")'
	injectors=()
	for holder in 1 2 3 4; do
		perfmap-inject --holder $holder "$PID" &
		injectors+=($!)
	done
	for injector in "${injectors[@]}"; do
		wait "$injector"
	done
	[ "$(grep -c '~before ' "/tmp/perf-$PID.map")" = 1 ]
	[ "$(grep -lx perfmap /proc/"$PID"/task/*/comm | wc -l)" = 1 ]
	is_unharmed
}

@test "a thread in a blocking call is named in the timeout, and nothing is left half done" {
	mkfifo slow
	start_service
	perfmap-inject --once "$PID"
	cp "/tmp/perf-$PID.map" earlier.map
	order 'fs.writeFileSync("blocked", ""); fs.readSync(fs.openSync("slow", "r+"), Buffer.alloc(1))'
	wait_until test -e blocked
	run -1 perfmap-inject --timeout 1 "$PID"
	contains "$output" "timed out waiting for thread $PID (the main thread)"
	wait_until status_is off
	echo >slow
	wait_until test -e "$SERVICE/out"
	[ "$(cat "$SERVICE/out")" = 1 ]
	is_unharmed
	cmp earlier.map "/tmp/perf-$PID.map"
	perfmap-inject "$PID"
	is_mapped atStart
}

@test "an attach that times out with one thread listed keeps the earlier names of the others" {
	mkfifo slow
	start_service
	tell 'new Promise((done) => new (require("worker_threads").Worker)("setInterval(() => {}, 1e6)", { eval: true }).on("online", done))'
	perfmap-inject --once "$PID"
	order 'fs.writeFileSync("blocked", ""); fs.readFileSync("slow")'
	wait_until test -e blocked
	run -1 perfmap-inject --timeout 1 "$PID"
	is_mapped atStart
}

@test "a Worker that waits to open a FIFO is named in the timeout, and its call goes on" {
	mkfifo slow
	start_service
	tell 'new (require("worker_threads").Worker)("const fs = require(\"fs\"); fs.writeFileSync(\"got\", fs.readFileSync(\"slow\"))", { eval: true }); 0'
	wait_until sh -c "grep -qE 'wait_for_partner|fifo_open' /proc/$PID/task/*/wchan"
	worker=$(grep -lE 'wait_for_partner|fifo_open' /proc/"$PID"/task/*/wchan | cut -d/ -f5)
	run -1 perfmap-inject --once --timeout 1 "$PID"
	contains "$output" "thread $worker"
	echo whole >slow
	wait_until grep -qs whole got
	is_unharmed
}

@test "a target that exits or execs during the attach gives a message" {
	needs node24
	mkfifo slow
	for ending in 'process.exit()' 'process.execve("/bin/sleep", ["sleep", "600"])'; do
		start_service "$(runtime node24)" --no-warnings
		order "fs.writeFileSync('blocked', ''); fs.readSync(fs.openSync('slow', 'r+'), Buffer.alloc(1)); $ending"
		wait_until test -e blocked
		rm blocked
		perfmap-inject --list child "$PID" 2>errors &
		injector=$!
		wait_until status_is on
		echo >slow
		wait "$injector" || grep -qE "$PID: .*(exited|another program)" errors || { cat errors && false; }
		[ "$(cat "$LOG")" = ready ]
	done
	wait_until grep -qx sleep "/proc/$PID/comm"
	run -1 perfmap-inject 4194303
	contains "$output" "4194303: no such process"
}

@test "an application's own signal handlers are never fired, and it gets ours back" {
	start_service
	tell 'for (const name of ["SIGUSR1", "SIGURG"]) process.on(name, () => console.log(name))'
	caught=$(grep SigCgt "/proc/$PID/status")
	perfmap-inject "$PID"
	is_mapped atStart
	perfmap-inject --stop "$PID"
	[ "$(grep SigCgt "/proc/$PID/status")" = "$caught" ]
	is_unharmed
}

@test "an application that takes over our descriptors keeps its files clean" {
	start_service
	perfmap-inject "$PID"
	number=$(basename "$(find "/proc/$PID/fd" -lname '*.journal')")
	tell "fs.closeSync($number); while (fs.openSync('victim', 'a') < $number); compileMany('later', 20)"
	wait_until status_is off
	run -0 perfmap-inject --status "$PID"
	contains "$output" "the application has closed a file of the agent's"
	perfmap-inject --stop "$PID"
	[ ! -s victim ]
	[ "$(readlink "/proc/$PID/fd/$number")" = "$WORK/victim" ]
	perfmap-inject "$PID"
	is_mapped later19
}

@test "a target that is out of descriptors is never reported as served without being so" {
	start_service
	tell 'compile("before")'
	used=$(find "/proc/$PID/fd" -mindepth 1 | wc -l)
	prlimit --pid "$PID" --nofile="$used":
	run -1 perfmap-inject "$PID"
	contains "$output" "Too many open files"
	for spare in 2 3 4 5 6; do
		prlimit --pid "$PID" --nofile=$((used + spare)):
		if perfmap-inject --once --timeout 2 "$PID"; then is_mapped before; fi
		rm -f "/tmp/perf-$PID".*
	done
	is_unharmed
}

@test "a target may change its user while it is logging, and is served afterwards too" {
	start_service
	perfmap-inject "$PID"
	tell 'process.setgid(65534); process.setuid(65534); compile("after")'
	wait_until is_mapped after
	[ "$(grep -h ^Uid /proc/"$PID"/task/*/status | sort -u | wc -l)" = 1 ]
	perfmap-inject --stop "$PID"
	rm "/tmp/perf-$PID".*
	perfmap-inject "$PID"
	is_mapped after
	[ "$(stat -c %u:%a "/tmp/perf-$PID.map" "/tmp/perf-$PID.journal" | xargs)" = "65534:600 0:600" ]

	start_service
	tell 'process.setuid(65534)'
	perfmap-inject "$PID"
	is_mapped atStart
}

@test "a target that keeps changing its group is served all the same" {
	start_service
	tell 'setInterval(() => process.setegid(process.getegid()), 1); 0'
	for _ in 1 2 3; do
		perfmap-inject --once "$PID"
		is_mapped atStart
	done
	is_unharmed
}

@test "a link or another user's file at the map's path is left alone, and at the journal's is an error" {
	start_service
	echo precious >victim
	ln -s "$WORK/victim" "/tmp/perf-$PID.map"
	run -0 perfmap-inject --once "$PID"
	contains "$output" "will not use /tmp/perf-$PID.map: it is a symbolic link"
	is_journalled atStart

	rm "/tmp/perf-$PID".*
	install -o 12345 victim "/tmp/perf-$PID.map"
	run -0 perfmap-inject --once "$PID"
	contains "$output" "it belongs to another user"
	cmp victim "/tmp/perf-$PID.map"

	ln -sf "$WORK/victim" "/tmp/perf-$PID.journal"
	run -1 perfmap-inject "$PID"
	contains "$output" "will not use /tmp/perf-$PID.journal: it is a symbolic link"
	[ "$(cat victim)" = precious ]
	status_is off
	is_unharmed
}

@test "an earlier owner's logs are dropped, and what others added to this one's map is kept" {
	start_service
	printf 'perfmap-journal 1\n1\tprocess\t%s\t1\tboot\t0\tnode\n' "$PID" >"/tmp/perf-$PID.journal"
	echo '1000 10 JS:~stale a.js:1' >"/tmp/perf-$PID.map"
	touch -d '1 hour ago' "/tmp/perf-$PID.map"
	perfmap-inject --once "$PID"
	run -1 is_mapped stale
	[ "$(awk -F'\t' '$2 == "process" { print $4 }' "/tmp/perf-$PID.journal")" = "$(start_time "$PID")" ]
	printf '2000 10 Lua:kept' >>"/tmp/perf-$PID.map"
	perfmap-inject --once "$PID"
	grep -qx '2000 10 Lua:kept' "/tmp/perf-$PID.map"
	[ "$(grep -c '~atStart ' "/tmp/perf-$PID.map")" = 1 ]
	[ "$(grep -c '~atStart ' "/tmp/perf-$PID.journal")" = 2 ]
}

@test "a map that V8 is writing by itself is left to it" {
	start_service node --perf-basic-prof
	inode=$(stat -c %i "/tmp/perf-$PID.map")
	run -0 perfmap-inject "$PID"
	contains "$output" "it writes /tmp/perf-$PID.map by itself"
	is_journalled atStart
	[ "$(stat -c %i "/tmp/perf-$PID.map")" = "$inode" ]
}

@test "logging stops at the size limit, and starts afresh when asked again" {
	start_service
	perfmap-inject --max-size 700K --holder recorder "$PID"
	tell 'compileMany("filler", 3000)'
	wait_until status_is full
	holds "$(cat "/tmp/perf-$PID".{map,journal} | wc -c) <= 700 * 1024"
	[ "$(last_stop)" = full ]
	run -0 perfmap-inject --holder recorder "$PID"
	contains "$output" "the logs are full"

	run -1 perfmap-inject --max-size 100K "$PID"
	contains "$output" "the old one is kept as /tmp/perf-$PID.journal.old"
	contains "$output" "raise it: perfmap-inject --max-size"
	status_is full
	perfmap-inject "$PID"
	is_mapped filler2999
	is_unharmed
}

@test "a disk that fills up ends the logs at a whole line, and one that is full is refused" {
	open_to_user
	start_service unshare --mount sh -c "$(own_tmp_script size=1m)" sh node
	inside=(nsenter "--mount=/proc/$PID/ns/mnt")
	"${inside[@]}" perfmap-inject --max-size 1G "$PID"
	tell 'compileMany("filler", 5000)'
	wait_until status_is full
	run -0 perfmap-inject --status "$PID"
	contains "$output" "No space left on device"
	[ "$(last_stop "/proc/$PID/root/tmp/perf-$PID.journal")" = full ]
	[ -z "$(tail -qc 1 "/proc/$PID/root/tmp/perf-$PID".{map,journal})" ]

	perfmap-inject --stop "$PID"
	rm "/proc/$PID/root/tmp/perf-$PID".*
	run -1 dd if=/dev/zero of="/proc/$PID/root/tmp/filler"
	run -1 "${inside[@]}" perfmap-inject "$PID"
	contains "$output" "No space left on device"
	status_is off
	is_unharmed
}

@test "PID 1 of a container, as another user, has its map inside and its journal outside" {
	open_to_user
	start_service unshare --mount --pid --net --time --monotonic 5000 --fork --mount-proc \
		sh -c "$(own_tmp_script noexec)" sh "${AS_USER[@]}" node
	enter_child
	perfmap-inject --lease 600 "$PID"
	is_mapped atStart "/proc/$PID/root/tmp/perf-1.map"
	[ "$(stat -c %u "/proc/$PID/root/tmp/perf-1.map")" = 65534 ]
	[ "$(awk -F'\t' '$2 == "process" { print $3, $6 }' "/tmp/perf-$PID.journal")" = "$PID -5000000000000" ]
	status_is on

	order 'function hotInside() { for (let i = 0; ; i = (i + 1) % 1000003); }; hotInside()'
	wait_until grep -q '\*hotInside' "/proc/$PID/root/tmp/perf-1.map"
	record_flat perf.data
	holds "$(stacks perf.data | share hotInside) > 90"
	kill -KILL "$PID"
	wait_until is_gone "$PID"
	is_journalled hotInside
}

@test "a container with a read-only /tmp gets a journal, a map on our side and a warning" {
	open_to_user
	start_service unshare --mount --pid --fork --mount-proc \
		sh -c "$(own_tmp_script noexec 'mount -o remount,ro /tmp')" sh node
	enter_child
	run -0 perfmap-inject "$PID"
	contains "$output" "no map where perf looks for it"
	contains "$output" "Read-only file system"
	is_journalled atStart
	is_mapped atStart
	is_unharmed
}

@test "a rootless container is served, by root and by its owner" {
	open_to_user
	"${AS_USER[@]}" unshare --user true || skip "the kernel allows no user namespaces"
	start_service "${AS_USER[@]}" unshare --map-root-user --mount --pid --fork --mount-proc \
		sh -c "$(own_tmp_script noexec)" sh node
	enter_child
	perfmap-inject --once "$PID"
	is_mapped atStart "/proc/$PID/root/tmp/perf-1.map"
	rm "/tmp/perf-$PID.journal" "/proc/$PID/root/tmp/perf-1.map"
	"${AS_USER[@]}" perfmap-inject "$PID"
	is_mapped atStart "/proc/$PID/root/tmp/perf-1.map"
	is_unharmed
}

@test "a PID namespace that kept our /proc is served, and one with no /proc is refused" {
	start_service unshare --pid --fork node
	enter_child
	perfmap-inject "$PID"
	is_mapped atStart

	start_service unshare --mount sh -c 'mount -t tmpfs tmpfs /proc && exec "$@"' sh node
	run -1 perfmap-inject "$PID"
	contains "$output" "it has no /proc"
	is_untouched
}

@test "a seccomp filter is asked first: a fatal call is avoided, or the attach refused" {
	start_service "$BUILD/tests/confine" kill $MEMFD_CREATE node
	run -1 perfmap-inject "$PID"
	contains "$output" "its seccomp filter would kill it for memfd_create"
	is_untouched
	is_unharmed

	start_ready "$BUILD/tests/confine" kill $OPEN "$BUILD/tests/fake-node-glibc"
	perfmap-inject --once "$PID"
	start_ready "$BUILD/tests/confine" kill $FCNTL "$BUILD/tests/fake-node-musl"
	run -1 perfmap-inject "$PID"
	contains "$output" "would kill it for fcntl"

	start_service "$BUILD/tests/confine" kill $WAIT4 node
	run -0 perfmap-inject "$PID"
	contains "$output" "the pause will be longer: its seccomp filter forbids a fork"
	is_mapped atStart
	is_unharmed
}

@test "a seccomp filter that cannot be read needs --trust-seccomp" {
	open_to_user
	start_service "$BUILD/tests/confine" kill $REBOOT "${AS_USER[@]}" node
	run -1 "${AS_USER[@]}" perfmap-inject "$PID"
	contains "$output" "perfmap-inject --trust-seccomp $PID"
	is_untouched
	"${AS_USER[@]}" perfmap-inject --trust-seccomp "$PID"
	is_mapped atStart
}

@test "the seccomp check knows every system call that the agent makes" {
	grep -rohE 'syscall\(SYS_[a-z0-9_]+' "$TESTS"/../inject/{agent,limits} | cut -d_ -f2- | sort -u >made
	grep -oE 'CALL\([a-z0-9_]+' "$TESTS/../inject/checks/seccomp.c" | cut -d'(' -f2 | sort -u >known
	# That one is the child's alone, and a filter that denied it would let no process end.
	[ "$(comm -23 made known)" = exit_group ]
}

@test "where ptrace is not allowed, the error names the inspector route and takes it not" {
	open_to_user
	start_service
	run -1 "$BUILD/tests/confine" fail $PTRACE perfmap-inject "$PID"
	contains "$output" "$PID: not allowed to attach"
	contains "$output" "perfmap-inject --via inspector $PID"
	run -1 "${AS_USER[@]}" perfmap-inject "$PID"
	contains "$output" "run as root"
	is_untouched
	is_unharmed
}

@test "a stopped or traced process is refused, and stays as it was" {
	start_service
	kill -STOP "$PID"
	wait_until is_stopped
	run -1 perfmap-inject "$PID"
	contains "$output" "the process is stopped"
	is_stopped
	kill -CONT "$PID"

	target=$PID
	start strace -o /dev/null -p "$target"
	wait_until grep -q "TracerPid:.$PID" "/proc/$target/status"
	run -1 perfmap-inject "$target"
	contains "$output" "it is being traced by process $PID"
	PID=$target is_untouched
}

@test "a process that is stopped while it logs holds up neither a renewal nor a stop" {
	start_service
	perfmap-inject --lease 60 --holder recorder "$PID"
	kill -STOP "$PID"
	wait_until is_stopped
	perfmap-inject --lease 60 --holder recorder "$PID"
	run -0 perfmap-inject --stop "$PID"
	contains "$output" "logging ends when it runs again"
	kill -CONT "$PID"
	wait_until status_is off
}

@test "a frozen process is refused, and stays frozen" {
	is_frozen() { grep -qsxE 'FROZEN|frozen 1' "$GROUP/freezer.state" "$GROUP/cgroup.events"; }
	for hierarchy in freezer unified; do
		make_group $hierarchy
		start_service "${IN_GROUP[@]}" node
		set_in "$GROUP" freezer.state FROZEN cgroup.freeze 1
		wait_until is_frozen
		run -1 perfmap-inject "$PID"
		contains "$output" "its cgroup is frozen"
		is_frozen
		thaw "$GROUP"
		is_untouched
	done
}

@test "without room in memory or PIDs the listing is in place, and the user is told" {
	make_group memory
	set_in "$GROUP" memory.limit_in_bytes 100M memory.max 100M
	start_service "${IN_GROUP[@]}" node
	run -0 perfmap-inject "$PID"
	contains "$output" "listing in place, so the pause will be longer"
	is_mapped atStart

	make_group pids
	start_service "${IN_GROUP[@]}" node
	echo $(($(cat "$GROUP/pids.current") + 1)) >"$GROUP/pids.max"
	run -0 perfmap-inject "$PID"
	contains "$output" "listing in place, so the pause will be longer"
	is_mapped atStart
	is_unharmed
}

@test "--status into a full disk fails, and into a closed pipe is quiet" {
	start_service
	run -1 sh -c "perfmap-inject --status $PID >/dev/full"
	contains "$output" "No space left on device"
	run -0 sh -c "perfmap-inject --status $PID | true"
	[ -z "$output" ]
}
