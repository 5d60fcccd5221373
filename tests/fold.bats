#!/usr/bin/env bats
# perfmap-fold on made-up recordings, whose every figure is known.
# bats file_tags=file
# shellcheck disable=SC2154

load helpers
load fold

@test "fold: equal stacks add up, under their thread's name, sorted" {
	compose_shop
	run -0 --separate-stderr perfmap-fold
	same "$output" <<-'END'
		billing;main;charge 1
		shop;main;serve;shop::Cart::total 2
		worker;serve;parse 1
	END
	[ -z "$stderr" ]
}

@test "fold: the roots are the process, the thread, both or neither" {
	compose_shop
	contains "$(perfmap-fold --names process)" 'shop;serve;parse 1'
	contains "$(perfmap-fold --names both --ids)" 'shop-10;worker-11;serve;parse 1'
	[ "$(perfmap-fold --names none | tail -n 1)" = 'serve;parse 1' ]
}

@test "fold: samples are chosen by process, thread, name and time" {
	compose_shop
	[ "$(perfmap-fold --pid 20)" = 'billing;main;charge 1' ]
	[ "$(perfmap-fold --tid 11,99)" = 'worker;serve;parse 1' ]
	[ "$(perfmap-fold --comms worker,billing | weight)" = 2 ]
	[ "$(perfmap-fold --time 1.5,2.000000000 | weight)" = 1 ]
	[ "$(perfmap-fold --time 1.5, | weight)" = 3 ]
	run -0 perfmap-fold --pid 30
	contains "$output" 'no samples'
}

@test "fold: varying periods count as samples by default, and on request give perf report's shares" {
	awk 'BEGIN {
		print "event cycles\ncomm 10 10 shop\nlibrary 10 0x100000 often|seldom"
		for (i = 0; i < 2000; i++)
			print "sample 0 10 10", (i % 4 ? 1000000 : 9000000) + i * 977, "0x10000" (i % 4 ? 0 : 1)
	}' | compose
	[ "$(perfmap-fold | weight)" = 2000 ]
	[ "$(perfmap-fold | weight seldom)" = 500 ]

	perfmap-fold --weight period >folded
	[ "$(head -n 1 folded)" = '# unit=cycles weight=period 0' ]
	reported=$(perf_alone report --stdio -g none -s sym 2>/dev/null | awk '/seldom/ { print $1 + 0 }')
	holds "($(weight seldom <folded) * 100 / $(weight <folded) - $reported) ^ 2 < 0.0001"
}

@test "fold: several events are kept apart, even under one name, until one is chosen" {
	compose <<-'END'
		event cycles:ppu
		event cpu-clock
		event cpu-clock
		event never-sampled
		comm 10 10 shop
		library 10 0x100000 main
		sample 0 10 10 7 0x100000
		sample 1 10 10 8 0x100000
		sample 2 10 10 9 0x100000
	END
	run -0 --separate-stderr perfmap-fold
	same "$output" <<-'END'
		cpu-clock#3;shop;main 1
		cpu-clock;shop;main 1
		cycles:ppu;shop;main 1
	END
	contains "$stderr" 'several events'
	[ "$(perfmap-fold -e cycles 2>&1)" = 'shop;main 1' ]
	[ "$(perfmap-fold -e 'cpu-clock#3' -w period 2>&1)" = $'# unit=ns weight=period 0\nshop;main 9' ]
	run -1 perfmap-fold -e cycle
	contains "$output" 'it has: cycles:ppu, cpu-clock, cpu-clock#3, never-sampled'
}

@test "fold: a hybrid CPU's kinds of core count as one event, unless one is chosen" {
	compose <<-'END'
		event cpu_core/cycles/P
		event cpu_atom/cycles/P
		library 10 0x100000 main
		sample 0 10 10 7 0x100000
		sample 1 10 10 8 0x100000
	END
	[ "$(perfmap-fold --names none -w period 2>&1)" = $'# unit=cycles weight=period 0\nmain 15' ]
	[ "$(perfmap-fold --names none -w period -e cpu_atom 2>&1 | weight)" = 8 ]
}

# Three windows of a minute, from 23:58 UTC on, with 1, 2 and 4 samples.
compose_windows() {
	mkdir windows
	for window in 0 1 2; do
		compose "windows/$window.data" <<-END
			event cpu-clock
			wall $(date -d '2026-03-01 23:58Z' +%s)
			library 10 0x100000 window$window
			at $((window * 60 + 30))000000000
			$(yes 'sample 0 10 10 1 0x100000' | head -n $((1 << window)))
		END
	done
}

@test "fold: windows add up, given as files or as their folder, and a lost one costs only itself" {
	compose_windows
	[ "$(perfmap-fold windows | weight)" = 7 ]
	[ "$(perfmap-fold -i windows/0.data -i windows/2.data | weight window2)" = 4 ]
	: >windows/1.data
	run -3 --separate-stderr perfmap-fold windows
	[ "$(weight <<<"$output")" = 5 ]
	compose_shop
	run -1 perfmap-fold windows/0.data perf.data
	contains "$output" 'perf.data: its events are not those'
}

@test "fold: a window that is given beside its folder counts once" {
	compose_windows
	run -0 --separate-stderr perfmap-fold windows ./windows/2.data
	[ "$(weight <<<"$output")" = 7 ]
	contains "$stderr" './windows/2.data: given more than once'
}

@test "fold: a span is by the local wall clock, with or without a date, and may cross midnight" {
	compose_windows
	export TZ=XXX-3
	for case in 02:59,03:00=2 02:59,03:01=6 23:59Z,00:01Z=6 ,02:59=1 02:58:31,02:59:31=2 \
		'2026-03-02 02:59,=6' 2026-03-01T23:58Z,00:00Z=3 2026-03-03T02:00,04:00=0 12:00,13:00=0; do
		[ "$(perfmap-fold windows --time "${case%=*}" | weight)" = "${case#*=}" ] ||
			{ echo "$case" && false; }
	done
	compose_shop
	run -1 perfmap-fold --time 03:10,03:12
	contains "$output" 'does not tell the time of day'
}

@test "fold: a time of day may have a fraction of a second, as the summary's stalls do" {
	compose_windows
	for case in 23:59:29.9Z,23:59:30.001Z=2 23:59:30.001Z,23:59:30.9Z=0 23:58:30.5Z,23:59:30.25Z=2 \
		2026-03-01T23:59:30.0Z,2026-03-01T23:59:30.1Z=2; do
		[ "$(perfmap-fold windows --time "${case%=*}" | weight)" = "${case#*=}" ] ||
			{ echo "$case" && false; }
	done
	run -2 perfmap-fold windows --time 23:59.5,
	run -2 perfmap-fold windows --time 2026-03-01T23:59:30.9,2026-03-01T23:59:30.1
}

@test "fold: no name can break a line, and the order is that of sort" {
	compose <<-'END'
		event cycles
		comm 10 10 # a;b\x0a
		library 10 0x100000 f|f 1|f 2 g|f;g|f!|f~|\xd1\x87\xd1|f\xe2\x80\xa8g
		sample 0 10 10 1 0x100000
		sample 0 10 10 1 0x100000
		sample 0 10 10 1 0x100006 0x100000
		sample 0 10 10 1 0x100001
		sample 0 10 10 1 0x100002
		sample 0 10 10 1 0x100003
		sample 0 10 10 1 0x100004
		sample 0 10 10 1 0x100005
		sample 0 10 10 1 0x100007
	END
	perfmap-fold >folded
	LC_ALL=C sort -c folded
	[ "$(grep -acF '\x23 a:b\x0a;f' folded)" = 8 ]
	# The kernel cuts a thread's name in mid-character, and inferno then refuses the whole file.
	grep -qF ';f;ч\xd1 1' folded
	grep -qF ';f\xe2\x80\xa8g 1' folded
	grep -q ';f:g 1$' folded
}

@test "fold: a stack of 7,000 frames and a name of 100,000 bytes are whole" {
	long=$(printf '%0100000d' 7)
	compose <<-END
		event cycles
		library 10 0x100000 f|$long
		sample 0 10 10 1 0x100001 $(yes 0x100000 | head -n 6999 | tr '\n' ' ')
	END
	run -0 perfmap-fold --names none
	[ "$output" = "$(yes 'f;' | head -n 6999 | tr -d '\n')$long 1" ]
}

@test "fold: an address is named by what was mapped there at the time" {
	compose <<-'END'
		event cycles
		comm 10 10 shop
		library 10 0x100000 before
		sample 0 10 10 1 0x100000
		library 10 0x100000 after
		sample 0 10 10 1 0x100000
		sample 0 10 10 1 0x100800 0x900000
		exec 10 10 other
		sample 0 10 10 1 0x100000
	END
	same "$(perfmap-fold)" <<-'END'
		other;[unknown] 1
		shop;[unknown];[libshop.so] 1
		shop;after 1
		shop;before 1
	END
}

@test "fold: a file that was replaced gives no names, and a warning" {
	compose_shop
	set -- libraries/*/libshop.so
	cp "$1" "$2"
	run -0 --separate-stderr perfmap-fold
	contains "$output" '[libshop.so];[libshop.so]'
	contains "$stderr" "$2 have no names"
	[ "$(weight <<<"$output")" = 4 ]
}

@test "fold: more files than may be open at once all give their names" {
	awk 'BEGIN {
		print "event cycles"
		for (i = 1; i <= 400; i++)
			printf "library 10 0x%x00000 f%d|g%d\n", i, i, i
		for (i = 0; i < 800; i++)
			printf "sample 0 10 10 1 0x%x0000%d\n", i % 400 + 1, i / 400
	}' | compose
	[ "$(ulimit -n 256 && perfmap-fold | grep -c ';[fg][0-9]* 1$')" = 800 ]
}

@test "fold: a map's tiers are folded and its names demangled, unless asked not to" {
	start sleep 60
	compose <<-END
		event cycles
		file $PID 0x100000 //anon
		sample 0 $PID $PID 1 0x100000 0x100020
		sample 0 $PID $PID 1 0x100010 0x100020
	END
	run -0 perfmap-fold --names none
	contains "$output" '[unknown];[unknown] 2'
	contains "$output" 'record with perfmap-record'

	printf '%s\n' '100000 10 JS:~total /srv/cart.js:10:15' '100010 10 JS:*total /srv/cart.js:10:15' \
		'100020 10 _ZN4shop3runEv' >"/tmp/perf-$PID.map"
	[ "$(perfmap-fold --names none 2>&1)" = 'shop::run();JS:total /srv/cart.js:10:15 2' ]
	contains "$(perfmap-fold --tiers)" 'JS:*total /srv/cart.js:10:15 1'
}

compose_waits() {
	compose <<-'END'
		event context-switches
		comm 10 10 shop
		library 10 0x100000 query|compute|idle
		thread 10 11 10
		thread 10 12 10
		in 10 11
		sample 0 10 10 1 0x100000
		sample 0 10 11 1 0x100001
		at 1000000000
		out 10 10
		at 1000000000
		preempt 10 11
		at 4000000000
		in 10 10
		at 6000000000
		in 10 11
		exit 10 12
		sample 0 10 12 1 0x100000
		out 10 12
		sample 0 10 10 1 0x100002
		at 7000000000
		out 10 10
		at 9000000000
		comm 10 11 last
	END
}

@test "fold: off-CPU time is time blocked, to the recording's end, without waits for a CPU" {
	compose_waits
	run -0 --separate-stderr perfmap-fold --weight off-cpu
	same "$output" <<-'END'
		# unit=ns weight=off-cpu 0
		shop;idle 2000000000
		shop;query 3000000000
	END
	contains "$stderr" '5.000 s for a CPU'
	contains "$(perfmap-fold 2>&1)" 'add --weight off-cpu'
	contains "$(perfmap-fold -w off-cpu --preempted)" 'shop;compute;[preempted] 5000000000'
	[ "$(perfmap-fold -w off-cpu --time 2,7.5 --tid 10 2>&1 | weight)" = 2500000000 ]
}

@test "fold: the agent's own thread is no part of off-CPU time" {
	compose <<-'END'
		event context-switches
		library 10 0x100000 nap
		comm 10 11 perfmap
		sample 0 10 11 1 0x100000
		out 10 11
		sample 0 10 10 1 0x100000
		out 10 10
		at 1000
		in 10 11
	END
	[ "$(perfmap-fold -w off-cpu | grep -c nap)" = 1 ]
}

@test "fold: a wait whose stack or end was not recorded is not given to another stack" {
	compose <<-'END'
		event context-switches
		library 10 0x100000 unended|whole
		sample 0 10 10 1 0x100000
		out 10 10
		sample 0 10 10 1 0x100001
		at 1000
		out 10 10
		at 1500
		in 10 10
		out 10 10
		at 9000
		in 10 10
	END
	run -0 --separate-stderr perfmap-fold -w off-cpu --names none
	[ "${lines[*]:1}" = 'whole 500' ]
	contains "$stderr" '1 of 3 waits have no stack'
}

@test "fold: a weight that the recording lacks is refused with the way to get it" {
	compose_shop
	run -1 perfmap-fold --weight off-cpu
	contains "$output" 'perf.data: no off-CPU time'
	contains "$output" 'perfmap-record --off-cpu'
	run -1 perfmap-fold --weight peroid
	contains "$output" 'samples, period, off-cpu'
}

@test "fold: a tracepoint's field is the weight, and a wrong name lists the right ones" {
	cp "$FIXTURES/fold/write.data" perf.data
	run -0 --separate-stderr perfmap-fold --weight count
	[ "${lines[0]}" = '# unit=bytes weight=count 0' ]
	[ "$(weight <<<"$output")" = 3001 ]

	run -0 --separate-stderr perfmap-fold --weight ret
	[ "$(weight <<<"$output")" = 3000 ]
	contains "$stderr" 'ret is negative in 1 samples'

	run -1 perfmap-fold --weight bytes
	contains "$output" 'syscalls:sys_enter_write has: __syscall_nr, fd, buf, count'
	contains "$output" 'syscalls:sys_exit_write has: __syscall_nr, ret'
}

@test "fold: a damaged declaration in a tracepoint's format costs only that field" {
	LC_ALL=C sed 's/char\[\] __buf_val/char[\xe8 __buf_val/' "$FIXTURES/fold/write.data" >perf.data
	run -1 cmp -s perf.data "$FIXTURES/fold/write.data"
	[ "$(perfmap-fold --weight count | weight)" = 3001 ]
}

@test "fold: it reads a pipe, but only when told to" {
	compose_shop
	cp "$FIXTURES/fold/write.data" other.data
	[ "$(cat <other.data | perfmap-fold | weight)" = 4 ]
	[ "$(cat <perf.data | perfmap-fold -i -)" = "$(perfmap-fold)" ]
}

@test "fold: a cut recording gives what it holds, with status 3" {
	{
		printf 'event cycles\nlibrary 10 0x100000 main\n'
		yes 'sample 0 10 10 1 0x100000' | head -n 1000
	} | compose whole.data
	head -c 40000 whole.data >perf.data
	run -3 --separate-stderr perfmap-fold
	holds "$(weight main <<<"$output") > 500"
	contains "$stderr" 'perf.data: '
}

@test "fold: what is no recording is refused, and leaves the output alone" {
	echo kept >out
	: >empty
	for input in missing empty "$BATS_TEST_FILENAME" /proc; do
		run -1 perfmap-fold -i "$input" -o out
		contains "$output" "$input"
		[ "$(cat out)" = kept ]
	done
}

@test "fold: wrong usage has status 2" {
	for words in --nonsense '--names all' '--pid 1x' '--time 3,2' '--time 1.0123456789,' \
		--preempted --weight= '--frames js' '--time 03:10,7' '--time 25:00,' \
		'--time 2026-03-02T00:00,2026-03-01T00:00'; do
		# shellcheck disable=SC2086
		run -2 perfmap-fold $words
	done
}

@test "fold: a failed write is reported and loses nothing, and a closed pipe is quiet" {
	awk 'BEGIN {
		printf "event cycles\nlibrary 10 0x100000 f"
		for (i = 1; i < 20000; i++) printf "|function%d", i
		for (i = 0; i < 20000; i++) printf "\nsample 0 10 10 1 %d", 1048576 + i
	}' | compose $'odd \n"name'
	set -- perfmap-fold -i $'odd \n"name'
	run -1 "$@" -o /dev/full
	contains "$output" 'No space left'
	run -1 "$@" -o no/folder/out
	run -1 "$@" -o "$3"
	contains "$output" 'the output is the input'

	echo kept >out
	run -1 prlimit --fsize=4096 "$@" -o out
	[ "$(cat out)" = kept ]
	"$@" 2>errors | head -n 1 >/dev/null
	[ ! -s errors ]
	"$@" -o out
	[ "$(weight <out)" = 20000 ]
}

@test "fold: an open wait lasts to its window's end, and goes on through the windows that follow" {
	mkdir windows
	# window FROM TO, in seconds
	window() {
		{ printf 'event context-switches\nwall 0\ncomm 10 10 shop\n' && cat; } | compose
		perfmap-resolve -q --no-buildid-cache --time "$1,$2" -o "windows/$1.data"
	}
	window 1 3 <<-'END'
		library 10 0x100000 hang|doomed
		at 2000000000
		sample 0 10 10 1 0x100000
		sample 0 10 11 1 0x100001
		at 2500000000
		out 10 10
		at 2500000000
		out 10 11
		at 3100000000
		in 10 11
		exit 10 11
		comm 10 10 later
	END
	window 3 5 <<<$'at 3100000000\nin 10 11\nexit 10 11'
	window 5 7 <<<$'at 6000000000\nin 10 10'
	waits() { perfmap-fold -w off-cpu --names none "$@" | sed 1d | xargs; }
	[ "$(waits windows/1.data)" = 'doomed 500000000 hang 500000000' ]
	[ "$(waits windows)" = 'doomed 600000000 hang 3500000000' ]
	[ "$(waits windows/[13].data)" = 'doomed 600000000 hang 2500000000' ]
	[ "$(waits windows/[15].data)" = 'doomed 500000000 hang 500000000' ]
	[ "$(waits windows --time 00:00:03Z,00:00:04Z)" = 'doomed 100000000 hang 1000000000' ]
}
