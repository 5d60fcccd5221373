#!/usr/bin/env bats
# perfmap-inject on a target that is already in trouble. make stress repeats the tests that are
# tagged "harm", with each Node in turn as NODE.

load helpers
load inject

teardown() { leave_sandbox_and_groups; }

node_under_test() { runtime "$(matrix "${NODE:-node24}")"; }
status_kib() { awk -v key="$1:" '$1 == key { print $2 }' "/proc/$PID/status"; }
has_printed() { [ "$(grep -c "^$1" "$LOG")" -ge "$2" ] || is_gone "$PID"; }

# bats test_tags=harm
@test "a process whose V8 heap is full lives, and is listed only by a child" {
	start_ready "$(node_under_test)" --expose-gc --max-old-space-size=48 "$WORKLOADS/inject/full-heap.js" 48 8000
	run -0 perfmap-inject --once --list in-place "$PID"
	contains "$output" "existing code is not listed in 1 thread"
	run -0 perfmap-inject "$PID"
	contains "$output" "the V8 heap is too near its limit"
	# A child cannot finish a collection that helper threads have begun.
	is_mapped f15_499 || contains "$output" "existing code is not"
	kill -USR2 "$PID"
	wait_until has_printed alive 1
	is_running "$PID"
}

@test "the old generation's limit is found, whatever the young one's is" {
	for version in $(matrix node16 node22 node26); do
		start_service "$(runtime "$version")" --max-old-space-size=24 --max-semi-space-size=32
		tell 'globalThis.fill = (size) => { for (globalThis.kept ??= []; kept.length < size;) kept.push(new Array(131000).fill(0)); require("v8").setFlagsFromString("--expose-gc"); require("vm").runInNewContext("gc")() }; fill(1)'
		run -0 perfmap-inject --once --list in-place "$PID"
		[ -z "$output" ]
		tell 'fill(17)'
		run -0 perfmap-inject --once --list in-place "$PID"
		contains "$output" "the V8 heap is too near its limit"
		end_processes
	done
}

@test "a listing that has killed a child is not repeated in the target" {
	start_ready "$BUILD/tests/fake-node-glibc" 12.4 crashing
	run -0 perfmap-inject --list child "$PID"
	contains "$output" "a forked copy died of that"
	wait_until is_mapped later
}

@test "the listing child does not depend on how libuv answers an error" {
	start_ready "$BUILD/tests/fake-node-glibc" 12.4 waking
	run -0 perfmap-inject --list child "$PID"
	[ -z "$output" ]
	is_mapped existing
}

# bats test_tags=harm
@test "logs in a tmpfs stop before they take the memory that the target has left" {
	open_to_user
	make_group memory
	start_service "${IN_GROUP[@]}" unshare --mount sh -c "$(own_tmp_script size=1g)" sh "$(node_under_test)"
	# shellcheck disable=SC2016
	tell 'globalThis.churn = () => { for (let i = 0; i < 300; i++) new Function(`return function ${"x".repeat(900)}() { return ${Math.random()} }`)()() }; for (let i = 0; i < 5; i++) churn()'
	inside=(nsenter "--mount=/proc/$PID/ns/mnt")
	"${inside[@]}" perfmap-inject --holder recorder --max-size 1G "$PID"
	# The limit comes only now, so that it is the agent which has to notice.
	used=$(cat "$GROUP"/memory.{usage_in_bytes,current} 2>/dev/null || true)
	set_in "$GROUP" memory.limit_in_bytes $((used + (50 << 20))) memory.max $((used + (50 << 20)))
	churn_until_full() { tell 'churn()' >/dev/null && status_is full; }
	wait_until churn_until_full
	[ "$(last_stop "/proc/$PID/root/tmp/perf-$PID.journal")" = memory ]
	holds "$(cat "/proc/$PID/root/tmp/perf-$PID".* | wc -c) < 15 * 2 ^ 20"
	run -0 "${inside[@]}" perfmap-inject --holder recorder "$PID"
	contains "$output" "to leave the process the memory that it has left"
	status_is full
	is_unharmed
}

# bats test_tags=harm
@test "idle Workers are all named, and cost the process no further fork" {
	start_ready "$(node_under_test)" "$WORKLOADS/inject/idle-workers.js" 20 6
	# Only the Workers' threads are traced, so that the injector may still trace Node's timer thread.
	workers=$(find "/proc/$PID/task" -mindepth 1 -maxdepth 1 -printf '%f\n' | sort -n | tail -n 6 | paste -sd,)
	strace -qq -o forks -e trace=clone -e signal=none -p "$workers" 3>&- &
	adopt $!
	is_traced() { [ "$(grep -l 'TracerPid:.[1-9]' /proc/"$PID"/task/*/status | wc -l)" = 6 ]; }
	wait_until is_traced
	run -0 perfmap-inject "$PID"
	[ -z "$output" ]
	for worker in 0 1 2 3 4 5; do
		is_mapped "worker$worker"
	done
	lacks "$(cat forks)" 'flags=0'
}

# bats test_tags=harm
@test "the agent takes little address space, and gives it back" {
	start_service "$(node_under_test)"
	tell 'compile("before")'
	before=$(status_kib VmSize)
	prlimit --pid "$PID" --as=$(((before << 10) + (260 << 20)))
	perfmap-inject "$PID"
	is_mapped before
	perfmap-inject --stop "$PID"
	holds "$(status_kib VmSize) - $before < 8 * 1024"
	tell 'globalThis.grown = Array.from({ length: 40 }, () => new Array(131000).fill(0)); 1'
	is_unharmed

	prlimit --pid "$PID" --as=$((($(status_kib VmSize) << 10) + (4 << 20)))
	run -1 perfmap-inject "$PID"
	contains "$output" "of address space left, too little to load the agent"
}

# bats test_tags=harm
@test "a signal of ours that is pending at an exec does not reach the new program" {
	start_ready "$BUILD/tests/fake-node-glibc" 12.4 exec
	run -1 perfmap-inject --timeout 5 "$PID"
	wait_until has_printed "survived\|a signal" 1
	grep -q survived "$LOG"
}

# bats test_tags=harm
@test "a Node that listens to signals and execs during the attach gets none, and keeps its status" {
	needs node24
	start_service "$(runtime node24)" --no-warnings
	tell 'for (const name of Object.keys(require("os").constants.signals)) if (!/KILL|STOP/.test(name)) process.on(name, () => console.log(name))'
	order "while (!fs.existsSync('/tmp/perf-$PID.map')); for (const end = Date.now() + $((RANDOM % 60)); Date.now() < end;); process.execve('/bin/sh', ['sh', '-c', 'exit 7'])"
	perfmap-inject "$PID" 2>/dev/null || true
	wait "$PID" || [ $? = 7 ]
	[ "$(cat "$LOG")" = ready ]
}

@test "memory that is mapped where V8's was during a listing stays in the application's children" {
	start_ready "$BUILD/tests/fake-node-glibc" 12.4 remapping
	perfmap-inject --list child "$PID"
	# One of its two marked pages lies far from all else, and the other was replaced.
	[ "$(grep -c '^VmFlags:.* dc' "/proc/$PID/smaps")" = 1 ]
}

@test "a thread stands still for as long as the agent uses its isolate, but gives up a lock that is needed" {
	start_ready "$BUILD/tests/fake-node-glibc" 12.4 locking
	perfmap-inject "$PID"
	is_mapped existing
	[ "$(cat "$LOG")" = ready ]
	wait_until sh -c "! grep -qs ID /proc/$PID/timers"
}

@test "a runaway regular expression is named, with its caller" {
	for version in $(matrix node20 node24 node26); do
		start_ready "$(runtime "$version")" "$WORKLOADS/inject/runaway-regexp.js"
		perfmap-inject --timeout 10 "$PID"
		is_mapped validateEmail
		grep -qF '@example' "/tmp/perf-$PID.map"
		end_processes
	done
}

@test "two isolates on one thread are both named" {
	needs node22
	c++ -std=c++20 -shared -fPIC -I"$RUNTIMES/node22/include/node" -DNODE_GYP_MODULE_NAME=tenant \
		-o tenant.node "$WORKLOADS/inject/tenant.cc"
	start_service "$(runtime node22)" --no-node-snapshot
	loop='(n) { let s = 0; for (let i = 0; i < n; i++) s = (s * 31 + i) | 0; return s; }'
	tell "const { evaluate } = require('$WORK/tenant.node'); evaluate('function tenantRule$loop'); function hostWork$loop"
	tell '(function serve() { hostWork(1e6); evaluate("tenantRule(1e6)"); setImmediate(serve); })()'
	perfmap-inject "$PID"
	wait_until grep -q '\*tenantRule' "/tmp/perf-$PID.map"
	wait_until grep -q '\*hostWork' "/tmp/perf-$PID.map"
	is_unharmed
}

@test "--fresh starts new logs and keeps the leases" {
	start_service
	perfmap-inject --holder recorder "$PID"
	perfmap-inject --fresh --once "$PID"
	status_is on
	is_journalled atStart "/tmp/perf-$PID.journal.old"
	[ "$(grep -c '~atStart ' "/tmp/perf-$PID.journal")" = 1 ]
}
