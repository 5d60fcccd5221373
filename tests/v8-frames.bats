#!/usr/bin/env bats
# Inlined JavaScript functions, running lines, and the names that only V8's objects have.
# VIA=read runs the same judges on perfmap-v8; VIA=ptrace, the default, on the agent.
# shellcheck disable=SC2016,SC2154

load helpers

MAGLEV_ONLY=(--no-use-osr --no-turbofan --optimize-on-next-call-optimizes-to-maglev
	--max-maglev-inline-depth=4)

# profile NODE [NODE OPTION]... WORKLOAD [ARGUMENT]... records a workload that was running before.
profile() {
	needs "$1"
	rm -f go 'done'
	start_ready "$(runtime "$1")" --allow-natives-syntax "${@:2}"
	perfmap-record -q --via "${VIA:-ptrace}" -F "${HZ:-4000}" --call-graph "dwarf,${DUMP:-8192}" -p "$PID" -- \
		timeout 60 sh -c 'touch go; until [ -e done ]; do sleep 0.02; done'
	end_processes
}

# launch NODE [ARGUMENT]... leaves stacks.txt, and lines.txt with the running lines.
launch() {
	needs "$1"
	perfmap-record -q -F 2000 -- "$(runtime "$1")" "${@:2}"
	perfmap-fold -o stacks.txt
	perfmap-fold --lines -o lines.txt
}

has() { grep -qE -- "$1" "$2" || { echo "no $1 in:" && grep -o 'JS:[^;]*' "$2" | grep -v ' node:' | sort | uniq -c && false; }; }

# Resolves FILE.raw to old.data as if the journal had been written by an older perfmap.
resolve_without_descriptions() {
	sed -i '/^0\tv8-/d' perf.data.perfmap/journals/*
	perfmap-resolve -q -i perf.data.raw -o old.data
}

one_line_a_sample() { awk '{ count = $NF; sub(/ [0-9]+$/, ""); sub(/.*;JS:mix /, "JS:mix "); while (count--) print }'; }

# shares_are_right COPY: in all.txt, each loop has its share of that copy's time and its true callers.
shares_are_right() {
	local at=" [^;]*/$1.js:[0-9:]+" one two four

	grep -F "/$1.js:" all.txt | grep -F JS:mix | one_line_a_sample >mix.txt
	one=$(share "JS:mix$at;JS:one$at(;[^J]|$)" <mix.txt)
	two=$(share "JS:mix$at;JS:viaTwo$at;JS:two$at(;[^J]|$)" <mix.txt)
	four=$(share "JS:mix$at;JS:viaFour$at;JS:inner$at;JS:four$at(;[^J]|$)" <mix.txt)
	echo "$1: $one $two $four of $(wc -l <mix.txt)"
	holds "($one - 100 / 7) ^ 2 < 9 && ($two - 200 / 7) ^ 2 < 9 && ($four - 400 / 7) ^ 2 < 9"
}

@test "inlined loops of 1:2:4 get their shares, if optimised before the attach, after it, or in a Worker" {
	for node in $(matrix node18 node20 node22 node26); do
		HZ=15000 DUMP=1024 profile "$node" --no-use-osr "$WORKLOADS/v8/inlined.js" 300
		perfmap-fold -o all.txt
		for copy in before after worker; do shares_are_right $copy; done
	done

	# The loops really were inlined, and a journal without descriptions still names their caller.
	resolve_without_descriptions
	perfmap-fold -i old.data -o all.txt
	run -1 shares_are_right before
	holds "$(share 'JS:mix [^;]*$' <mix.txt) > 90"
}

@test "perf report and perf annotate show an inlined function, and the line that runs" {
	HZ=1000 profile node20 --no-use-osr "$WORKLOADS/v8/inlined.js" 100
	contains "$(perf report --stdio --no-inline --no-children -g none 2>/dev/null | grep -m1 JS:)" JS:four
	# Without native frames, since perf takes many seconds to look for their lines.
	perfmap-resolve -q -i perf.data.raw --frames script -o script.data
	contains "$(perf report -i script.data --stdio --no-inline --no-children -g none --sort srcline 2>/dev/null |
		grep -m1 '\.js:')" .js:10
	perf annotate -i script.data --stdio "JS:two $WORK/before.js:5:13" 2>/dev/null >annotated.txt
	holds "$(grep -A1 'i < 1000' annotated.txt | awk 'END { print $1 }') > 80"
}

# The samples in spin(), as tiers.js spells a stack.
sampled_lines() {
	perfmap-fold --lines | awk -F';' '/JS:spin / && !/outer frames cut/ {
		stack = ""
		for (i = 1; i <= NF; i++)
			if (match($i, /\/tier-[a-z-]+\.js:[0-9]+$/))
				stack = stack (stack == "" ? "" : ";") substr($i, RSTART)
		print stack
	}' | sort -u
}

@test "in each tier, every file and line is the one that Error.stack gives" {
	declare -A marks=([interpreted]='~' [baseline]='\^' [maglev]='\+' [turbofan]='\*')

	for node in $(matrix node16 node-debian node20 node22 node24 node26); do
		tiers=(interpreted baseline turbofan) options=(--sparkplug)
		# Maglev's own table gives the whole body of a peeled loop the line of its head.
		if [ "$node" = node26 ]; then tiers+=(maglev) options+=(--no-maglev-loop-peeling); fi
		profile "$node" "${options[@]}" "$WORKLOADS/v8/tiers.js" "${tiers[@]}"
		diff <(sort 'done') <(sampled_lines)
		[ "$(wc -l <'done')" -eq $((${#tiers[@]} * 2 * 5)) ]
		for tier in "${tiers[@]}"; do
			grep -qE "${marks[$tier]}'?entry $WORK/tier-$tier-before" perf.data.perfmap/journals/*
		done
	done
}

@test "where Maglev keeps no table, the outer function stays, and the summary says how much that was" {
	needs node24
	[[ $("$(runtime node24)" -v) =~ ^v24\.1?[0-9]\. ]] || skip 'this Node 24 keeps the tables'
	profile node24 "${MAGLEV_ONLY[@]}" "$WORKLOADS/v8/inlined.js" 50
	perfmap-fold -o stacks.txt
	has "JS:mix $WORK/before.js:16:13 [0-9]{2,}$" stacks.txt
	contains "$(perfmap-summary)" "no inlined frames or lines: this Node keeps none for Maglev's"
}

@test "where Maglev keeps tables, its inlined loops get their shares too" {
	HZ=15000 DUMP=1024 profile node26 "${MAGLEV_ONLY[@]}" "$WORKLOADS/v8/inlined.js" 300
	grep -qE "\+'?mix $WORK/before" perf.data.perfmap/journals/*
	perfmap-fold -o all.txt
	for copy in before after; do shares_are_right $copy; done
}

@test "under code churn, at most 0.1% of samples have a wrong name, inlined frames included" {
	profile node22 --expose-gc --no-compilation-cache --no-use-osr "$WORKLOADS/v8/churn.js" 60
	holds "$(awk -F'\t' '$6 ~ /job/ && seen[$3]++' perf.data.perfmap/journals/* | wc -l) > 10"
	read -r inlined wrong < <(perf script --no-inline --ns -F time,ip,sym 2>/dev/null | awk '
		function finish() { total += seen; inlined += both; wrong += bad; seen = both = bad = 0 }
		NR == FNR { from[$1] = $2; until[$1] = $3; next }
		/^ *[0-9]+\.[0-9]+:/ { finish(); time = $1 + 0 }
		match($2, /^JS:(job|step)[0-9]+$/) {
			number = $2
			gsub(/[^0-9]/, "", number)
			both = seen
			seen = 1
			if (time < from[number] || time > until[number] || index($3, "/" number ".js") == 0) bad = 1
		}
		END { finish(); print inlined, 100 * wrong / total }' 'done' -)
	holds "$inlined > 500 && $wrong <= 0.1"
}

@test "a function whose time is in frameless builtins keeps that time" {
	profile node22 --no-turbo-inlining "$WORKLOADS/v8/frameless.js"
	holds "$(stacks perf.data --no-inline | grep JS:caller | share JS:getX) > 75"
}

@test "evaluated code, regular expressions and WebAssembly have the names that their authors know" {
	for node in $(matrix node20 node26); do
		rm -rf 'my café'
		profile "$node" "$WORKLOADS/v8/names.js"
		perfmap-fold -o stacks.txt
		has 'JS:total cart.js:1:16' stacks.txt
		[ "$(grep -oE 'JS:<anonymous> <eval-[0-9a-f]{8}>:1:20' stacks.txt | sort -u | wc -l)" -eq 2 ]
		has "JS:brew $WORK/my café/menu.mjs:1:21" stacks.txt
		has 'RegExp[^;]*\(ab\)\+\[cd\]' stacks.txt
		has 'RegExp[^;]*\(ba\)\+\[ef\]' stacks.txt
		has 'JS:resize' stacks.txt
		has 'JS:sharpen' stacks.txt
		run -1 grep -rq hunter2 perf.data.perfmap
	done
}

# has_original_lines FILE
has_original_lines() {
	has "JS:scoreAll $1:13:[0-9]+;JS:hashItem $1:8:[0-9]+" stacks.txt
	has "JS:scoreAll $1:16;JS:hashItem $1:10[ ;]" lines.txt
}

@test "TypeScript that is compiled in memory gets its own file and lines, and its text is not kept" {
	cp "$WORKLOADS/v8/service.ts" .
	for how in esbuild tsc; do
		launch node20 "$WORKLOADS/v8/loader.js" $how "$WORK/service.ts"
		has_original_lines "$WORK/service.ts"
		run -1 grep -rqE 'hunter2|sourcesContent":\["' perf.data.perfmap
	done
	launch node20 "$WORKLOADS/v8/loader.js" eval-source-map "$WORK/service.ts"
	has_original_lines webpack://shop/./src/service.ts
	for option in --experimental-transform-types --experimental-strip-types; do
		launch node22 --no-warnings $option service.ts
		has_original_lines "$WORK/service.ts"
	done
}

@test "without a map, a position in generated code is not passed off as the original file's" {
	cp "$WORKLOADS/v8/service.ts" .
	launch node20 "$WORKLOADS/v8/loader.js" unmapped "$WORK/service.ts"
	has "JS:hashItem $WORK/service.ts\[generated\]:" stacks.txt
	run -1 grep -q 'service.ts:' stacks.txt lines.txt
	launch node20 "$WORKLOADS/v8/loader.js" eval "$WORK/service.ts"
	has 'JS:hashItem webpack://shop/./src/service.ts\[generated\]:' stacks.txt
}

@test "a description that fails a check costs only inlined frames and lines, and resolve says so" {
	profile node20 --no-use-osr "$WORKLOADS/v8/inlined.js" 30
	sed -Ei 's/^(0\tv8-script\t[0-9a-f]+\t[^\t]*before.js\t\t0\t)0/\17/' perf.data.perfmap/journals/*
	run -0 perfmap-resolve -i perf.data.raw -o checked.data
	contains "$output" 'failed a check'
	perfmap-fold -i checked.data -o stacks.txt
	has "JS:mix $WORK/before.js:16:13 [0-9]+$" stacks.txt
	has "JS:four $WORK/after.js:9:14" stacks.txt
}

@test "a function in an endless loop has its true caller, whatever its spill slots still hold" {
	for node in $(matrix node18 node20 node22 node26); do
		for loop in 'for (;;);' 'while (a !== b) { if (a > b) a -= b; else b -= a; }'; do
			start_ready "$(runtime "$node")" -e "function spin(a, b) { $loop }
				function main() { console.log('ready'); spin(0, 5); }
				main()"
			perfmap-record -q --via read -F 499 -p "$PID" -- sleep 0.3
			end_processes
			perfmap-fold --frames script >stacks.txt
			holds "$(one_line_a_sample <stacks.txt | grep JS:spin | share 'JS:main [^;]*;JS:spin [^;]*$') > 90"
		done
	done
}
