#!/usr/bin/env bats
# The agent, under this kernel's ptrace, Yama and cgroup v2, with a tmpfs /tmp. Run in a guest.
# shellcheck disable=SC2034,SC2119,SC2120 # check_node reads RECORD_AS; IN_GROUP has a "$@" of its own

load helpers
source "$BATS_TEST_DIRNAME/../inject.bash"

setup() {
	enter_sandbox
	set_sysctl kernel.yama.ptrace_scope=0 kernel.perf_event_paranoid=2
}

teardown() {
	leave_sandbox
	[ -z "${GROUP:-}" ] || wait_until rmdir "$GROUP"
}

# make_group sets GROUP to a new cgroup, and IN_GROUP to a prefix for a command that runs in it.
make_group() {
	GROUP=$(mktemp -d /sys/fs/cgroup/perfmap.XXXXXX)
	# shellcheck disable=SC2016
	IN_GROUP=(sh -c 'echo $$ >"$0/cgroup.procs" && exec "$@"' "$GROUP")
}

# bats test_tags=quick
@test "root attaches to Node by ptrace, and JS stacks are whole" {
	check_node node --via ptrace
}

@test "an ordinary user records their own Node, without the right to run BPF" {
	open_to_user
	RECORD_AS=("${AS_USER[@]}")
	check_node node
}

@test "an ordinary user gets the running function of their own LuaJIT" {
	open_to_user
	RECORD_AS=("${AS_USER[@]}")
	start_ready "${AS_USER[@]}" luajit "$WORKLOADS/lua/ratio.lua" jit
	record_slowly
	most_samples 90 . ';Lua:(heavy|light) '
}

@test "under Yama the user is told why not, and the inspector route and root get in" {
	open_to_user
	set_sysctl kernel.yama.ptrace_scope=1
	start_service "${AS_USER[@]}" node
	run -1 "${AS_USER[@]}" perfmap-inject "$PID"
	contains "$output" 'kernel.yama.ptrace_scope is 1'
	contains "$output" '--via inspector'
	is_untouched
	"${AS_USER[@]}" perfmap-inject --via inspector --timeout 120 "$PID"
	is_mapped atStart
	[ "$(tell '6 * 7')" = 42 ]

	start_service "${AS_USER[@]}" node
	perfmap-inject --timeout 120 "$PID"
	is_mapped atStart
}

@test "under Debian's perf_event_paranoid the user is told why not, and the target is untouched" {
	open_to_user
	set_sysctl kernel.perf_event_paranoid=3
	start_service "${AS_USER[@]}" node
	run -1 "${AS_USER[@]}" perfmap-record -p "$PID" -- true
	contains "$output" 'kernel.perf_event_paranoid is 3'
	is_untouched
}

@test "a target with little room in memory.max or pids.max lives through an attach" {
	make_group
	start_service "${IN_GROUP[@]}" node
	# Its code is cached outside the cgroup, so what is charged here cannot be reclaimed.
	echo $(($(<"$GROUP/pids.current") + 1)) >"$GROUP/pids.max"
	for room in 2 8 32; do
		echo $(($(<"$GROUP/memory.current") + (room << 20))) >"$GROUP/memory.max"
		run perfmap-inject --timeout 120 "$PID"
		is_unharmed
		grep -qx 'oom_kill 0' "$GROUP/memory.events"
		perfmap-inject --stop "$PID" || true
	done
	is_mapped atStart
}

@test "a target frozen by cgroup v2 is refused, and stays frozen" {
	make_group
	start_service "${IN_GROUP[@]}" node
	echo 1 >"$GROUP/cgroup.freeze"
	wait_until grep -qx 'frozen 1' "$GROUP/cgroup.events"
	run -1 perfmap-inject "$PID"
	contains "$output" frozen
	grep -qx 'frozen 1' "$GROUP/cgroup.events"
	echo 0 >"$GROUP/cgroup.freeze"
	is_untouched
	is_unharmed
}
