#!/usr/bin/env bats
# perfmap-luajit by itself: the map, the journal, and how it fails.

load helpers
load luajit

# The names in a map on stdin.
names() { cut -d ' ' -f 3-; }

# memory_of PID FIELD, in KiB
memory_of() { awk -v field="$2:" '$1 == field { print $2 }' "/proc/$1/smaps_rollup"; }

serve() {
	coproc SERVER { exec perfmap-luajit --follow --serve --journal-dir "$WORK" 2>errors 3>&-; }
	adopt "$SERVER_PID"
	FOLLOWER=$SERVER_PID REQUESTS=${SERVER[1]}
	exec {ANSWERS}<&"${SERVER[0]}"
	expect ready
}

expect() {
	local line

	read -r -t 30 -u "$ANSWERS" line
	[ "$line" = "$1" ] || { echo "got '$line', not '$1'" >&2 && return 1; }
}

ask() {
	echo "$1" >&"$REQUESTS"
	expect "$1 $2"
}

@test "lists the functions and traces of every build, GC64 or not, without options" {
	for build in $(matrix "${LUAJITS[@]}"); do
		start_lua "$build" ratio.lua jit
		run -0 --separate-stderr perfmap-luajit "$PID"
		[ -z "$stderr" ]
		contains "$output" " Lua:~heavy ratio.lua:5"
		contains "$output" " Lua:~light ratio.lua:13"
		contains "$output" " Lua:*heavy ratio.lua:5 [trace "
		contains "$output" " Lua:math.floor"
		# Sorted and free of overlaps, so that merging changes nothing.
		diff <(perfmap-merge --tiers <<<"$output") - <<<"$output"
		end_processes
	done
}

@test "a map gives stock perf the shares of two functions, compiled or interpreted" {
	for build in $(matrix "${LUAJITS[@]}"); do
		for mode in jit interpreted; do
			start_lua "$build" ratio.lua "$mode"
			perf record -q -e cpu-clock:u -F 2999 --user-regs=bx,r14 -p "$PID" -- \
				bash -c "run_for 25 $PID"
			if [ "$mode" = jit ]; then
				perfmap-luajit "$PID" | perfmap-merge --pid "$PID"
			else
				perfmap-luajit "$PID" | perfmap-resolve --map "$PID=-"
			fi
			stacks perf.data >found
			mostly 95 '^Lua:(heavy|light) ratio.lua' <found
			ratio=$(calc "$(share heavy <found) / $(share light <found)")
			holds "$ratio > 2.2 && $ratio < 4.2"
			end_processes
			rm -r perf.data*
		done
	done
}

@test "names come from definitions, variables and tables, and stay on one line" {
	for build in luajit tarantool; do
		start_lua "$build" names.lua
		map=$(perfmap-luajit "$PID" | names)
		for name in private_helper:2 exported:3 outer:4 nested:5 assigned:6 field:7 method:10 each:13; do
			contains "$map" "Lua:~${name%:*} lib/odd name.lua:${name#*:}"
		done
		contains "$map" "Lua:~lib/odd name.lua:7"
		contains "$map" "Lua:~lib/odd name.lua:11"
		contains "$map" "Lua:~lib/odd name.lua:12"
		contains "$map" "Lua:~on_stack script:1"
		contains "$map" 'Lua:~from_text [string "return function() -- no name was given..." 549a3b]:2'
		contains "$map" "Lua:~stripped bytecode:0"
		contains "$map" "Lua:~nameless ?:0"
		contains "$map" 'Lua:~hostile tab\x09here\x0anewline:1'
		contains "$map" "Lua:table.foreach"
	done
}

@test "a freed file does not name the function that took its own function's address" {
	start_lua tarantool freed.lua
	map=$(perfmap-luajit "$PID" | names)
	contains "$map" "Lua:~live600:1"
	run -1 grep 'stale live' <<<"$map"
}

@test "it only reads: no page is allocated or unshared, and the process is never stopped" {
	start_lua luajit shapes.lua untouched
	fork=$(children_of "$PID" | tr -d ' ')
	resident=$(memory_of "$fork" Rss) private=$(memory_of "$fork" Private_Dirty)

	strace -f -o calls -e trace=ptrace,kill,tgkill,pidfd_send_signal,process_vm_writev,openat \
		perfmap-luajit -o map "$fork"
	contains "$(<map)" "Lua:~untouched shapes.lua:"
	run -1 grep -E '^[0-9]+ +(ptrace|kill|tgkill|pidfd_send|process_vm)|"mem", O_(RDWR|WRONLY)' calls
	holds "$(memory_of "$fork" Rss) - $resident < 200"
	holds "$(memory_of "$fork" Private_Dirty) - $private < 200"
}

@test "a search that reaches its cap says so" {
	start_lua luajit shapes.lua untouched
	run --separate-stderr perfmap-luajit --max-bytes 1M "$PID"
	[[ $status == [13] ]]
	contains "$stderr" "stopped at its limit"
	contains "$stderr" "raise --max-bytes"
}

@test "refuses a process that is no LuaJIT, is gone, or is another user's" {
	cp "$(command -v sleep)" luajit
	start ./luajit 100
	wait_until grep -q luajit "/proc/$PID/comm"
	run -1 perfmap-luajit -o map "$PID"
	contains "$output" "$PID (luajit): not a LuaJIT process"
	[ ! -e map ]
	run -1 perfmap-luajit --follow "$PID"
	contains "$output" "not a LuaJIT process"
	[ ! -e "/tmp/perf-$PID.journal" ]

	open_to_user
	run -1 "${AS_USER[@]}" perfmap-luajit "$PID"
	contains "$output" "$PID: not allowed to read its memory"

	end_processes
	run -1 perfmap-luajit "$PID"
	contains "$output" "$PID"
}

# bats test_tags=file
@test "wrong usage is status 2" {
	for words in "" "1 2" "x" "--serve" "--follow --perf 1 1" "--follow -o f 1 2" "--max-bytes x 1"; do
		# shellcheck disable=SC2086
		run -2 perfmap-luajit $words
	done
	run -0 perfmap-luajit --help
	contains "$output" "Examples:"
}

@test "a full disk, a closed pipe or a missing folder loses nothing" {
	start_lua tarantool names.lua
	echo precious >map
	run -1 bash -c "ulimit -f 1; perfmap-luajit -o map $PID"
	contains "$output" "map"
	[ "$(<map)" = precious ]
	run -1 perfmap-luajit -o missing/map "$PID"
	contains "$output" "missing/map"
	run -0 bash -c "perfmap-luajit $PID | true"
	[ -z "$output" ]

	run -3 bash -c "ulimit -f 1; perfmap-luajit --follow -o journal $PID"
	contains "$output" "cannot write journal"
	[ -z "$(tail -c 1 journal)" ]
	run -1 perfmap-luajit --follow --journal-dir missing "$PID"
	contains "$output" "missing"
}

@test "--follow keeps a private journal until a signal, and a second run continues it" {
	start_lua luajit ratio.lua jit
	target=$PID journal=/tmp/perf-$PID.journal
	echo "of an earlier owner of the PID" >"$journal"
	chmod 600 "$journal"
	for round in 1 2; do
		start perfmap-luajit --follow "$target"
		wait_until bash -c "[ \$(grep -c 'Lua:~heavy' $journal) = $round ]"
		run -1 perfmap-luajit --follow "$target"
		contains "$output" "another perfmap-luajit is writing it"
		kill "$PID"
		wait "$PID"
	done
	[ "$(head -n 1 "$journal")" = "perfmap-journal 1" ]
	[ "$(cut -f 2 "$journal" | grep -E '^(process|start|stop)$' | xargs)" = "process start stop start stop" ]
	contains "$(<"$journal")" $'\tlua-vm\t'
	contains "$(<"$journal")" $'\tm\tLua:*heavy ratio.lua:5 [trace '
	[ "$(stat -c %a "$journal")" = 600 ]
}

@test "--follow writes through no link, and ends with its target" {
	start_lua luajit ratio.lua jit
	target=$PID
	echo precious >victim
	ln -s "$WORK/victim" "/tmp/perf-$target.journal"
	run -1 perfmap-luajit --follow "$target"
	[ "$(<victim)" = precious ]

	start perfmap-luajit --follow --journal-dir . "$target"
	wait_until bash -c "grep -qs heavy ./*.journal"
	kill "$target"
	wait "$PID"
	contains "$(tail -n 1 ./*.journal)" $'\tstop\t'
}

@test "--serve answers each PID, waits for a VM, follows an exec, and ends with its input" {
	start_lua luajit ratio.lua jit
	running=$PID
	mkfifo go
	start bash -c "read -r <go; cd '$WORKLOADS/lua'; exec '$(runtime luajit)' names.lua"
	serve
	ask "$running" on
	ask "$PID" waiting
	ask 4194303 failed
	kill -INT "$FOLLOWER"

	echo >go
	wait_until bash -c "grep -qs private_helper $PID-*.journal"
	ask "$PID" on
	exec {REQUESTS}>&-
	wait "$FOLLOWER"
	[ ! -s errors ]
	contains "$(tail -n 1 "$running"-*.journal)" $'\tstop\tasked'
}
