#!/usr/bin/env bats
# Whole Lua stacks, from perfmap-record to stock perf.
# shellcheck disable=SC2030,SC2031,SC2034 # each test sets PID and RECORD_AS for itself

load helpers
load luajit

# Only a kernel that lacks what the walker needs may skip these.
setup() {
	enter_sandbox
	[ -e /sys/kernel/btf/vmlinux ] || skip "the kernel has no BTF"
	printf '5.17\n%s\n' "$(uname -r)" | sort -CV || skip "the kernel has no bpf_loop"
}

# is_right WORKLOAD checks its verdicts. A function cannot write its marker during a call or a
# return, so the share of exact stacks is as high as that of the time between those.
is_right() {
	local -A exact=([crossing]=85 [recursion]=85 [tails]=75 [sorting]=55)

	grep "^$1" verdicts | mostly 95 ' right' && grep "^$1" verdicts | mostly "${exact[$1]:-20}" ' right$'
}

# Each of the three workloads is judged by itself. The quickest runs thrice, to get enough samples.
check_build() {
	needs "$1"
	for mode in jit interpreted; do
		start_lua "$1" run.lua "$mode" sorting calling calling calling crossing
		record_lua 70 -F 3999
		end_processes
		judge perf.data >verdicts
		for workload in sorting calling crossing; do
			is_right "$workload"
		done
	done
}

# check_everyday RUNTIME MODE
check_everyday() {
	start_lua "$1" run_everyday.lua "$2"
	record_lua 30 -F 4999
	end_processes
	judge perf.data >verdicts
	for workload in recursion methods tails closures strings; do
		is_right "$workload"
	done
}

# Prints "right", "wrong" or "unnamed" for each sample in a turn of churn.lua.
judge_turns() {
	with_markers perf.data | awk -F '\t' '$1 {
		turns = gsub(/[: ]turn[0-9]/, "&", $2)
		print !turns ? "unnamed" : gsub("[: ]turn" $1, "", $2) == turns ? "right" : "wrong"
	}'
}

@test "stacks are whole and in order in Debian's luajit2" { check_build luajit; }
@test "stacks are whole and in order in Tarantool" { check_build tarantool; }
@test "stacks are whole and in order in conda-forge's luajit" { check_build luajit-conda; }
@test "stacks are whole and in order in OpenResty's luajit" { check_build luajit-openresty; }

@test "the judges fail stacks that lack their leaf, a caller or their root, or are of another turn" {
	start_lua luajit run.lua interpreted sorting crossing
	record_lua 30 -F 3999
	with_markers perf.data >marked
	with_markers() { sed -E "$spoil" marked; }
	spoil='' && judge perf.data >verdicts
	is_right sorting
	is_right crossing
	for spoil in 's/(.*);Lua:[^;]*:[0-9]+(;.*)?$/\1/' 's/(host_marked;Lua:[^;]*);Lua:[^;]*/\1/' 's/\t[^;]*;/\t/'; do
		judge perf.data >verdicts
		run ! is_right sorting
		run ! is_right crossing
	done
	printf '3\tmain;Lua:turn3 a:1\n3\tmain;Lua:turn4 a:1\n3\tmain\n' >marked
	[ "$(spoil='' judge_turns | xargs)" = "right wrong unnamed" ]
}

@test "everyday calls get their own functions, also where a trace has no guard in them" {
	for name in $(matrix "${LUAJITS[@]}"); do
		check_everyday "$name" jit
		# Being one call off is not enough here: these have their time in calls to C.
		grep ^strings verdicts | mostly 70 ' right$'
	done
}

@test "everyday calls get their own functions in the interpreter" {
	check_everyday luajit interpreted
	check_everyday tarantool interpreted
}

# Timers and requests are recorded apart: how a worker would share its time between them depends on
# the machine.
@test "stacks are whole in nginx, in requests and in timers" {
	check_worker() {
		PID=$(workers)
		record_lua 35
		end_processes
		judge perf.data | mostly 95 ' right'
		stacks perf.data | grep 'Lua:sorting' | mostly 95 "$1"
	}
	for mode in jit interpreted; do
		start_nginx 1 "$mode" 0.001
		check_worker 'ngx_event_expire_timers;.*Lua:[^;]*init_worker_by_lua.*;Lua:run '
		start_nginx 1 "$mode" 0
		load_nginx /marked
		check_worker 'ngx_http_core_content_phase;.*Lua:[^;]*content_by_lua.*;Lua:run '
	done
}

@test "a worker's time in a plugin shows under its Lua callers" {
	start_nginx 1 jit 0
	load_nginx /quota
	PID=$(workers)
	record_lua 40 -g
	stacks perf.data |
		mostly 50 '^_start;.*;Lua:access_by_lua[^;]*;Lua:access plugins/quota.lua:20;Lua:check_quota plugins/quota.lua:12'
}

@test "--tree follows 32 workers through a reload" {
	start_nginx 32 jit 0.25
	start perfmap-record -F 999 --tree -p "$MASTER"
	recorder=$PID
	each_has_run() { for worker; do has_run_until 5 "$worker" || return; done; }
	has_journals() { [ "$(find perf.data.perfmap -name '*.journal' | wc -l)" -ge "$1" ]; }
	wait_until has_journals 33
	# shellcheck disable=SC2046
	run_for 100 $(workers)
	kill -HUP "$MASTER"
	wait_until has_workers 64
	# shellcheck disable=SC2046
	wait_until each_has_run $(workers | tail -n 32)
	kill -TERM "$recorder"
	wait "$recorder" || [ $? = 143 ]

	judge perf.data | mostly 95 ' right'
	perf script -F pid,ip,sym | awk '/^ *[0-9]+ *$/ { pid = $1 } /Lua:compare marked.lua/ { print pid }' |
		sort -u >seen
	holds "$(workers | tail -n 32 | grep -cFxf seen) == 32"
	holds "$(workers | head -n 32 | grep -cFxf seen) >= 28"
}

@test "a Node addon that runs Lua which calls C gives one stack" {
	start_ready node "$TESTS/../examples/mixed/shop.js" "$BUILD/examples/mixed.node"
	perfmap-record -F 999 -p "$PID" -- bash -c "run_for 50 $PID"
	stacks perf.data | grep compute_tax |
		mostly 90 'node::Start.*;JS:(handleOrder|serveOrders) .*;price_order;lua_pcall;Lua:price .*rules.lua:19;Lua:price_item .*rules.lua:13;compute_tax'
}

@test "a thread that runs C keeps its own stacks beside one that runs Lua" {
	start_lua luajit shapes.lua c_thread
	record_lua 50
	stacks perf.data --tid "$PID" | mostly 95 'Lua:c_thread shapes.lua.*;Lua:spin '
	stacks perf.data | grep host_work >found
	mostly 99 ';host_spin;host_work' <found
	lacks "$(<found)" Lua:
}

@test "several VMs: on two threads, and made after the attach inside a call from another" {
	start_lua luajit shapes.lua vm_thread
	record_lua 40
	end_processes
	stacks perf.data --tid "$PID" | mostly 95 'Lua:vm_thread shapes.lua.*;Lua:spin '
	stacks perf.data | grep host_spin | mostly 95 'host_other_vm;lua_pcall;Lua:other:0;Lua:elsewhere other:1'

	start_lua luajit shapes.lua nested_vms
	record_lua 40
	stacks perf.data | mostly 85 'Lua:nested_vms [^;]*;host_other_vm;lua_pcall;Lua:other:0;Lua:(elsewhere )?other:1'
}

@test "Tarantool's fibers each have their own stack" {
	start_lua tarantool shapes.lua fibers
	record_lua 40
	stacks perf.data --tid "$PID" >found
	mostly 90 'coro_init;.*Lua:serve shapes.lua' <found
	lacks "$(<found)" Lua:fibers
}

@test "C code far below the VM still has its Lua callers" {
	start_lua luajit shapes.lua large_c_frame
	record_lua 20
	stacks perf.data | mostly 95 'Lua:large_c_frame [^;]*;host_burn;host_work'
}

@test "a stack past the limit is cut, marked and reported" {
	start_lua luajit shapes.lua deep
	record_lua 30 -F 499
	stacks perf.data | awk '{ cut = /Lua:\[outer frames cut\];Lua:descend/; whole = /Lua:deep shapes/
		print gsub(/Lua:descend/, ""), cut ? "cut" : "", whole ? "whole" : "" }' >found
	mostly 30 '^201  whole$' <found
	mostly 30 '^25[56] cut $' <found
	contains "$(<record.log)" "Lua stacks were too deep"
}

@test "--sort srcline gives the Lua line, with the walker and without" {
	start_lua luajit shapes.lua lines
	for option in -g --no-bpf; do
		record_lua 20 "$option"
		perf report --stdio --no-children -g none --sort srcline | grep -v '^#' | grep -m 1 . >top
		contains "$(<top)" "shapes.lua:$(grep -n 'the hot line' "$WORKLOADS/lua/shapes.lua" | cut -d : -f 1)"
	done
}

@test "reused addresses and trace numbers keep the right name" {
	for mode in jit interpreted; do
		start_lua luajit churn.lua "$mode" 0.003
		record_lua 40
		end_processes
		judge_turns >verdicts
		mostly 90 right <verdicts
		holds "$(share wrong <verdicts) == 0"
	done
}

@test "they do without the walker too, but for the time between two looks" {
	for mode in jit interpreted; do
		start_lua luajit churn.lua "$mode" 0.1
		record_lua 60 --no-bpf
		end_processes
		judge_turns >verdicts
		# The pause between two looks is a multiple of their cost, which grows on a busy machine.
		mostly 20 right <verdicts
		holds "$(share wrong <verdicts) < 2"
	done
}

@test "without the right to BPF, one warning, and the innermost function on a whole native stack" {
	RECORD_AS=(setpriv "--bounding-set=-bpf,-sys_admin")
	for mode in jit interpreted; do
		start_lua luajit ratio.lua "$mode"
		record_lua 30
		end_processes
		[ "$(grep -c 'warning' record.log)" = 1 ]
		contains "$(<record.log)" "only their innermost function: not allowed to load a BPF program"
		stacks perf.data >found
		mostly 95 '^_start;.*;lua_pcall;Lua:(heavy|light) ratio.lua' <found
		mostly 60 heavy <found
	done
}

@test "a launched LuaJIT that lives half a second is named, inside a PID namespace too" {
	cd "$WORKLOADS/lua"
	for prefix in env "unshare --pid --fork --mount-proc"; do
		# shellcheck disable=SC2086
		$prefix perfmap-record -o "$WORK/perf.data" -F 999 -- "$(runtime luajit)" ratio.lua jit 0.5
		stacks "$WORK/perf.data" | mostly 80 'Lua:ratio.lua:0;Lua:round ratio.lua:21;Lua:(heavy|light) '
	done
}

@test "a target in a PID namespace below ours has whole stacks" {
	start_ready env -C "$WORKLOADS/lua" unshare --pid --fork "$(runtime luajit)" ratio.lua jit
	PID=$(children_of "$PID" | tr -d ' ')
	record_lua 20
	stacks perf.data | mostly 95 'Lua:round ratio.lua:21;Lua:(heavy|light) '
}

@test "--tiers tells traces from bytecode, and frame-pointer chains get their Lua frames" {
	start_lua luajit ratio.lua jit
	record_lua 20 --tiers --call-graph fp
	stacks perf.data | mostly 90 '^Lua:~ratio.lua:0;Lua:.round [^;]*;Lua:\*(heavy|light) ratio.lua:[0-9]+ \[trace [0-9]+\]'
	perfmap-fold | grep -q 'Lua:\*heavy ratio.lua:[0-9]* \[trace'
}

@test "time off the CPU goes to the Lua function that waited" {
	start_lua luajit shapes.lua sleeper
	perfmap-record --off-cpu -p "$PID" -- sleep 1.5
	perfmap-fold --weight off-cpu >folded
	ratio=$(calc "$(weight_of wait_long <folded) / $(weight_of wait_short <folded)")
	holds "$ratio > 2.2 && $ratio < 4"
	contains "$(<folded)" ";Lua:sleeper shapes.lua"
}

@test "a tracepoint beside other events gets its stacks" {
	start_lua luajit shapes.lua sleeper
	with_tracefs perfmap-record --off-cpu -p "$PID" -- sleep 0.5
	contains "$(perfmap-fold --weight off-cpu)" ";Lua:sleeper shapes.lua"
}

@test "bytes go to the Lua function that wrote them, and other users of the tracepoint lose nothing" {
	start_lua luajit shapes.lua writer
	export PID
	# shellcheck disable=SC2016
	unshare -m bash -ec 'mountpoint -q /sys/kernel/tracing || mount -t tracefs none /sys/kernel/tracing
		perfmap-record -e syscalls:sys_enter_write -p "$PID" -- bash -ec "run_for 30 $PID
			perf record -q -o other.data -e syscalls:sys_enter_write -- dd if=/dev/zero of=/dev/null count=500 status=none"'
	perfmap-fold --weight count >folded
	ratio=$(calc "$(weight_of write_large <folded) / $(weight_of write_small <folded)")
	holds "$ratio > 95 && $ratio < 105"
	[ "$(perf script -i other.data -F comm | wc -l)" = 500 ]
}

@test "a damaged file of stacks costs only the callers, and says where" {
	start_lua luajit ratio.lua jit
	record_lua 30
	stacks=perf.data.perfmap/lua-stacks
	truncate -s $(($(stat -c %s $stacks) / 2)) $stacks
	# A cut between two records is no damage.
	if perfmap-resolve -q -i perf.data.raw -o again.data; then truncate -s -1 $stacks; fi
	run -3 perfmap-resolve -i perf.data.raw -o again.data
	contains "$output" "lua-stacks: the record at byte "
	contains "$output" "unpaired"
	stacks again.data >found
	mostly 95 'Lua:(heavy|light) ' <found
	mostly 25 'Lua:round ' <found
}

@test "an ordinary user with CAP_BPF and CAP_PERFMON gets whole stacks" {
	open_to_user
	start_ready "${AS_USER[@]}" env -C "$WORKLOADS/lua" "$(runtime luajit)" ratio.lua jit
	RECORD_AS=("${AS_USER[@]}" "--inh-caps=+bpf,+perfmon" "--ambient-caps=+bpf,+perfmon")
	record_lua 20
	chown root perf.data
	stacks perf.data | mostly 95 '^_start;.*;Lua:round ratio.lua:21;Lua:(heavy|light) '
}

@test "stacks that a stalled reader misses are counted and reported" {
	start_lua luajit shapes.lua deep
	target=$PID
	start perf record -q -k mono -e cpu-clock -F 4999 -g -p "$target"
	perf=$PID
	start perfmap-luajit --follow --perf "$perf" --stacks perf.data.perfmap/lua-stacks "$target"
	wait_until grep -qs shapes.lua perf.data.perfmap/lua-stacks
	kill -STOP "$PID"
	run_for 100 "$target"
	kill -CONT "$PID"
	kill -TERM "$perf"
	wait "$PID"
	contains "$(<"$LOG")" "Lua stacks were dropped"
	run -0 perfmap-resolve
	[[ $output =~ [0-9]+\ of\ [0-9]+\ samples\ in\ LuaJIT\ are\ unpaired ]]
	[[ $output =~ the\ walker\ dropped\ [0-9]+\ Lua\ stacks ]]
}

@test "stacks reach the root while a trace is being left, with the walker and without" {
	start_lua luajit shapes.lua exits
	for option in -g --no-bpf; do
		record_lua 15 "$option"
		stacks perf.data | mostly 95 '^_start;.*;lua_pcall;'
	done
}
