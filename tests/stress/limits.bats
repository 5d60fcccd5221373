#!/usr/bin/env bats
# Each thing that the agent takes from a target, tried at its limit. The attach may fail, but the
# target has to live. docs/inside-a-target.md has the list.
# shellcheck disable=SC2016

shared=${BATS_TEST_DIRNAME%/stress}
# shellcheck source=../helpers.bash
BATS_TEST_DIRNAME=$shared source "$shared/helpers.bash"
load ../inject

teardown() { leave_sandbox_and_groups; }

try_attach() {
	perfmap-inject --timeout 2 "$PID" || true
	tell 'compileMany("later", 50)'
	perfmap-inject --stop "$PID"
	rm -f "/tmp/perf-$PID".*
	is_unharmed
}

# sweep_rlimit RESOURCE KEY leaves ever less above the figure that /proc/PID/status has for KEY.
sweep_rlimit() {
	start_service
	tell 'compileMany("warm", 50)'
	for spare in 300 100 66 40 20 12 9 6; do
		prlimit --pid "$PID" "--$1=$((($(awk -v key="$2:" '$1 == key { print $2 }' "/proc/$PID/status") << 10) + (spare << 20))):"
		try_attach
	done
}

@test "address space" { sweep_rlimit as VmSize; }
@test "the data segment" { sweep_rlimit data VmData; }

@test "the cgroup's memory" {
	make_group memory
	start_service "${IN_GROUP[@]}" node
	for spare in 200 60 20 14 9 4; do
		limit=$(($(cat "$GROUP"/memory.{usage_in_bytes,current} 2>/dev/null || true) + (spare << 20)))
		set_in "$GROUP" memory.limit_in_bytes $limit memory.max $limit
		try_attach
	done
}

@test "PIDs, with a thread pool that starts while the agent logs" {
	for spare in 4 5 8 9; do
		make_group pids
		start_service "${IN_GROUP[@]}" node
		echo $(($(cat "$GROUP/pids.current") + spare)) >"$GROUP/pids.max"
		perfmap-inject "$PID" || [ $spare = 4 ]
		tell 'fs.promises.stat("/").then(() => 1)'
		is_unharmed
	done
}

@test "descriptors" {
	start_service
	for spare in 1 2 3 4 5 6 7; do
		prlimit --pid "$PID" --nofile=$(($(find "/proc/$PID/fd" -mindepth 1 | wc -l) + spare)):
		perfmap-inject --once --timeout 2 "$PID" || wait_until status_is off
		is_unharmed
	done
}

@test "the size of a file" {
	start_service
	prlimit --pid "$PID" --fsize=100000:
	try_attach
	prlimit --pid "$PID" --fsize=100:
	try_attach
}

@test "pending signals" {
	start_service
	prlimit --pid "$PID" --sigpending=0:
	run -1 perfmap-inject "$PID"
	contains "$output" "the agent cannot signal"
	is_unharmed
}

@test "the stack, of a main thread and a Worker that keep overflowing theirs" {
	start_service
	tell 'globalThis.dive = () => { try { (function down() { down() })() } catch { for (let i = 0; i < 1e5; i++); } }; 1'
	tell 'new (require("worker_threads").Worker)(`for (;;) (${dive})()`, { eval: true }); setInterval(dive, 0); 1'
	for _ in 1 2 3 4 5; do try_attach; done
}

@test "a Worker's own heap limit" {
	start_service
	tell 'new Promise((done) => new (require("worker_threads").Worker)(`globalThis.keep = []; const v8 = require("v8"); while (v8.getHeapStatistics().used_heap_size < 30 * 2 ** 20) keep.push(new Array(20000).fill(0)); setInterval(() => {}, 10); require("worker_threads").parentPort.postMessage(1)`, { eval: true, resourceLimits: { maxOldGenerationSizeMb: 32 } }).on("message", done))'
	run -0 perfmap-inject --once --list in-place "$PID"
	contains "$output" "existing code is not listed in 1 thread"
	try_attach
}

@test "Workers that are ended as fast as they start" {
	start_service
	tell 'globalThis.next = () => { const worker = new (require("worker_threads").Worker)("for (const data = Array(1e4).fill(0);;) JSON.stringify(data)", { eval: true }); worker.on("online", () => setTimeout(() => worker.terminate().then(next), Math.random() * 80)) }; next(); next()'
	for _ in $(seq 20); do try_attach; done
}
