#!/usr/bin/env bats
# perfmap-resolve --frames, and what else decides which frames stock perf shows.

load helpers
load resolve

setup_file() { build_jit; }

has_samples() { [ "$(stat -c %s perf.data 2>/dev/null || echo 0)" -gt $(($1 * 32768)) ]; }

# record_views MODE records at least 200 samples of resolve-views.js, however busy the machine is.
record_views() {
	local node

	start_ready node --expose-gc --no-turbo-inlining "$WORKLOADS/resolve-views.js" "$1"
	node=$PID
	perfmap-inject -q "$node"
	start perf record "${QUICK[@]}" -k mono -e cpu-clock --call-graph dwarf,32768 -p "$node"
	wait_until has_samples 200
	kill -TERM "$PID"
	wait "$PID" || true
	kill -STOP "$node"
}

# first_row FILE [KEY] prints perf report's heaviest row.
first_row() {
	perf report -i "$1" --stdio --no-children --no-inline -g none --sort "${2:-sym}" 2>/dev/null |
		sed -n '/^ *[0-9]/{s/^ *//p;q}'
}

@test "--frames script gives native time to the JS function and line, also without the original" {
	local row

	record_views parse
	perfmap-resolve -q
	lacks "$(first_row perf.data)" JS:
	perfmap-resolve -q -i perf.data.raw -o direct --frames script
	rm -r perf.data.raw
	perfmap-resolve -q -o script --frames script
	row=$(first_row script)
	contains "$row" "[.] JS:parseOrders "
	holds "${row%%%*} > 50"
	contains "$(first_row script srcline)" resolve-views.js:12
	keeps_samples perf.data script
	cmp <(stacks direct) <(stacks script)
	cmp <(perfmap-fold -i script) <(perfmap-fold --frames script)
	# A stack has only scripts and marks, or else one frame.
	[ "$(stacks script | grep ';' | tr ';' '\n' | share '^(JS:|.(GC|JIT compiler|outer frames cut).$)')" = 100 ]
	# Narrowing in place keeps the only copy of the other frames.
	cp perf.data whole
	perfmap-resolve -q --frames app
	cmp whole perf.data.raw
	holds "$(stacks perf.data.raw | share 'JS:parseOrders.*Json') > 50"
}

@test "the collector is one frame, below its caller and on helper threads" {
	record_views gc
	perfmap-resolve -q --frames script
	contains "$(first_row perf.data)" "[GC]"
	stacks perf.data >all
	grep -q 'JS:hoard [^;]*;\[GC\]$' all
	grep -qx '\[GC\]' all
	holds "$(share 'v8::internal::.*(Mark|Scaveng|Sweep|Evacuat)' <all) < 2"
}

@test "--frames app gives a dependency's time to its caller" {
	record_views dependency
	perfmap-resolve -q -o script --frames script
	perfmap-resolve -q -o app --frames app
	contains "$(first_row script)" "JS:grind "
	contains "$(first_row app)" "JS:callMill "
	[ "$(stacks app | grep JS:callMill | share 'node:|node_modules')" = 0 ]
}

@test "a stack that outgrew its dump or the kernel's limit starts with a mark" {
	record_jit --call-graph dwarf,1024 -- "$SAVED" "$RENDER" deep=300
	perfmap-resolve -q
	[ "$(stacks perf.data | grep JS:renderPage | share '^\[outer frames cut\];')" = 100 ]
	record_jit -g -- "$SAVED" "$RENDER" deep=300
	perfmap-resolve -q
	[ "$(stacks perf.data | grep JS:renderPage | share '^\[outer frames cut\];')" = 100 ]
	record_jit -g -- "$SAVED" "$RENDER" deep=30
	perfmap-resolve -q
	[ "$(stacks perf.data | share 'outer frames cut')" = 0 ]
}

@test "JIT code in a memfd has its map's name before it is resolved, and a warning without one" {
	record_jit -- memfd map "$RENDER" run=renderPage
	contains "$(perfmap-fold)" 'JS:renderPage /srv/page.js:3:20 '
	perfmap-resolve -q -o named
	render_page_is_named named
	rm "/tmp/perf-$PID.map"
	run -0 perfmap-fold
	contains "$output" "some frames of JIT code have no names"
}

@test "--time cuts a recording so that no sample is lost or counted twice" {
	local middle

	record_render_page -g
	middle=$(perf script --ns -G -F time | tr -d ' :' | sed -n 20p)
	perfmap-resolve -q -o before --time ",$middle"
	perfmap-resolve -q -o after --time "$middle,"
	[ "$(sample_facts before | wc -l)" = 19 ]
	cmp <(sample_facts perf.data) <(sample_facts before && sample_facts after)
	render_page_is_named after
	for times in 5 5,4 a,b 1.0000000001,2 '99999999999999,'; do
		run -2 perfmap-resolve --time "$times"
	done
}

@test "a toy runtime is one folder and one line, and its frames reach perf report" {
	record_jit -g -- "$SAVED" 'code=toy!wind' run=wind
	sed -i -e 's/\tnode$/\ttoy/' -e '$a 1\tinlined\tspring' perf.data.perfmap/journals/*
	"$BUILD/tests/resolve-toy/perfmap-resolve" -q
	[[ $(first_row perf.data dso,sym) =~ toy\.so\ +\[\.\]\ Toy:spring ]]
	holds "$(stacks perf.data | share 'main;.*;Toy:wind;Toy:spring$') > 50"
	contains "$(perfmap-summary)" "one toy was wound up"
}
