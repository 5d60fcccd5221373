#!/usr/bin/env bats
# perfmap-inject: names, in every Node and in every state of it.

# shellcheck disable=SC2016 # JavaScript has dollars too.
load helpers
load inject

has_line() { grep -q "$1" "$2"; }

# Prints "NAME ADDRESS" for the bytecode of each function whose name starts with $1, as the journal on
# stdin leaves it after all its moves.
final_addresses() {
	awk -F'\t' -v prefix="$1" '
		$2 == "code" && $5 == "b" { name[$3] = $6 }
		$2 == "move" { name[$4] = name[$3]; if ($3 != $4) delete name[$3] }
		END { for (at in name) if (match(name[at], "~" prefix "[0-9]+ ")) print substr(name[at], RSTART + 1, RLENGTH - 2), at }' |
		sort
}

# Debian's libnode is stripped, and its share grows with the machine's load. No map could name that.
unnamed_share() {
	perf script -i "$1" -F ip,sym,dso 2>/dev/null | grep -v 'unknown.*/libnode\.so' | share unknown
}

names_stuck_loops() {
	needs "$1"
	start_ready "$(runtime "$1")" "$WORKLOADS/stuck.js" worker
	run -0 perfmap-inject "$PID"
	[ -z "$output" ]
	has_line '\*.\?spinRetry' "/tmp/perf-$PID.map"
	has_line '\*.\?spinWorker' "/tmp/perf-$PID.map"
	record_flat perf.data
	stacks perf.data >samples
	# One thread may have a core to itself while the other shares one.
	holds "$(grep -c spinRetry samples) > 5 && $(grep -c spinWorker samples) > 5"
	holds "$(unnamed_share perf.data) < 5"
	[ "$(cat "$LOG")" = ready ]
}

@test "Node 16: loops stuck in the main thread and in a Worker get their names" { names_stuck_loops node16; }
@test "Node 18: loops stuck in the main thread and in a Worker get their names" { names_stuck_loops node18; }
@test "Node 20: loops stuck in the main thread and in a Worker get their names" { names_stuck_loops node20; }
@test "Node 22: loops stuck in the main thread and in a Worker get their names" { names_stuck_loops node22; }
@test "Node 24: loops stuck in the main thread and in a Worker get their names" { names_stuck_loops node24; }
@test "Node 26: loops stuck in the main thread and in a Worker get their names" { names_stuck_loops node26; }
@test "Debian's Node: loops stuck in the main thread and in a Worker get their names" { names_stuck_loops node-debian; }

@test "stock perf shows two functions that work at 3:1 as that" {
	for version in $(matrix node20 node-debian); do
		start_ready "$(runtime "$version")" "$WORKLOADS/three_to_one.js"
		perfmap-inject "$PID"
		record_flat perf.data
		stacks perf.data >samples
		heavy=$(share 'heavy ' <samples) light=$(share 'light ' <samples)
		holds "$heavy + $light > 80 && $heavy > 1.8 * $light && $heavy < 5 * $light"
		holds "$(unnamed_share perf.data) < 5"
		end_processes
	done
}

@test "every version, when idle, lists in a child, logs new code and later Workers, and stays silent" {
	for version in $(matrix node16 node18 node20 node22 node24 node26); do
		start_service "$(runtime "$version")"
		tell 'compile("before")'
		run -0 perfmap-inject --list child "$PID"
		[ -z "$output" ]
		is_mapped before
		is_journalled before
		tell 'compile("after")'
		tell 'new (require("worker_threads").Worker)("function inWorker() {}; setInterval(inWorker, 5)", { eval: true }), 1'
		wait_until is_mapped after
		wait_until is_mapped inWorker
		is_unharmed
		end_processes
	done
}

@test "an ES module is served, and no port is opened" {
	make_network
	echo 'function tick() {} tick(); setInterval(tick, 1000); console.log("ready")' >main.mjs
	start_ready "${NET[@]}" node main.mjs
	perfmap-inject "$PID"
	grep -qE "(JS|Function|LazyCompile):~tick file://$WORK/main.mjs:1(:14)?$" "/tmp/perf-$PID.map"
	[ -z "$(open_ports)" ]
	[ "$(cat "$LOG")" = ready ]
}

@test "a module's top level has one name, whether it was listed or compiled later" {
	echo 'await new Promise((go) => { process.on("SIGUSR2", go); setInterval(go, 1e6); console.log("ready"); });
		for (let i = 0; ; i = (i + 1) % 1000003);' >main.mjs
	for version in $(matrix node18 node20); do
		start_ready "$(runtime "$version")" main.mjs
		perfmap-inject "$PID"
		kill -USR2 "$PID"
		wait_until has_line '\* file.*main.mjs' "/tmp/perf-$PID.map"
		grep -E '^[^ ]+ [^ ]+ (Script:|[A-Za-z]+:\*).* file.*main.mjs' "/tmp/perf-$PID.map" >tiers
		grep -q Script: tiers
		[ "$(perfmap-merge tiers | cut -d' ' -f3- | sort -u | wc -l)" = 1 ]
		end_processes
	done
}

@test "in place, --no-deopt lists a stuck loop's function, leaves its compiled code alone and says so" {
	start_ready node "$WORKLOADS/stuck.js"
	run -0 perfmap-inject --list in-place --no-deopt "$PID"
	contains "$output" "a loop in 1 thread stays unnamed"
	is_mapped spinRetry
	run -1 has_line '\*spinRetry' "/tmp/perf-$PID.map"
	is_running "$PID"
}

@test "a thread that works inside V8's built-ins is not deoptimised" {
	for version in $(matrix node16 node18 node20 node22 node24 node26); do
		# Optimised code calls the copy of a built-in, in the builds that have one.
		start_ready "$(runtime "$version")" --allow-natives-syntax --no-use-osr \
			--no-concurrent-recompilation -e '
			const values = Array.from({ length: 100 }, Math.random);
			let sum = 0;
			function compare(a, b) { for (let i = 0; i < 1000; i++) sum ^= i; return a - b; }
			function order() { return values.slice().sort(compare); }
			%PrepareFunctionForOptimization(order); order(); order();
			%OptimizeFunctionOnNextCall(order); order();
			console.log("ready");
			(function turn() { order(); setImmediate(turn); })()'
		run -0 perfmap-inject "$PID"
		[ -z "$output" ]
		end_processes
	done
}

@test "a closure that the listing missed is listed again, not deoptimised" {
	start_at_rest listed
	run -0 perfmap-inject "$PID"
	[ -z "$output" ]
	has_line '\*score ' "/tmp/perf-$PID.map"
	[ "$(grep -c ' Builtin:ArrayFilter$' "/tmp/perf-$PID.map")" = 1 ]
}

@test "code that was at rest during the attach is listed, with no deoptimisation" {
	start_at_rest
	run -0 perfmap-inject --once "$PID"
	[ -z "$output" ]
	has_line '\*score ' "/tmp/perf-$PID.map"
}

@test "in place, a stuck loop is deoptimised to name it, under --once too" {
	for version in $(matrix node16 node26); do
		start_ready "$(runtime "$version")" "$WORKLOADS/stuck.js"
		run -0 perfmap-inject --list in-place --once "$PID"
		contains "$output" "deoptimised 1 thread "
		is_mapped spinRetry
		status_is off
		end_processes
	done
}

@test "--once lists and stops" {
	start_service
	tell 'compile("before")'
	perfmap-inject --once "$PID"
	is_mapped before
	status_is off
	tell 'compile("after")'
	run -1 is_mapped after
}

@test "nothing grows after --stop, and the next run lists what was compiled in between" {
	start_service
	[ "$(perfmap-inject --status "$PID")" = "$PID off 0" ]
	perfmap-inject "$PID"
	status_is on
	perfmap-inject --stop "$PID"
	size=$(cat "/tmp/perf-$PID".{map,journal} | wc -c)
	[ "$(last_stop)" = asked ]
	tell 'compileMany("between", 50)'
	[ "$(perfmap-inject --status "$PID")" = "$PID off $size" ]
	perfmap-inject --stop "$PID"
	perfmap-inject "$PID"
	is_mapped between49
	[ "$(grep -c $'\tprocess\t' "/tmp/perf-$PID.journal")" = 1 ]
	tell 'compile("after")'
	wait_until is_mapped after
	is_unharmed
}

@test "a second inject lists nothing again, unless the logs were deleted" {
	start_service
	tell 'compile("before")'
	perfmap-inject "$PID"
	perfmap-inject "$PID"
	perfmap-inject --once "$PID"
	status_is on
	[ "$(grep -c '~before ' "/tmp/perf-$PID.map")" = 1 ]
	rm "/tmp/perf-$PID.map"
	perfmap-inject "$PID"
	is_mapped before
}

@test "a child lists what a listing in place does" {
	start_service
	tell 'compileMany("listed", 300)'
	perfmap-inject --once --list child "$PID"
	final_addresses listed <"/tmp/perf-$PID.journal" >child
	rm "/tmp/perf-$PID".*
	perfmap-inject --once --list in-place "$PID"
	final_addresses listed <"/tmp/perf-$PID.journal" | diff - child
	[ "$(wc -l <child)" = 300 ]
}

@test "the heap is out of forks' way again afterwards, and the application gets no SIGCHLD" {
	unforked() { awk '/^Size:/ { size = $2 } /^VmFlags:.* dc/ { sum += size } END { print sum }' "/proc/$PID/smaps"; }
	start_service
	tell 'process.on("SIGCHLD", () => console.log("SIGCHLD")), 1'
	before=$(unforked)
	perfmap-inject --list child "$PID"
	holds "$before > 1000 && $(unforked) > 0.9 * $before"
	[ -z "$(children_of "$PID")" ]
	is_unharmed
}

@test "code that the collector moves is followed, in the journal and in the map" {
	for version in $(matrix node16 node20 node26); do
		# --stress-compaction would move only some pages, and at times none of ours.
		compact=--compact-on-every-full-gc
		[ "$version" != node16 ] || compact=--always-compact
		start_service "$(runtime "$version")" --expose-gc "$compact" --no-flush-bytecode
		tell 'compileMany("moved", 100)'
		perfmap-inject "$PID"
		tell 'for (let i = 100; i < 200; i++) compile(`moved${i}`); gc(); gc(); gc()'
		perfmap-inject --stop "$PID"
		# There are 200, and each move adds a line.
		holds "$(grep -c '~moved[0-9]' "/tmp/perf-$PID.map") > 300"
		awk 'match($0, /~moved[0-9]+ /) { at[substr($0, RSTART + 1, RLENGTH - 2)] = $1 }
			END { for (name in at) print name, at[name] }' "/tmp/perf-$PID.map" | sort >mapped
		final_addresses moved <"/tmp/perf-$PID.journal" | diff - mapped
		[ "$(wc -l <mapped)" = 200 ]
		end_processes
	done
}

@test "a collection in the child does not change the addresses that it lists" {
	start_ready "$BUILD/tests/fake-node-glibc" 12.4 moving
	perfmap-inject --once --list child "$PID"
	[ "$(grep existing "/tmp/perf-$PID.map")" = '2000 40 JS:*existing /srv/fake.js:1:1' ]
}

@test "code is stamped before it runs, and is on disk when the process exits at once" {
	start_service
	perfmap-inject "$PID"
	order 'function stamped() { return process.hrtime.bigint(); }; fs.writeFileSync("ran", `${stamped()}`); process.exit()'
	wait "$PID"
	stamp=$(awk -F'\t' '/~stamped / { print $1 }' "/tmp/perf-$PID.journal")
	[ "$stamp" -le "$(cat ran)" ]
	is_mapped stamped
	[ "$(last_stop)" = exit ]
}

@test "odd names stay on one line, and WebAssembly and regular expressions are named" {
	needs node20
	start_service "$(runtime node20)"
	perfmap-inject "$PID"
	tell 'require("vm").runInThisContext("(function größe() {})()", "/srv/a\tb\nc\\d.js")'
	tell 'for (let i = 0; i < 9; i++) /ne+dle\d/.test("haystack".repeat(i + 200))'
	# A module that exports one empty function.
	tell 'new WebAssembly.Instance(new WebAssembly.Module(Buffer.from("0061736d0100000001040160000003020100070801046e6f6f7000000a040102000b", "hex"))).exports.noop()'
	wait_until has_line 'JS:\(noop\|wasm-function\|.func\)' "/tmp/perf-$PID.map"
	perfmap-inject --stop "$PID"
	grep -qF 'JS:~größe /srv/a\x09b\x0ac\d.js:1:' "/tmp/perf-$PID.map"
	grep -qF 'JS:~größe /srv/a\x09b\x0ac\x5cd.js:1:' "/tmp/perf-$PID.journal"
	grep -qF 'RegExp:ne+dle\d' "/tmp/perf-$PID.map"
}

@test "a stripped Node under another name is served, and a program named node is refused" {
	strip -o billingd "$(runtime node)"
	cp "$(command -v sleep)" node
	start ./node 600
	impostor=$PID
	start_service ./billingd
	tell 'compile("charge")'
	run -3 strace -o calls -e trace=ptrace,kill,tgkill,pidfd_send_signal,process_vm_writev \
		perfmap-inject "$impostor"  "$PID"
	contains "$output" "$impostor: not a Node.js process"
	is_mapped charge
	run -1 grep -E "[( ]$impostor,|^pidfd_send_signal\([0-9]+, SIG" calls
	PID=$impostor is_untouched
}

@test "a Node and a libc that were replaced on disk are served, without root too" {
	open_to_user
	cp "$(runtime node)" service
	cp "$(ldd service | awk '/libc\.so/ { print $3 }')" .
	start_service "${AS_USER[@]}" env LD_LIBRARY_PATH="$WORK" ./service
	rm service libc.so.6
	echo junk | tee service >libc.so.6
	tell 'compile("survivor")'
	"${AS_USER[@]}" perfmap-inject "$PID"
	is_mapped survivor
	is_unharmed
}

@test "a Node that is still starting is served" {
	for version in $(matrix node16 node16 node20 node26); do
		start "$(runtime "$version")" -e 'function early() {}; setInterval(early, 5)'
		wait_until has_line node "/proc/$PID/comm"
		wait_until perfmap-inject "$PID"
		wait_until is_mapped early
		[ ! -s "$LOG" ]
	done
}

@test "a Worker that sleeps in Atomics.wait is served, and sleeps on" {
	start_service
	tell 'globalThis.flag = new Int32Array(new SharedArrayBuffer(8)); new (require("worker_threads").Worker)("const flag = require(`worker_threads`).workerData; (function sleeper() { flag[1] = 1; Atomics.wait(flag, 0, 0); flag[1] = 2; })()", { eval: true, workerData: flag }); while (!Atomics.load(flag, 1));'
	perfmap-inject "$PID"
	is_mapped sleeper
	[ "$(tell 'flag[1]')" = 1 ]
}

@test "--once names a Worker that it could not ask, and a lease serves it when it wakes" {
	cat >nap.c <<-'END'
		#include <fcntl.h>
		#include <poll.h>
		void *napi_register_module_v1(void *env, void *exports)
		{
			struct pollfd wake = { open("wake", O_RDWR), POLLIN };

			poll(&wake, 1, -1);
			return exports;
		}
	END
	cc -shared -fPIC -o nap.node nap.c
	mkfifo wake
	start_service
	tell 'new (require("worker_threads").Worker)("(function napper() { require(`./nap.node`); setInterval(() => {}, 1e6); })()", { eval: true }); 0'
	# 7 is poll().
	wait_until sh -c "grep -q '^7 ' /proc/$PID/task/*/syscall"
	worker=$(grep -l '^7 ' /proc/"$PID"/task/*/syscall | cut -d/ -f5)
	run -0 perfmap-inject --once "$PID"
	contains "$output" "skipped thread $worker,"
	run -1 is_mapped napper
	run -0 perfmap-inject --lease 60 "$PID"
	[ -z "$output" ]
	echo >wake
	wait_until is_mapped napper
}

@test "the agent runs on musl, and takes only what any libc has" {
	start_ready "$BUILD/tests/fake-node-musl"
	has_line musl "/proc/$PID/maps"
	run -0 perfmap-inject --list child "$PID"
	[ -z "$output" ]
	is_mapped existing
	wait_until is_mapped later
	perfmap-inject --stop "$PID"
	perfmap-inject --once "$PID"
	is_running "$PID"

	perfmap-inject --preload folder
	run -0 readelf -d -V folder/perfmap-agent.node
	lacks "$output" NEEDED
	lacks "$output" GLIBC
	# All of these are in glibc 2.17 and in musl 1.1.
	for name in $(nm -Du folder/perfmap-agent.node | awk '$1 == "U" { print $2 }'); do
		[[ $name =~ ^(__errno_location|bcmp|clock_gettime|dladdr|mem(r?chr|cmp|cpy|mem|move|set)|pthread_(create|detach|attr_(init|destroy|setstacksize))|sigaction|v?snprintf|str(chr|len)|syscall)$ ]] ||
			{ echo "$name" && false; }
	done
}

@test "a V8 from the future is tried in a child, then served or refused" {
	start_ready "$BUILD/tests/fake-node-glibc" 99.1
	run -1 perfmap-inject --list in-place "$PID"
	contains "$output" "its V8 (99.1) is newer than we know, and a trial listing needs a fork"
	perfmap-inject --list child "$PID"
	is_mapped existing

	start_ready "$BUILD/tests/fake-node-glibc" 99.2 shifted
	run -1 perfmap-inject --list child "$PID"
	contains "$output" "its V8 (99.2) is newer than we know, and failed a trial listing"
	[ ! -s "/tmp/perf-$PID.map" ]
	status_is off
	is_running "$PID"
}

@test "a lease ends by itself, and a renewal lists nothing again" {
	start_service
	perfmap-inject --lease 60 --holder recorder "$PID"
	perfmap-inject --lease 0.2 --holder recorder "$PID"
	wait_until status_is off
	[ "$(last_stop)" = lease ]
	[ "$(grep -c $'\tstart$' "/tmp/perf-$PID.journal")" = 1 ]
}

@test "logging goes on until the last holder lets go, and a plain --stop ends all" {
	start_service
	perfmap-inject --lease 60 --holder one "$PID"
	perfmap-inject --lease 60 --holder two "$PID"
	perfmap-inject --stop --holder one "$PID"
	perfmap-inject --stop --holder stranger "$PID"
	status_is on
	perfmap-inject --stop --holder two "$PID"
	status_is off

	perfmap-inject "$PID"
	perfmap-inject --lease 0.001 "$PID"
	perfmap-inject --lease 60 --holder one "$PID"
	perfmap-inject --stop --holder one "$PID"
	status_is on
	perfmap-inject --lease 60 --holder two "$PID"
	perfmap-inject --stop "$PID"
	status_is off
}

@test "a preloaded Node and its Workers and children log from their start, unseen" {
	cat >short.js <<-'END'
		const { Worker, isMainThread } = require('worker_threads');
		function inMain() {}
		function inWorker() {}
		if (!isMainThread) return inWorker();
		inMain();
		new Worker(__filename);
		require('child_process').execFileSync(process.execPath, ['-e', '(function inChild() {})()']);
		console.log(process.pid, Object.keys(require.cache).length, process.execArgv.length);
		process.exitCode = 7;
	END
	for version in $(matrix node16 node20 node26); do
		folder="$WORK/a \"$version\" folder"
		option=$(perfmap-inject --preload "$folder" --lease 60)
		run -7 env NODE_OPTIONS="$option" "$(runtime "$version")" short.js
		[[ $output =~ ^([0-9]+)\ 1\ 0$ ]]
		journal=$(echo "$folder/journals/${BASH_REMATCH[1]}"-*.journal)
		is_journalled inMain "$journal"
		is_journalled inWorker "$journal"
		[ "$(last_stop "$journal")" = exit ]
		[ "$(grep -l '~inChild ' "$folder"/journals/* | wc -l)" = 1 ]
	done
}

@test "--preload --stop ends the logging of all, and the loader then does nothing" {
	stopped() { [ "$(last_stop folder/journals/*)" = asked ]; }
	option=$(perfmap-inject --preload folder)
	start_service env NODE_OPTIONS="$option" node
	status_is on
	run -1 perfmap-inject "$PID"
	contains "$output" "perfmap-inject --preload $WORK/folder --stop"
	perfmap-inject --preload folder --stop
	wait_until stopped
	[ "$(NODE_OPTIONS=$option node -p 1 2>&1)" = 1 ]
	[ "$(find folder/journals -type f | wc -l)" = 1 ]

	tell 'compile("between")'
	wait_until perfmap-inject "$PID"
	is_mapped between
	is_unharmed
}

@test "the loader never makes Node fail" {
	option=$(perfmap-inject --preload folder)
	[ "$(NODE_OPTIONS=$option node --no-addons -p 1 2>&1)" = 1 ]
	[ -z "$(ls folder/journals)" ]
	[ "$(ulimit -f 0 && NODE_OPTIONS=$option node -p 2 2>&1)" = 2 ]
	for file in journals perfmap-agent.node perfmap-control-1; do
		rm -r "folder/$file"
		[ "$(NODE_OPTIONS=$option node -p 3 2>&1)" = 3 ]
	done
	run -1 unshare --mount sh -c 'mount -t tmpfs -o noexec,mode=755 tmpfs folder && perfmap-inject --preload folder'
	contains "$output" noexec
	run -1 perfmap-inject --preload /tmp
	contains "$output" "other users could replace the code"
}

@test "--preload writes neither into another user's folder nor through their link" {
	mkdir theirs ours
	ln -s ours link
	chown -h 65534 theirs link
	unset SUDO_UID
	run -1 perfmap-inject --preload theirs
	contains "$output" "other users could replace the code"
	run -1 perfmap-inject --preload link/
	contains "$output" "another user's symbolic link"
	[ -z "$(find theirs ours -mindepth 1)" ]
	SUDO_UID=65534 perfmap-inject --preload theirs
}

# bats test_tags=file
@test "wrong usage of perfmap-inject is status 2" {
	for words in '' 12x 0 '--once --stop 1' '--lease 0 1' '--lease 5 --stop 1' '--via telepathy 1' \
		'--max-size 1 1' '--max-size 5G 1' '--preload here 1' '--holder me --status 1'; do
		# shellcheck disable=SC2086
		run -2 perfmap-inject $words
	done
	run -0 perfmap-inject --help
	contains "$output" Examples:
}
