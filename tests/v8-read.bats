#!/usr/bin/env bats
# perfmap-v8, and perfmap-record on top of it. v8-frames.bats judges its lines and inlined frames.
# shellcheck disable=SC2016,SC2030,SC2031,SC2154

load helpers

ALL_NODES=(node16 node18 node-debian node20 node22 node24 node26)
ROOT='^(_start|__clone3?|clone3?|__GI___clone3?);'

# start_node NODE [NODE OPTION]... WORKLOAD [ARGUMENT]...
start_node() {
	needs "$1"
	start_ready env -C "$WORKLOADS/read" "$(runtime "$1")" "${@:2}"
}

# record TICKS [OPTION]... records $PID until it has used that many hundredths of a second of CPU, so
# that a busy machine gives as many samples as an idle one. It leaves stacks.txt.
record() {
	perfmap-record -q -F 1999 "${@:2}" -p "$PID" -- bash -c '
		used() { local f; read -ra f <"/proc/$1/stat"; ticks=$((f[13] + f[14])); }
		used "$0"; until=$((ticks + $1))
		while ((ticks < until)); do sleep 0.02; used "$0"; done' "$PID" "$1"
	[ -s perf.data.perfmap/v8-stacks ]
	stacks perf.data >stacks.txt
}

# most PERCENT PATTERN: more than that share of the stacks match.
most() { holds "$(share "$2" <stacks.txt) > $1" || { echo "$2" && sort stacks.txt | uniq -c | sort -rn | head -3 && false; }; }

@test "the map gives each piece of code the name, address and size that V8 itself logs" {
	for node in $(matrix node16 node20 node24 node26); do
		start_node "$node" --perf-basic-prof --logfile="$WORK/v8.log" --no-logfile-per-isolate \
			--sparkplug kinds.js
		kill -STOP "$PID"
		perfmap-v8 "$PID" >ours.map
		kill -CONT "$PID"
		for name in 'JS:\*loop ' 'JS:\^' 'JS:countDown-1-' 'JS:wasm-function\[2\]-2-' 'RegExp.*\^\(a\+\)\+\$'; do
			grep -qE " $name" ours.map || { echo "$node: no $name" && false; }
		done
		# Node 16 does not log WebAssembly that is optimised in the background.
		if [ "$node" = node16 ]; then never_logged=-turbofan; else never_logged=^$; fi
		# V8's tags vary, and from Node 24 it adds to the mark of a tier.
		plain() { sed -E "s/^0x//; s/ 0x/ /; s/ (JS|LazyCompile|Function|Script|Eval):o?([~^+*])'?/ \2/; s/ (JS|Function):/ /" | sort -u; }
		grep -E ' (JS|RegExp)' ours.map | grep -vE -- "$never_logged" | grep -E 'kinds.js|RegExp.*a\+|countDown|wasm-function' | plain >ours.txt
		is_logged() { [ -z "$(plain <"/tmp/perf-$PID.map" | comm -13 - ours.txt | tee unlogged.txt)" ]; }
		WAIT_SECONDS=5 wait_until is_logged || { echo "$node" && cat unlogged.txt && false; }
		end_processes
	done
}

@test "the map of a Node with 50,000 scripts has them all" {
	start_ready node --always-sparkplug -e 'globalThis.kept = Array.from({ length: 50000 }, (_, i) => {
			const made = new Function(`return function kept${i}() {}`)();
			made();
			return made;
		});
		console.log("ready");
		setInterval(() => {}, 1000);'
	[ "$(perfmap-v8 "$PID" | grep -o 'JS:^kept[0-9]*' | sort -u | wc -l)" = 50000 ]
}

@test "the map of a stripped Node has its builtins, and perf top's map can be made from it" {
	start_node node-debian kinds.js
	perfmap-v8 "$PID" | perfmap-merge --pid "$PID"
	for name in Builtin:InterpreterEntryTrampoline Builtin:JsonParse BytecodeHandler:Ldar.Wide 'JS:loop '; do
		grep -qF " $name" "/tmp/perf-$PID.map"
	done
}

@test "on every Node, each kind of code is named, in stacks that reach the root" {
	for node in $(matrix "${ALL_NODES[@]}"); do
		echo "$node"
		start_node "$node" kinds.js
		record 20
		grep 'JS:turn ' stacks.txt >turns.txt
		holds "$(share "$ROOT" <turns.txt) > 99"
		most 3 'JS:assemble .*JS:countDown-1$'
		most 3 'JS:match .*RegExp[^;]*\(a\+\)\+[^;]*$'
		most 3 'JS:turn [^;]*;JS:loop [^;]*/kinds.js:28[^;]*$'
		most 3 'JS:parse '
		holds "$(share 'JS:(assemble|match|loop|parse) ' <turns.txt) > 95"
		end_processes
	done
}

# What an agent would add or change.
footprint() {
	ls "/proc/$PID/task" "/proc/$PID/fd"
	children_of "$PID"
	awk '{ print $1, $2, $6 }' "/proc/$PID/maps"
	grep -E '^(voluntary_ctxt_switches|TracerPid|SigCgt|SigPnd)' "/proc/$PID/status"
}

@test "a default recording gives the target nothing new, and never makes it wait" {
	start_node node --single-threaded stuck.js loop
	is_settled() { footprint >before && sleep 0.1 && footprint | cmp -s before; }
	wait_until is_settled
	export -f footprint children_of
	export PID
	strace -f -o calls -e trace=ptrace,process_vm_writev,kill,tgkill,pidfd_send_signal,openat \
		perfmap-record -q -F 999 -p "$PID" -- bash -c 'sleep 0.5; footprint >during'
	diff before during
	diff before <(footprint)
	run -1 grep -E "ptrace\(|process_vm_writev\(|kill\($PID, [^0]|mem\", O_(RDWR|WRONLY)" calls
	[ ! -e "/tmp/perf-$PID.map" ]
	holds "$(stacks perf.data | share JS:loop) > 95"
}

# is_named STATE PATTERN [NODE OPTION]...
is_named() {
	start_node node20 "${@:3}" stuck.js "$1" "$WORK/isolate.node"
	record "${TICKS:-15}"
	stacks perf.data --tid "$PID" >stacks.txt
	most 95 "$2"
	end_processes
}

@test "a process that answers nothing is named: a runaway regexp, JSON.parse, a full heap, an old loop" {
	is_named regexp 'JS:regexp .*RegExp:\^\(\[a-z0-9\]\+'
	is_named json 'JS:json '
	is_named full 'JS:full [^;]*;JS:spin ' --max-old-space-size=100 --expose-gc
	is_named loop 'JS:loop '
}

@test "the first sample comes within a second of CPU time" {
	start_node node stuck.js regexp
	# Its own time and its children's, up to the moment at which it starts the command.
	perfmap-record -q -p "$PID" -- bash -c '
		total() { local f c; read -ra f <"/proc/$1/stat"; sum=$((sum + f[13] + f[14] + f[15] + f[16]))
			for c in $(cat /proc/"$1"/task/*/children); do [ -e "/proc/$c" ] && total "$c"; done; }
		top=$$; while [[ $(cat "/proc/$(cut -d" " -f4 "/proc/$top/stat")/comm") == perfmap-record ]]; do
			top=$(cut -d" " -f4 "/proc/$top/stat"); done
		total "$top" 2>/dev/null; echo "$sum" >ticks; sleep 0.3'
	holds "$(<ticks) > 0 && $(<ticks) < 100"
}

@test "32 Workers, whose functions have the same ids, each keep their own name" {
	start_node node20 stuck.js workers
	record 60
	perf script -F tid,ip,sym --max-stack 4096 2>/dev/null |
		awk '/^ *[0-9]+ *$/ { tid = $1 } $2 ~ /^JS:worker[0-9]/ { print tid, $2 }' | sort -u >pairs
	[ "$(wc -l <pairs)" -eq 32 ]
	[ "$(cut -d' ' -f1 pairs | sort -u | wc -l)" -eq 32 ]
	[ "$(cut -d' ' -f2 pairs | sort -u | wc -l)" -eq 32 ]
	holds "$(grep Worker::Run stacks.txt | share 'JS:') > 95"
	holds "$(share '\[unknown\]' <stacks.txt) < 5"
}

@test "two isolates on one thread are named, in one stack" {
	needs node20
	c++ -std=c++17 -shared -fPIC -w -o isolate.node -isystem "$(dirname "$(runtime node20)")/../include/node" \
		"$WORKLOADS/read/isolate.cc"
	is_named isolates 'JS:isolates .*JS:(hostWork|tenantRule) ' --no-node-snapshot
	most 10 'JS:tenantRule '
	most 10 'JS:hostWork '
}

# record_churn NODE JOBS [SECONDS] sets `jobs`, the samples in jobs, and the percentages `wrong` and
# `unnamed`. With SECONDS, perfmap-v8 is stopped for that long again and again.
record_churn() {
	local target reader

	rm -f go 'done'
	needs "$1"
	start_ready "$(runtime "$1")" --expose-gc --no-compilation-cache "$WORKLOADS/read/churn.js" "$2"
	target=$PID
	start perfmap-record -q -F 3999 -p "$target" -- sh -c 'touch go; until [ -e done ]; do sleep 0.02; done'
	wait_until test -e go
	reader=$(named_below "$PID" perfmap-v8)
	while [ -n "${3:-}" ] && [ ! -e 'done' ] && kill -STOP "$reader"; do
		sleep "$3"
		kill -CONT "$reader"
		sleep "$3"
	done
	wait "$PID"
	read -r jobs wrong unnamed < <(perf script --ns -F time,ip,sym,dso --tid "$target" --max-stack 4096 2>/dev/null | awk '
		function finish() { total++; jobs += job; wrong += bad; unnamed += lost; job = bad = lost = 0 }
		NR == FNR { from[$1] = $2; until[$1] = $3; next }
		/^ *[0-9]+\.[0-9]+:/ { finish(); time = $1 + 0 }
		$2 == "[unknown]" && $3 ~ /jit|perf-|anon|unknown/ { lost = 1 }
		$2 == "Builtins_InterpreterEntryTrampoline" && below { lost = 1 }
		{ below = $2 ~ /^JS:/ }
		$2 ~ /^JS:(job|step)[0-9]+$/ {
			number = $2
			gsub(/[^0-9]/, "", number)
			job = 1
			if (time < from[number] || time > until[number] || !index($3, "/" number ".js")) bad = 1
		}
		END { finish(); print jobs, 100 * wrong / total, 100 * unnamed / total }' 'done' -)
	echo "$1: $jobs in jobs, $wrong% wrong, $unnamed% unnamed"
	end_processes
}

# The run is long, so that one pause of a noisy machine is a small part of it.
@test "under code churn and frequent collections, at most 0.1% of samples are misnamed and 1% unnamed" {
	for node in $(matrix node20 node26); do
		record_churn "$node" 4000
		holds "$jobs > 5000 && $wrong <= 0.1 && $unnamed <= 1"
	done
}

@test "a reader that comes after the collector leaves dead functions unnamed, and misnames none" {
	for node in $(matrix node16 node20 node22 node26); do
		record_churn "$node" 1000 0.05
		holds "$jobs > 500 && $wrong <= 0.1 && $unnamed > 1"
	done
}

# awaited CHAIN prints the pattern of these awaiters, outermost first, above the last function.
awaited() {
	local names=("$@") name

	printf 'Closure;'
	for name in "${names[@]::$#-1}"; do printf 'JS:%s [^;]*;' "$name"; done
	printf '\\[await\\];JS:%s ' "${names[-1]}"
}

@test "two handlers that await one helper at 1:3 show 1:3, with AsyncLocalStorage too" {
	for node in $(matrix node20 node22 node24 node26); do
		for storage in '' storage; do
			start_node "$node" awaits.js $storage
			record 30 -F 4999
			end_processes
			grep 'JS:helper .*JS:spin ' stacks.txt >helper.txt
			light=$(share "$(awaited serve light helper)" <helper.txt)
			heavy=$(share "$(awaited serve heavy helper)" <helper.txt)
			echo "$node $storage: $light and $heavy of $(wc -l <helper.txt)"
			holds "($light - 25) ^ 2 < 25 && ($heavy - 75) ^ 2 < 25"
			for chain in viaAll viaReturn viaThen 'viaGenerator produce'; do
				# shellcheck disable=SC2086
				most 1 "$(awaited serve $chain other)"
			done
			# With two waiting for one promise, neither is the caller.
			most 1 'Closure;JS:shared '
			run -1 grep '\[await\];JS:shared ' stacks.txt
		done
	done
	line=$(grep -n 'light awaits here' "$WORKLOADS/read/awaits.js" | cut -d: -f1)
	[ "$(perfmap-fold --lines | grep -oE 'JS:light [^;]*;\[await\]' | sort -u)" = \
		"JS:light $WORKLOADS/read/awaits.js:$line;[await]" ]
}

@test "--no-await leaves the awaiting callers out" {
	start_node node awaits.js
	record 10 --no-await
	most 30 'Closure;JS:helper '
	run -1 grep -F '[await]' stacks.txt
}

@test "a wait in execSync keeps its callers, though libuv's buffer holds frames that have returned" {
	for node in $(matrix "${ALL_NODES[@]}"); do
		echo "$node"
		start_node "$node" waits.js "$WORK/rounds"
		rm -f rounds
		perfmap-record -q --off-cpu -p "$PID" -- bash -c '
			kill -USR2 "$0"; until [ -e rounds ]; do sleep 0.02; done' "$PID"
		end_processes
		perfmap-fold --weight off-cpu | grep -E 'JS:.*uv_run;.*epoll_' >stacks.txt
		grep -q 'JS:fromTimer ' stacks.txt
		grep -q 'JS:fromPoll ' stacks.txt
		run -1 grep -vE 'JS:from(Timer|Poll) .*JS:backUp .*JS:execSync .*JS:spawnSync .*JS:spawnSync ' stacks.txt
	done
}

@test "a recursion 1,000 frames deep is whole" {
	start_node node22 --no-opt stuck.js deep
	record 10
	holds "$(awk '{ print gsub(/JS:descend /, "&"), $0 }' stacks.txt | share '^1001 _start;.*JS:deep .*JS:spin ') > 95"
}

@test "while the deoptimiser has taken a frame off the stack, the callers above it are still found" {
	for node in $(matrix node16 node20 node26); do
		start_node "$node" --allow-natives-syntax deoptimising.js
		record 40
		grep 'DoComputeOutputFrames' stacks.txt >deoptimising.txt
		holds "$(wc -l <deoptimising.txt) > 20"
		holds "$(share '^_start;.*JS:flipTiers .*\[unknown\];Builtins_Deopt' <deoptimising.txt) > 95"
		end_processes
	done
}

@test "on the TypeScript compiler 99.9% of stacks reach the root, and the recording is small" {
	start_node node22 compiler.js
	record 150
	most 99.9 "$ROOT"
	holds "$(stacks perf.data --tid "$PID" | grep -v DeoptimizationEntry | share 'JS:.*\[unknown\]') < 0.5"
	bytes=$(cat perf.data.raw perf.data.perfmap/v8-stacks | wc -c)
	holds "$bytes / $(wc -l <stacks.txt) < 50e6 / 60 / 99"
}

@test "a Node that also runs LuaJIT has JS, C, Lua and C in one stack" {
	start_ready node "$TESTS/../examples/mixed/shop.js" "$BUILD/examples/mixed.node"
	record 25
	holds "$(grep compute_tax stacks.txt | share '^_start;.*JS:handleOrder .*;Lua:.*compute_tax') > 95"
}

@test "a Node in a container is read from outside it" {
	start_ready unshare --pid --fork --mount-proc --kill-child env -C "$WORKLOADS/read" node kinds.js
	PID=$(children_of "$PID" | tr -d ' ')
	record 15
	most 80 '^_start;.*JS:turn '
}

@test "samples that were not walked get no names rather than stale ones, and resolve says why" {
	start_node node stuck.js loop
	record 15
	end_processes
	truncate -s $(($(stat -c %s perf.data.perfmap/v8-stacks) / 2)) perf.data.perfmap/v8-stacks
	run perfmap-resolve -i perf.data.raw -o half.data
	contains "$output" 'have no walked stack, and so no JavaScript names: perfmap-v8 did not finish'
	named=$(stacks half.data | share JS:loop)
	holds "$named > 30 && $named < 70"

	echo 'something else' >perf.data.perfmap/v8-stacks
	run -3 perfmap-resolve -i perf.data.raw -o other.data
	contains "$output" v8-stacks
}

@test "a process that is not Node, and one that may not be read, are refused with the cause" {
	start sleep 60
	wait_until grep -qx sleep "/proc/$PID/comm"
	run -1 --separate-stderr perfmap-v8 -o out.map "$PID"
	contains "$stderr" "$PID (sleep): it is not Node.js"
	[ ! -e out.map ]

	open_to_user
	run -1 "${AS_USER[@]}" perfmap-v8 "$PID"
	contains "$output" 'not allowed to read its memory'

	run -2 perfmap-v8 --follow "$PID"
	contains "$output" 'give --perf and --stacks'
	run -2 perfmap-v8 --no-await "$PID"
}
