#!/usr/bin/env bats
# Containers, sudo, and the limits that real machines set.

load helpers
load record

teardown() {
	leave_sandbox
	[ -z "${CGROUP:-}" ] || wait_until rmdir "$CGROUP"
}

@test "record: an unprivileged PID 1 with a read-only noexec /tmp is read after it is gone" {
	mkdir app
	start_ready unshare -pmnf --mount-proc sh -ec "
		mount -t tmpfs -o mode=755 none app
		cp $(command -v node) $WORKLOADS/on-demand.js app
		mount --move app /mnt 2>/dev/null || mount --bind app /mnt
		cd /
		mount -t tmpfs -o ro,noexec none /tmp
		exec ${AS_USER[*]} /mnt/node /mnt/on-demand.js"
	read -r inner < <(children_of "$PID"; echo)
	start_recording --via ptrace -p "$inner"
	kill -KILL "$inner"
	recording_ends_with 0
	end_processes
	rm -f "/tmp/perf-$inner."*
	names 'node::Start.*JS:earlyWork' 70
}

@test "record: a target in a time namespace gets its names" {
	unshare -T true || skip 'the kernel has no time namespaces'
	start_node unshare -T --monotonic 86400
	perfmap-record -F 999 -p "$TARGET" -- sleep 0.3
	names JS:earlyWork 70
}

@test "record --cgroup-of: takes the processes of that cgroup and no other" {
	make_cgroup
	start_ready node "$WORKLOADS/on-demand.js"
	start_node "${IN_CGROUP[@]}"
	start_ready "${IN_CGROUP[@]}" luajit "$WORKLOADS/busy-for.lua" 60000
	perfmap-record -F 499 --cgroup-of "$TARGET" -- sleep 0.7
	[ "$(perf script -G -F pid | sort -un | xargs)" = "$(printf '%s\n' "$TARGET" "$PID" | sort -n | xargs)" ]
	names JS:earlyWork 15
	names Lua: 15
}

# The real sudo, allowed for the ordinary user only inside a mount namespace of our own.
with_sudo() {
	echo 'nobody ALL=(ALL) NOPASSWD: ALL' >sudoers
	chmod 440 sudoers
	unshare -m sh -c 'mount --bind sudoers /etc/sudoers && mount -t tmpfs none /run && exec "$@"' - \
		"${AS_USER[@]}" "$@"
}

@test "record --sudo: records root's process from root's own folder, and the results are the caller's" {
	open_to_user
	mkdir -m 700 private
	cp "$(command -v node)" private
	PATH=$WORK/private:$PATH start_node
	with_sudo perfmap-record --sudo --via ptrace -F 999 -p "$TARGET" -- sleep 0.4
	[ -z "$(find perf.data* ! -user 65534)" ]
	"${AS_USER[@]}" perf report --stdio -g none >shown
	grep -q JS:earlyWork shown
	grep -q uv_run shown
	logging_is off "$TARGET"
}

@test "record --sudo: the command runs as the caller, with the caller's environment" {
	open_to_user
	MARK=kept run -5 with_sudo perfmap-record --sudo -- sh -c \
		"echo \$(id -u) \$MARK; node $WORKLOADS/busy-for.js work 300; exit 5"
	contains "$output" '65534 kept'
	[ -z "$(find perf.data* ! -user 65534)" ]
	holds "$(stacks perf.data -f | share JS:work) > 30"
	run -0 with_sudo sudo "$(command -v perfmap-record)" -o roots -- true
	contains "$output" "the recording is root's"
}

@test "record: an ordinary user gets the processes that are allowed, also beside another recording" {
	open_to_user
	start sleep 60
	forbidden=$PID
	start "${AS_USER[@]}" sh -c 'while :; do :; done'
	busy=$PID
	# Its rings use up what perf may lock beyond a process's own limit.
	TMPDIR=$WORK start "${AS_USER[@]}" perfmap-record -o first -F 9999 -- sh -c 'echo ready; exec sleep 60'
	wait_until grep -q ^ready "$LOG"
	run -3 "${AS_USER[@]}" perfmap-record -F 999 -p "$forbidden,$busy" -- sleep 0.2
	contains "$output" "$forbidden (sleep): left out"
	holds "$(stacks perf.data -f | share __libc_start_main) > 50"
}

@test "record: a perf that was given CAP_PERFMON records an ordinary user's off-CPU time" {
	open_to_user
	cp "$(runtime perf)" capable-perf
	setcap cap_perfmon=ep capable-perf
	"${AS_USER[@]}" perfmap-record --perf ./capable-perf --off-cpu -- sleep 0.1
	stacks perf.data -f | grep -q nanosleep
}

@test "record: raises its own descriptor limit, but not the command's" {
	start_node
	run -0 prlimit --nofile=24: perfmap-record -F 999 -p "$TARGET" -- sh -c 'ulimit -n; sleep 0.3'
	echo "$output" | grep -qx 24
	names JS:earlyWork 70
}

@test "record: honours \$PERF, and falls back to context switches without tracepoints" {
	needs perf-conda
	PERF=$(runtime perf-conda)
	export PERF
	unshare -m sh -c 'mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing
		perfmap-record --off-cpu -- node -e "(function napper() {
			Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 100) })()"'
	perf evlist | grep -q context-switches
	stacks perf.data | grep -q JS:napper
}
