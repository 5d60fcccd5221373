#!/usr/bin/env bats
# Plain Lua: the lua command in each version, Redis, HAProxy, and a program that embeds it.
# shellcheck disable=SC2154

load helpers
load fold

SCRIPTS=$WORKLOADS/puc

CHAIN='Lua:[^;]*chain.lua:52;Lua:serve chain.lua:45;Lua:coroutine.resume;Lua:worker chain.lua:39;Lua:pcall;'
CHAIN+='Lua:sort chain.lua:34;Lua:table.sort;Lua:by_price chain.lua:28;Lua:look_up chain.lua:20;'
CHAIN+='Lua:__index chain.lua:16;Lua:(heavy chain.lua:5|light chain.lua:11)'

# Keeps only the Lua frames of the folded stacks on stdin.
lua_frames() { sed -E 's/ ([0-9]+)$/; \1/; s/^[^;]*;/;/; :a; s/;([^L ]|L[^u])[^;]*;/;/; ta; s/^;//; s/; / /'; }

# percent PATTERN of the folded stacks in the file "folded".
percent() { calc "100 * $(weight "$1" <folded) / $(weight <folded)"; }

is_chain() { holds "$(percent "^$CHAIN [0-9]+\$") >= 99"; }

@test "plain Lua: a known chain has its exact frames and lines, and work at 3:1 shows so" {
	for name in $(matrix lua5.1 lua5.2 lua5.3 lua5.4 lua-conda); do
		echo "$name"
		start_ready env -C "$SCRIPTS" "$(runtime "$name")" chain.lua
		perfmap-record -q -F 1999 -p "$PID" -- sleep 0.7
		end_processes
		perfmap-fold --lines | lua_frames >folded
		is_chain
		holds "($(percent Lua:heavy) - 75) ^ 2 < 25"
	done
	perfmap-fold >folded
	holds "$(percent 'lua_pcallk;.*Lua:serve.*lua_resume;.*Lua:worker.*lua_pcallk;.*Lua:table.sort;.*lua_callk;.*Lua:by_price') > 98"

	perfmap-fold --lines | lua_frames | sed 's/;Lua:light[^ ]* [^ ]*//' >folded
	run -1 is_chain
}

@test "plain Lua: a launched script has its frames" {
	env -C "$SCRIPTS" perfmap-record -q -F 999 -o "$WORK/perf.data" -- lua5.4 chain.lua 200
	perfmap-fold --frames script >folded
	holds "$(percent 'Lua:serve chain.lua:44;.*;Lua:(heavy|light)') > 70"
}

@test "plain Lua: the collector is [GC] in a stripped build" {
	for name in lua5.1 lua5.4; do
		start_ready "$name" "$SCRIPTS/garbage.lua"
		perfmap-record -q -F 499 -p "$PID" -- sleep 0.5
		end_processes
		holds "$(perfmap-summary --json | jq '.states.GC') > 0.4"
		contains "$(perfmap-fold --frames script)" 'garbage.lua:6;[GC]'
	done
}

@test "plain Lua: threads, a fork and a state below another, in a stripped program" {
	# On one CPU, each thread is sampled while the other is stopped in the middle of its Lua.
	start_ready taskset -c "$(stat_field $$ 39)" env -C "$SCRIPTS" "$BUILD/tests/lua-host" roles.lua
	perfmap-record -q -F 999 --tree -p "$PID" -- sleep 1
	perfmap-fold --frames script --names none >folded
	for role in thread fork outer 'outer roles.lua:12;Lua:roles.lua:0;Lua:inner'; do
		holds "$(percent "^Lua:roles.lua:0;Lua:$role roles.lua:[0-9]+;Lua:spin") > 4"
	done
	holds "$(percent Lua:spin) > 95"
	stacks perf.data --tid "$PID" >own
	run -1 grep -q Lua:thread own
	[ "$(grep -c Lua:outer own)" = "$(weight Lua:outer <folded)" ]
}

@test "plain Lua: --stacks counts coroutines, a wait has its stack, and the map has the functions" {
	for name in lua5.1 lua5.4; do
		start_ready env -C "$SCRIPTS" "$name" parked.lua
		run -0 perfmap-lua --stacks --folded "$PID"
		contains "$output" 'Lua:wait_for_lock parked.lua:2;Lua:coroutine.yield 30'
		contains "$output" 'Lua:wait_for_reply parked.lua:3;Lua:coroutine.yield 10'
		contains "$(perfmap-lua "$PID")" ' Lua:~nap parked.lua:11'
	done
	# It starts children, whose exits must not end the walking, and which are recorded too.
	run -0 with_tracefs perfmap-record -q --off-cpu -p "$PID" -- sleep 0.5
	[ -z "$output" ]
	contains "$(perfmap-summary --pid "$PID" --json | jq '.functions[0].name')" Lua:nap
}

@test "plain Lua: --stacks leaves out a coroutine that died of an error" {
	for name in $(matrix lua5.1 lua5.2 lua5.3 lua5.4 lua-conda); do
		start_ready "$(runtime "$name")" -e '
			function boom() error("dead") end
			function waits() coroutine.yield() end
			dead, alive = coroutine.create(boom), coroutine.create(waits)
			coroutine.resume(dead) coroutine.resume(alive)
			print("ready") io.stdout:flush() while true do end'
		run -0 perfmap-lua --stacks --folded "$PID"
		end_processes
		contains "$output" Lua:waits
		[[ $output != *Lua:boom* ]]
	done
}

@test "plain Lua: a process without it is refused, and LuaJIT is told apart" {
	start sleep 60
	run -1 perfmap-lua "$PID"
	contains "$output" 'no plain Lua'
	start_ready luajit "$SCRIPTS/parked.lua"
	run -1 perfmap-lua --stacks "$PID"
	contains "$output" perfmap-luajit
}

@test "plain Lua: without BPF, one warning says what is missing" {
	open_to_user
	start_ready "${AS_USER[@]}" lua5.4 "$WORKLOADS/puc/chain.lua"
	run -0 "${AS_USER[@]}" perfmap-record -p "$PID" -- sleep 0.3
	[ "$(grep -c warning <<<"$output")" = 1 ]
	contains "$output" 'without Lua names'
	contains "$output" 'takes BPF: add --sudo'
}

@test "Redis: two scripts at 3:1 are told apart by their SHA, with redis.call and the command below" {
	start redis-server --port 0 --unixsocket "$WORK/redis" --save ''
	server=$PID
	wait_until redis-cli -s redis ping
	redis-cli -s redis set text "$(printf '%0100000d' 1)"
	body='do redis.call("bitcount", "text") end'
	heavy=$(redis-cli -s redis script load "for i = 1, 90 $body")
	light=$(redis-cli -s redis script load "for i = 1, 30 $body")
	start sh -c "yes 'evalsha $heavy 0
evalsha $light 0' | redis-cli -s redis >/dev/null"
	perfmap-record -q -F 1999 -p "$server" -- sleep 1
	perfmap-fold | grep Lua: >folded
	holds "($(percent "Lua:f_$heavy") - 75) ^ 2 < 25 && ($(percent "Lua:f_$light") - 25) ^ 2 < 25"
	holds "$(percent 'aeMain;.*;lua_pcall;.*Lua:redis.call;.*;call;bitcountCommand') > 70"
}

@test "Redis: functions on the same lines of two libraries have their registered names" {
	start redis-server --port 0 --unixsocket "$WORK/redis" --save ''
	server=$PID
	wait_until redis-cli -s redis ping
	for name in cart stock; do
		redis-cli -s redis function load "#!lua name=$name
			local function spin() for _ = 1, 1e5 do end end
			redis.register_function('${name}_add', function() spin() end)
			for i = 1, 2 do redis.register_function('${name}_' .. i, function() spin() end) end"
	done
	start sh -c "yes '$(printf 'fcall %s 0\n' cart_add stock_add cart_1)' | redis-cli -s redis >/dev/null"
	perfmap-record -q -F 999 -p "$server" -- sleep 1
	perfmap-fold --frames script | grep Lua:spin >folded
	for name in cart stock; do
		holds "$(percent "Lua:${name}_add user_function#$name:3;Lua:spin") > 15"
	done
	[ "$(grep -o 'Lua:spin [^ ;]*' folded | sort -u | wc -l)" = 2 ]
	# Two names share the function on line 4, so neither may be shown.
	holds "$(percent 'Lua:user_function#[0-9a-z]+:4;Lua:spin') > 15"
}

@test "HAProxy: an action shows with its callers" {
	cat >haproxy.cfg <<-END
		global
			lua-load $SCRIPTS/action.lua
		frontend shop
			mode http
			timeout client 10s
			bind unix@$WORK/http
			http-request lua.quota
			http-request return status 200
	END
	start haproxy -db -f haproxy.cfg
	server=$PID
	wait_until curl -sf --unix-socket http http://localhost/
	start curl -s --unix-socket http 'http://localhost/[1-100000]'
	perfmap-record -q -F 999 -p "$server" -- sleep 0.7
	perfmap-fold >folded
	holds "$(percent 'run_poll_loop;.*;lua_resume;.*action.lua:12;Lua:check_quota [^;]*;Lua:hash_client') > 80"
}

has_stack() { perfmap-lua --stacks --folded "$PID" | grep -E "$1"; }

@test "HAProxy: --stacks shows tasks that yielded in a C function and in a hook" {
	cat >tasks.lua <<-END
		local function nap() core.sleep(1000) end
		local function spin() while true do end end
		for _ = 1, 3 do core.register_task(nap) core.register_task(spin) end
	END
	printf '%s\n' global 'nbthread 1' 'lua-load tasks.lua' "stats socket $WORK/stats" >haproxy.cfg
	start haproxy -db -f haproxy.cfg
	wait_until has_stack 'tasks.lua:1;Lua:core.sleep 3$'
	# At most one of the three is running.
	wait_until has_stack 'tasks.lua:2 [23]$'
}
