#!/usr/bin/env bats
# Every form of recording, the unwinder, and stock perf's tools on the result.
# shellcheck disable=SC2030,SC2031 # a test changes SAMPLING or PID for itself only

load helpers
load resolve

setup_file() { build_jit; }

# resolves_whole [PERF OPTION]...
resolves_whole() {
	rm -rf perf.data*
	record_render_page "$@"
	run -0 perfmap-resolve
	render_page_is_named
	keeps_samples perf.data.raw perf.data
}

@test "recordings with no call chains, with them, and with stack dumps" {
	resolves_whole
	resolves_whole -g
	resolves_whole --call-graph dwarf
}

@test "compressed recordings, and --threads folders" {
	resolves_whole -z --call-graph dwarf
	resolves_whole --threads -g
	[ -d perf.data.raw ]
	rm perf.data
	record_render_page --threads -z --call-graph dwarf
	perfmap-resolve -q
	render_page_is_named
}

@test "several events, groups that read counters, and fields that we do not use" {
	resolves_whole -e task-clock/call-graph=dwarf/ -e page-faults/call-graph=fp/
	SAMPLING=("${QUICK[@]}" -k mono)
	resolves_whole -e '{cpu-clock,page-faults}:S' -g --no-inherit
	resolves_whole -e cpu-clock -d -W --sample-cpu --sample-identifier --intr-regs=ax \
		--switch-events --namespaces --buildid-mmap --call-graph dwarf
}

@test "recordings of conda-forge's perf, read by it and by Debian's" {
	needs perf-conda
	PERF=$(runtime perf-conda)
	resolves_whole -z --call-graph dwarf
	PERF=perf render_page_is_named
	"$PERF" record "${SAMPLING[@]}" -g -o - -- "$JIT" "$SAVED" "$RENDER" run=renderPage |
		perfmap-resolve -q -i - -o - >piped
	render_page_is_named piped
}

@test "pipes in and out" {
	mkdir -p perf.data.perfmap/journals
	perf record "${SAMPLING[@]}" -z -e page-faults --call-graph dwarf -o - -- \
		"$JIT" "$SAVED" "$RENDER" run=renderPage | tee original | perfmap-resolve -q -i - -o - |
		tee piped | perf report -i - --stdio -g none >shown
	grep -q 'JS:renderPage /srv/page.js:3:20' shown
	keeps_samples original piped
	perfmap-resolve -q -i - <original
	keeps_samples original perf.data
	render_page_is_named
}

@test "tracepoints keep their fields, from file or pipe to file or pipe" {
	mkdir -p perf.data.perfmap/journals
	local record=(perf record -q --no-bpf-event -e syscalls:sys_enter_prctl --call-graph dwarf)
	with_tracefs "${record[@]}" -o file -- "$JIT" run=x
	with_tracefs "${record[@]}" -o - -- "$JIT" run=x >pipe
	for input in file pipe; do
		perfmap-resolve -q -i $input -o as-file
		perfmap-resolve -q -i $input -o - >as-pipe
		for result in as-file as-pipe; do
			run -0 perf script -i $result
			contains "$output" 'syscalls:sys_enter_prctl: option: 0x0000000f'
			contains "$output" ' _start'
		done
	done
}

@test "a cut recording with tracepoints, whose formats are lost, still opens" {
	with_tracefs perf record "${SAMPLING[@]}" -e syscalls:sys_enter_prctl -o whole -- "$JIT" run=x
	head -c "$(perf report -i whole --header-only | awk '/feat offset/ { print $NF }')" whole >perf.data
	run -3 perfmap-resolve
	[ "$(sample_facts perf.data | wc -l)" = "$(sample_facts whole | wc -l)" ]
}

@test "a recording whose perf was killed gives what it holds" {
	mkdir -p perf.data.perfmap/journals
	start perf record "${SAMPLING[@]}" -m 8 --call-graph dwarf,4096 -- \
		"$JIT" "$SAVED" "$RENDER" run=renderPage run=renderPage pause
	wait_until test -e "done"
	end_processes
	run -3 perfmap-resolve
	contains "$output" "perf did not finish"
	render_page_is_named
}

@test "kernel frames stay, below the user's" {
	perf record "${QUICK[@]}" -e cpu-clock --call-graph dwarf -- dd if=/dev/zero of=/dev/null bs=1M count=2000
	perfmap-resolve -q
	holds "$(stacks perf.data | share '__libc_start_main.*;(__GI___libc_)?read;.*vfs_read') > 50"
}

@test "stacks go through JIT code, signal frames and the vDSO to the root" {
	record_jit --call-graph dwarf -- "$SAVED" "$RENDER" signal
	perfmap-resolve -q
	perf script -F ip,sym,dso | awk -v RS= '/on_alarm/ && /\[vdso\]/ { gsub(/\n/, ";"); print }' >handler
	[ "$(wc -l <handler)" -gt 20 ]
	holds "$(share 'vdso.*on_alarm.* spin .* main .* _start ' <handler) > 97"
	# Any number of the signals may come while spin() reads the clock, outside the JIT's code.
	grep -v 'on_alarm.* now ' handler >in-jit
	holds "$(share 'on_alarm.*JS:renderPage.* spin ' <in-jit) > 50"
	[ "$(stat -c %s perf.data)" -lt "$(($(stat -c %s perf.data.raw) / 10))" ]
}

@test "stacks of plain C are the ones that perf finds" {
	perf record "${SAMPLING[@]}" --call-graph dwarf,16384 -- \
		awk 'BEGIN { for (i = 0; i < 300000; i++) a[sprintf("%g", i / 3)] = i }'
	perfmap-resolve -q
	for file in perf.data perf.data.raw; do
		perf script -i $file --no-inline -F ip | awk -v RS= '{ $1 = $1; print }' >$file.txt
	done
	holds "$(paste perf.data.txt perf.data.raw.txt | awk -F'\t' '{ print $1 == $2 }' | share 1) > 90"
}

@test "a stack that outgrew its dump is counted, with the size to ask for" {
	record_jit --call-graph dwarf,2048 -- "$SAVED" "$RENDER" deep=100
	run -0 perfmap-resolve
	contains "$output" "the stack dump of 2048 bytes is too small"
	contains "$output" "--call-graph dwarf,8192"
	lacks "$output" "--max-stack"
}

@test "the command printed for deep stacks shows them whole" {
	record_jit --call-graph dwarf,32768 -- "$SAVED" "$RENDER" deep=200
	run -0 perfmap-resolve -o 'deep one.data'
	contains "$output" "perf report -i 'deep one.data' --max-stack 2"
	eval "${output##*next: } --stdio --no-children -g folded" >report
	grep -q ' _start;.*;descend;.*;JS:renderPage\| JS:renderPage.*;descend;.*;_start' report
}

@test "a binary that has changed is reported, until the recorded one is in perf's cache" {
	cp "$JIT" jit
	JIT=./jit record_render_page -N --buildid-all --call-graph dwarf
	cp /bin/true jit
	run -0 perfmap-resolve -o changed
	contains "$output" "the binary is missing or has changed: $PWD/jit"
	contains "$output" "perf buildid-cache --add"
	perf buildid-cache --add "$JIT"
	run -0 perfmap-resolve
	lacks "$output" "missing"
}

@test "a binary that was overwritten is noticed without a build id" {
	cp "$JIT" jit
	JIT=./jit record_render_page -B --call-graph dwarf
	cp /bin/true jit
	touch -d '1 minute' jit
	run -0 perfmap-resolve
	contains "$output" "copy the recorded one to $PWD/perf.data.perfmap/binaries/$PID$PWD/jit"
}

@test "a binary saved in the recording's folder unwinds and names after the original is gone" {
	cp "$JIT" jit
	JIT=./jit record_render_page -N --call-graph dwarf
	mkdir -p "perf.data.perfmap/binaries/$PID$PWD"
	mv jit "perf.data.perfmap/binaries/$PID$PWD"
	cp /bin/true jit
	perfmap-resolve -q
	holds "$(stacks perf.data --comms renderPage | share '^_start;.*;main;.*run;spin') > 90"
	rm -r perf.data.perfmap
	holds "$(stacks perf.data --comms renderPage | share '^_start;.*;main;.*run;spin') > 90"
}

@test "srcline and annotate show where a journal's function is defined" {
	printf '%s\n' '// The shop.' 'function renderPage() {' '}' >page.js
	record_jit -- "$SAVED" "code=JS:*renderPage file://$PWD/page.js:2:20" run=renderPage
	perfmap-resolve -q
	perf report --stdio --comms renderPage --sort srcline >lines
	grep -E '^ +[1-9][0-9]+\.[0-9]+% +page.js:2\b' lines
	perf annotate --stdio -s "JS:renderPage $PWD/page.js:2:20" >listing
	grep -A1 -F 'function renderPage() {' listing | grep -E '^ +100.00 '
}

@test "perf diff pairs the functions of two recordings" {
	record_jit -- "$SAVED" "$RENDER" run=x "$READ" run=x
	perfmap-resolve -q -o before
	record_jit -- "$SAVED" "$READ" run=x run=x run=x "$RENDER" run=x
	perfmap-resolve -q -o after
	run -0 perf diff before after
	grep -E '%  +-[0-9.]+%  js.so +\[\.\] JS:renderPage' <<<"$output"
	grep -E '%  +\+[0-9.]+%  js.so +\[\.\] JS:readChunk' <<<"$output"
}

@test "perf archive carries the names to another home, even if no sample's ip is in JS" {
	mkdir -p perf.data.perfmap/journals other/.debug
	with_tracefs perf record -q --no-bpf-event -B -k mono -e signal:signal_deliver \
		--call-graph dwarf -- "$JIT" "$SAVED" "$RENDER" signal
	perfmap-resolve -q
	perf archive
	tar -xf perf.data.tar.bz2 -C other/.debug
	mv perf.data other
	rm -r perf.data.perfmap .debug
	HOME=$PWD/other stacks other/perf.data >names
	holds "$(share ';main;.*spin;JS:renderPage' <names) > 50"
}

@test "a deleted binary that only its process leads to is named, with a build id or without" {
	for id in sha1 none; do
		rm -f go "done"
		cc -O1 -pthread -Wl,--build-id=$id -o jit "$WORKLOADS/resolve-jit.c"
		start_ready ./jit wait run=x pause
		rm jit
		record_while_running "$PID" -N --call-graph dwarf
		perfmap-resolve -q
		end_processes
		holds "$(stacks perf.data --comms x | share '^_start;.*;main;.*run;spin') > 90"
	done
}

@test "a recording in a folder named like a map is still read" {
	record_render_page
	folder=$(mktemp -d /tmp/perf-XXXXXX)
	run perfmap-resolve -o "$folder/named"
	rm -r .debug
	leaves renderPage "$folder/named" >names
	rm -r "$folder"
	holds "$(share JS:renderPage <names) == 100"
}
