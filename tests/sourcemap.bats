#!/usr/bin/env bats
# Source maps, on what tsc and esbuild really write and Node really runs.
# shellcheck disable=SC2154

load helpers

setup() {
	enter_sandbox
	cp -r "$WORKLOADS/sourcemap" src
}

bundle() {
	esbuild src/cart.ts --bundle --minify --platform=node --log-level=error --charset=utf8 "$@"
}

# profile NODE [NODE OPTION]... SCRIPT. Without inlining, every function keeps its frame.
profile() {
	needs "$1"
	perfmap-record -q -- "$(runtime "$1")" --no-turbo-inlining "${@:2}" 150
	perfmap-fold -o stacks.txt
}

# has_original_names [COLUMN PATTERN]
has_original_names() {
	local column=${1-:[0-9]+} from=$WORK/src

	grep -qE "JS:serveShoppers $from/cart.ts:24$column;JS:checkOut $from/cart.ts:22$column;.*JS:totalPrice $from/cart.ts:13$column;JS:applyTax $from/tax.ts:5$column" stacks.txt ||
		{ grep -o 'JS:[^;]*' stacks.txt | grep -v ' node:' | sort | uniq -c >&2 && return 1; }
	grep -qE "JS:Cart $from/cart.ts:[69]$column;JS:applyTax " stacks.txt
}

has_started() { [ "$(stat_field "$1" 14)" -ge 15 ]; }

@test "source maps: a minified bundle gets its original names, files and lines, unless turned off" {
	bundle --sourcemap --outfile=dist/app.js
	lacks "$(cat dist/app.js)" applyTax
	profile node20 dist/app.js
	has_original_names
	contains "$(perf script --no-inline -G -F ip,srcline --dsos js.so 2>/dev/null)" tax.ts:
	contains "$(perf annotate --stdio --dsos js.so 2>/dev/null)" 'Math.sqrt(cents * rate + i)'

	perfmap-resolve -q -i perf.data.raw -o plain.data --no-source-maps
	perfmap-fold -i plain.data -o stacks.txt
	grep -q "JS:totalPrice $WORK/dist/app.js:1:" stacks.txt
	run -1 grep -q applyTax stacks.txt
}

@test "source maps: an inline one, of an ES module in a folder with an odd name" {
	bundle --sourcemap=inline --format=esm --outfile='my dist é/app.mjs'
	profile node22 'my dist é/app.mjs'
	has_original_names
}

@test "source maps: on a Node that gives no column, a one-line bundle is searched by name" {
	bundle --sourcemap --outfile=dist/app.js
	profile node-debian dist/app.js
	has_original_names ''
}

@test "source maps: tsc's, with a source root; a jitdump's lines are mapped too" {
	tsc --sourceMap --sourceRoot "$WORK/src" --target es2020 --module commonjs --lib es2015 --typeRoots src \
		--skipLibCheck --outDir dist src/cart.ts
	profile node20 dist/cart.js
	has_original_names

	perf record -q --no-bpf-event -k mono -e cpu-clock -F 999 -o jit.data \
		"$(runtime node20)" --perf-prof dist/cart.js 200
	perfmap-resolve -q -i jit.data
	perf script -i jit.data -F ip,srcline --dsos js.so 2>/dev/null | grep -o '[a-z]*\.[jt]s:[0-9]*$' >lines.txt
	holds "$(share '^tax.ts:[89]$' <lines.txt) > 60"
	contains "$(perf annotate -i jit.data --stdio --dsos js.so 2>/dev/null)" 'Math.sqrt(cents * rate + i)'
}

@test "source maps: they are kept with the recording, and another build's are never used" {
	bundle --sourcemap --outfile=dist/app.js
	profile node20 dist/app.js
	cp dist/app.js first.js
	sed -i s/applyTax/Taxapply/ src/*.ts
	bundle --sourcemap --outfile=dist/app.js
	# The same letters are minified the same way, so only its time gives the new build away.
	cmp dist/app.js first.js

	mkdir moved
	cp -r perf.data.raw perf.data.perfmap moved
	perfmap-resolve -q -i moved/perf.data.raw
	perfmap-fold -i moved/perf.data -o stacks.txt
	has_original_names

	rm -r perf.data.perfmap/maps
	run -0 perfmap-resolve -i perf.data.raw
	contains "$output" "$WORK/dist/app.js has changed since it was compiled"
	lacks "$(perfmap-fold)" apply
	[ ! -e perf.data.perfmap/maps ]
}

@test "source maps: one that is damaged, or no file, is reported and the recording is whole" {
	bundle --sourcemap --outfile=dist/app.js
	profile node20 dist/app.js
	rm -r perf.data.perfmap/maps
	truncate -s 200 dist/app.js.map
	run -0 perfmap-resolve -i perf.data.raw -o out.data
	contains "$output" "$WORK/dist/app.js.map: not valid JSON"
	contains "$(perfmap-fold -i out.data)" "JS:totalPrice $WORK/dist/app.js:1:"

	rm dist/app.js.map
	mkfifo dist/app.js.map
	run -0 perfmap-resolve -i perf.data.raw -o out.data
	contains "$output" 'app.js.map: not a regular file'
}

@test "source maps: a container's are read from inside it, and outlive it" {
	needs node20
	bundle --sourcemap --outfile=built/app.js
	mkdir dist
	# shellcheck disable=SC2016
	start unshare -m sh -c "mount --bind built dist && exec $(runtime node20) --no-turbo-inlining dist/app.js 30000"
	wait_until has_started "$PID"
	perfmap-record -q -F 999 -p "$PID" -- sleep 0.4
	end_processes
	perfmap-resolve -q -i perf.data.raw -o again.data
	for file in perf.data again.data; do
		contains "$(perfmap-fold -i $file)" "JS:applyTax $WORK/src/tax.ts:5:"
	done
}
