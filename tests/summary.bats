#!/usr/bin/env bats
# perfmap-summary on made-up recordings, whose every figure is known.
# bats file_tags=file
# shellcheck disable=SC2154

load helpers
load fold

summary() { perfmap-summary --json "${@:2}" | jq -c "$1"; }
stalls() { summary '[.stalls[] | [(.seconds * 1000 | round), (.function | sub(" .*"; ""))]]'; }

@test "summary: native time goes to its script, and recursion counts once" {
	compose_mixed_server
	[ "$(summary .states)" = '{"native":0.5,"JS":0.45,"other native":0.05}' ]
	[ "$(summary '.functions[0] | [.name, .self, .total]')" = '["JS:parse /srv/app.js:10:1",0.5,0.5]' ]
	[ "$(summary '.functions[] | select(.line == 20) | [.self, .total]')" = '[0.15,0.35]' ]
	[ "$(summary '.functions[1] | [.line, .self]' --frames app)" = '[20,0.35]' ]
	[ "$(summary '.functions[0].name' --frames all)" = '"memcpy"' ]
	[ "$(summary '.lines[0] | [.file, .line, .self]')" = '["/srv/app.js",10,0.5]' ]
	[ "$(perfmap-fold --frames app | weight 'rebuild[^;]*$')" = 35 ]
}

@test "summary: the text fits one screen, and its short form a few lines" {
	compose_mixed_server
	TZ=UTC run -0 perfmap-summary
	[ "${lines[0]}" = 'shop 10: 2.0 s from 2026-03-02 00:00:00 UTC, 100 samples, 50% of a CPU' ]
	[ "${lines[1]}" = 'Time went to native 50.0%, JS 45.0%, other native 5.0%' ]
	[ "${lines[3]}" = '  50.0%   50.0%  JS:parse /srv/app.js:10:1' ]
	contains "$output" 'or more: none'
	[ "$(perfmap-summary --short | wc -l)" = 6 ]
}

@test "summary: processes and threads get rows where there are several" {
	compose_shop
	run -0 perfmap-summary --weight samples
	contains "$output" $'Processes\n  75.0%  shop 10'
	contains "$output" '25.0%  worker 11'
	[ "$(summary '[.threads[] | [.tid, .share]]' --weight samples --pid 20)" = '[[20,1]]' ]
}

@test "summary: one long turn is a stall, and short turns in the same function are none" {
	compose_server <<-'END'
		200 + parse handle dispatch
		30 250 parse handle dispatch
		200 + parse handle dispatch
		9 251 rebuild handle dispatch
	END
	[ "$(stalls)" = '[[300,"JS:parse"]]' ]
	[ "$(summary '.stalls[0] | [.tid, .start, .unix_time % 60]')" = '[10,2.005,2]' ]
	[ "$(summary '.functions | length' --time 2.005,2.305)" = 3 ]
}

@test "summary: a stall stays whole across a collector's moves, preemption and a sample without a mark" {
	compose_server <<-'END'
		20 + parse dispatch
		1 240 rebuild dispatch
		3 241 merge rebuild dispatch
		12 242 merge rebuild dispatch
		8 idle
		1 0 memcpy
		15 242 memcpy rebuild dispatch
		20 + parse dispatch
	END
	[ "$(stalls)" = '[[400,"JS:rebuild"]]' ]
}

@test "summary: a mark that many short turns have makes only a long run a stall" {
	compose_server <<-'END'
		1 250 parse dispatch
		9 + parse dispatch
		2 250 parse dispatch
		9 + parse dispatch
		12 250 parse dispatch
		9 + parse dispatch
		30 250 rebuild dispatch
	END
	[ "$(stalls)" = '[[300,"JS:rebuild"]]' ]
}

@test "summary: a burst of turns, or equal ones with sleep between, is no stall" {
	compose_server <<-'END'
		6 240 parse dispatch
		6 241 parse dispatch
		6 242 parse dispatch
		20 idle
		6 242 parse dispatch
		20 idle
		6 242 parse dispatch
	END
	[ "$(stalls)" = '[]' ]
}

@test "summary: a recording without turn marks makes no claim about stalls" {
	compose_server <<<'100 0 parse dispatch'
	lacks "$(perfmap-summary)" Stalls
}

@test "summary: off the CPU, scripts come first, and a long wait of a script is a stall" {
	compose <<-'END'
		event context-switches
		library 10 4096 uv_run|JS:load /srv/app.js:3:1|read|epoll_wait
		sample 0 10 10 1 4098 4097 4096
		at 1000000000
		out 10 10
		at 1250000000
		in 10 10
		sample 0 10 10 1 4099 4096
		at 2000000000
		out 10 10
		at 2750000000
		in 10 10
	END
	[ "$(summary '[.unit, .states, .functions[0].self]')" = '["ns",{"epoll_wait":0.75,"read":0.25},0.25]' ]
	[ "$(stalls)" = '[[250,"JS:load"]]' ]
	contains "$(perfmap-summary)" '25.0%    0.250 s'
}

@test "summary: of many windows' notes, each kind is told once, from its worst window" {
	mkdir windows
	for window in {10..21}; do
		flushes=$((window == 11 ? 74 : window % 2))
		compose "windows/$window.data" <<-END
			event cpu-clock
			wall 0
			note luajit_function|f$((window % 3)) ran $window%|{"name":"f$((window % 3))","interpreted":0.$window}
			note luajit_jit|$flushes flushes|{"traces":$window,"flushes":$flushes}
			library 10 4096 Lua:f$window
			at ${window}000000000
			sample 0 10 10 1 4096
		END
	done
	TZ=UTC run -0 perfmap-summary --rows 2 windows
	same "$(tail -n 4 <<<"$output")" <<-'END'
		f1 ran 19% [worst of 4: window of 00:00:19.000]
		f2 ran 20% [worst of 4: window of 00:00:20.000]
		... and 1 more, which a larger --rows shows
		74 flushes [worst of 12: window of 00:00:11.000]
	END
	[ "$(perfmap-summary windows/11.data | tail -n 1)" = '74 flushes' ]
}

@test "summary: a tracepoint is counted, or weighed by its field" {
	cp "$FIXTURES/fold/write.data" perf.data
	[ "$(summary .unit)" = '"samples"' ]
	[ "$(summary '[.unit, .total]' --weight count)" = '["bytes",3001]' ]
	contains "$(perfmap-summary --weight count)" '3001 B in all'
}

@test "summary: any name is safe in the text and in JSON, and a long one loses its middle" {
	compose <<-END
		event cpu-clock
		comm 10 10 a"\x1b[2J\xff
		library 10 4096 $(printf 'ж%.0s' {1..200})end
		sample 0 10 10 1 4096
	END
	run -0 perfmap-summary
	contains "$output" 'a"\x1b[2J\xff'
	[[ $output =~ ж\.\.\.ж+end ]]
	[ "$(summary '.threads[0].name')" = '"a\"\\x1b[2J\\xff"' ]
}

@test "summary: no samples is said, and JSON is still whole; wrong usage has status 2" {
	compose_shop
	run -0 --separate-stderr summary '[.total, .functions]' --pid 99
	[ "$output" = '[0,[]]' ]
	contains "$stderr" 'no samples'
	run -2 perfmap-summary --short --json
	run -2 perfmap-summary --rows 0
	run -1 perfmap-summary missing.data
}
