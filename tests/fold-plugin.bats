#!/usr/bin/env bats
# perfmap-fold.so inside perf, and perfmap-fold beside it, on real recordings too.
# shellcheck disable=SC2154

load helpers
load fold

record() { perf record -q --no-bpf-event -e cpu-clock -F 999 "$@"; }

# Leaves out a program's start, where perf gives some stubs of libc the name of another.
busy() { grep -E 'descend|vfs_read'; }

@test "fold plugin: it prints what the command prints, and nothing else" {
	compose_shop
	run -0 plugin
	[ "$output" = "$(perfmap-fold)" ]
	[ "$(plugin --dlarg period)" = "$(perfmap-fold --weight period)" ]
	[ "$(plugin --dlarg names=process)" = "$(perfmap-fold --names process)" ]
	[ "$(plugin --dlarg --names=both --dlarg ids)" = "$(perfmap-fold --names both --ids)" ]
}

@test "fold plugin: perf's filters apply" {
	compose_shop
	[ "$(plugin --pid 20)" = 'billing;main;charge 1' ]
	[ "$(plugin --comms worker)" = 'worker;serve;parse 1' ]
	[ "$(plugin --time 1.5,2.5 | weight)" = 2 ]
}

@test "fold plugin: events are kept apart, and wrong arguments fail" {
	compose <<-'END'
		event cycles
		event cpu-clock
		comm 10 10 shop
		library 10 0x100000 main
		sample 0 10 10 7 0x100000
		sample 1 10 10 8 0x100000
	END
	[ "$(plugin 2>/dev/null)" = $'cpu-clock;shop;main 1\ncycles;shop;main 1' ]
	[ "$(plugin --dlarg event=cpu-clock --dlarg weight=period | weight)" = 8 ]
	run -1 plugin --dlarg event=faults
	contains "$output" 'it has: cycles, cpu-clock'
	run -2 plugin --dlarg wieght=period
	contains "$output" 'weight=samples|period'
	run -2 plugin --dlarg weight=off-cpu
	contains "$output" 'perfmap-fold --weight off-cpu'
	run -1 bash -c "perf script --dlfilter '$BUILD/lib/perfmap-fold.so' >/dev/full"
}

@test "fold plugin: a caller in a file that was mapped over is not remembered" {
	compose <<-'END'
		event cycles
		comm 10 10 shop
		library 10 0x900000 leaf
		library 10 0x100000 old_inner|old_outer
		sample 0 10 10 1 0x900000 0x100000 0x100001
		library 10 0x100000 new_inner|new_outer
		sample 0 10 10 1 0x900000 0x100000 0x100001
	END
	[ "$(plugin)" = $'shop;new_outer;new_inner;leaf 1\nshop;old_outer;old_inner;leaf 1' ]
}

@test "fold plugin: it folds the tiers of an unresolved recording, and cuts no deep stack" {
	start sleep 60
	printf '%s\n' '100000 10 LazyCompile:~total /srv/cart.js:10' \
		'100010 10 LazyCompile:*total /srv/cart.js:10' '100020 10 _ZN4shop3runEv' >"/tmp/perf-$PID.map"
	callers=$(yes 0x100020 | head -n 500 | tr '\n' ' ')
	compose <<-END
		event cycles
		file $PID 0x100000 //anon
		sample 0 $PID $PID 1 0x100000 $callers
		sample 0 $PID $PID 1 0x100010 $callers
	END
	[ "$(plugin --dlarg names=none)" = \
		"$(yes 'shop::run();' | head -n 500 | tr -d '\n')JS:total /srv/cart.js:10 2" ]
}

@test "fold: brackets in threads' and templates' names drop no sample and cut no name" {
	record -g "$BUILD/tests/fold/native" names
	for folded in "$(perfmap-fold)" "$(plugin)"; do
		[ "$(weight <<<"$folded")" = "$(perf script -F tid -G | wc -l)" ]
		grep -q '^\[io pool 2\];.*;dispatch<int (\*)(char)>;Codec<(Mode)1>::pack;spin [0-9]*$' <<<"$folded"
	done
	contains "$(perfmap-fold --names both)" 'native;[io pool 2];'
}

@test "fold: the stacks and counts are perf's own, kernel frames included" {
	record -g sh -c "dd if=/dev/zero of=/dev/null bs=1k count=100k 2>&1; '$BUILD/tests/fold/native' deep 40 100"
	perfmap-fold >ours
	grep -q ';vfs_read_\[k\]' ours
	diff <(busy <ours) <(plugin | busy)

	# Perf calls every frame without a symbol [unknown], where we give its file.
	stacks perf.data --no-inline | busy | sed 's/@@*GLIBC[^;]*//g' | sort | uniq -c | sed 's/^ *\([0-9]*\) \(.*\)/\2 \1/' >perfs
	perfmap-fold --names none | busy | sed 's/_\[k\]//g; s/\[[^];]*\]/[unknown]/g' |
		awk '{ count = $NF; sub(/ [0-9]+$/, ""); sum[$0] += count } END { for (s in sum) print s, sum[s] }' |
		sort | diff - <(sort perfs)
}

@test "fold: every form of recording gives all its samples, from both perfs" {
	for name in $(matrix perf perf-conda); do
		perf=$(runtime "$name")
		for form in '' '-g -z' '-g --threads'; do
			rm -rf perf.data
			# shellcheck disable=SC2086
			"$perf" record -q --no-bpf-event -e cpu-clock -F 999 $form "$BUILD/tests/fold/native" deep 3 40
			perfmap-fold >ours
			grep -q 'spin [0-9]*$' ours
			[ "$(weight <ours)" = "$("$perf" script -F tid -G | wc -l)" ]
			[ "$("$perf" script --dlfilter "$BUILD/lib/perfmap-fold.so" | weight)" = "$(weight <ours)" ]
		done
		"$perf" record -q --no-bpf-event -e cpu-clock -g -o - "$BUILD/tests/fold/native" deep 3 40 |
			perfmap-fold -i - | grep -q ';main;descend<0>;.*;spin [0-9]*$'
	done
}

@test "fold: names outlive the binary, and come from a debug file beside a stripped one" {
	cp "$BUILD/tests/fold/native" gone
	record ./gone deep 1 40
	rm gone
	contains "$(perfmap-fold)" 'gone;spin '

	rm -r .debug
	objcopy --only-keep-debug "$BUILD/tests/fold/native" stripped.debug
	objcopy --strip-all --add-gnu-debuglink stripped.debug "$BUILD/tests/fold/native" stripped
	record ./stripped deep 1 40
	contains "$(perfmap-fold)" 'stripped;spin '
}

@test "fold: without build ids, a program that was rebuilt since gives no names" {
	cp "$BUILD/tests/fold/native" shop
	record -B ./shop deep 1 40
	contains "$(perfmap-fold)" 'shop;spin '

	objcopy --redefine-sym _ZL4spinl=innocent shop rebuilt
	cp rebuilt shop
	for way in 'in place' 'as a new file'; do
		run -0 perfmap-fold
		lacks "$way: $output" innocent
		contains "$output" "$PWD/shop have no names"
		[ ! -e rebuilt ] || mv rebuilt shop
	done
}

@test "fold: without build ids, the vDSO and a running program that was deleted have names" {
	cp "$BUILD/tests/fold/native" shop
	start ./shop deep 1 60000
	wait_until grep -qx shop "/proc/$PID/comm"
	wait_until grep -q libc "/proc/$PID/maps"
	vdso=$(awk -F - '/\[vdso\]/ { print $1 }' "/proc/$PID/maps")
	function=$(perfmap-elf --pid "$PID" | awk '/__vdso_clock_gettime$/ { print $1 }')
	record -B -p "$PID" -- sleep 0.2
	rm shop
	contains "$(perfmap-fold)" 'shop;spin '
	compose <<-END
		event cycles
		file 10 0x$vdso [vdso]
		sample 0 10 10 1 0x$function
	END
	[ "$(perfmap-fold --names none)" = '__vdso_clock_gettime 1' ]
}

@test "fold: a call's stub is named for the function that it leads to" {
	native=$BUILD/tests/fold/native
	stub=$(objdump -dFj .plt "$native" | sed -n 's/.*<pthread_join@plt> (File Offset: \(.*\)):$/\1/p')
	compose <<-END
		event cycles
		file 10 0x100000 $native
		sample 0 10 10 1 $((0x100000 + stub + 6))
	END
	[ "$(perfmap-fold --names none)" = 'pthread_join@plt 1' ]
}

@test "fold: stacks that the kernel cut, or that are not unwound yet, are pointed out" {
	perf record -q --no-bpf-event -g -e cpu-clock/max-stack=20/ "$BUILD/tests/fold/native" deep 30 40
	contains "$(perfmap-fold 2>&1 >/dev/null)" "stacks end at the kernel's limit"
	contains "$(plugin 2>&1 >/dev/null)" "stacks end at the kernel's limit"

	record --call-graph dwarf "$BUILD/tests/fold/native" deep 3 40
	run -0 --separate-stderr perfmap-fold
	contains "$stderr" 'perfmap-resolve -i perf.data'
	[ "$(weight <<<"$output")" = "$(perf script -F tid -G | wc -l)" ]
}

@test "fold: Ctrl-C ends the recording at the far end of its pipe, not the folding" {
	record -g -o - "$BUILD/tests/fold/native" deep 3 40 >stream
	mkfifo pipe
	start env --default-signal=INT sh -c 'exec perfmap-fold -i - <pipe >folded'
	exec 5>pipe
	wait_until grep -qx perfmap-fold "/proc/$PID/comm"
	wait_until grep -q '^SigCgt:.*[2367abef]$' "/proc/$PID/status"
	kill -INT "$PID"
	cat stream >&5
	exec 5>&-
	wait "$PID"
	grep -q spin folded
}

@test "fold and its plugin: a resolved method that is named like a tier keeps its name" {
	perfmap-record -q -- node -e 'const operators = {
		"+"(sum) { for (let i = 0; i < 1e6; i++) sum = (sum + i) | 0; return sum } }
		for (const before = process.cpuUsage(); process.cpuUsage(before).user < 1e5;) operators["+"](1)'
	contains "$(perfmap-fold)" ';JS:+ [eval]:2'
	contains "$(perf script --dlfilter "$BUILD/lib/perfmap-fold.so")" ';JS:+ [eval]:2'
}
