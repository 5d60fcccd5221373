#!/usr/bin/env bats
# perfmap-resolve on recordings of real Node.js programs.
# shellcheck disable=SC2030,SC2031 # a test changes SAMPLING or PID for itself only

load helpers
load resolve

RULES=$WORKLOADS/resolve-rules.js
# In order from the root; V8's builtins and runtime may lie between and below.
WHOLE='node::Start.*;JS:main [^;]*;JS:loadRules [^;]*(;JS:checkRule [^;]*(;JS:matchField [^;]*)?)?(;[^J][^;]*)*$'

# record_main_thread [PERF OPTION]... samples the main thread of $PID for 400 samples or more.
record_main_thread() {
	# The ticks are counted from when perf is sampling, which can be long after it was started.
	# shellcheck disable=SC2016
	perf record "${SAMPLING[@]}" "$@" -t "$PID" -- sh -c '
		ticks() { cut -d " " -f 14 /proc/$0/stat; }
		end=$(($(ticks) + 21))
		until [ "$(ticks)" -ge $end ]; do sleep 0.02; done' "$PID"
}

# whole_stacks RUNTIME [NODE OPTION]...
whole_stacks() {
	needs "$1"
	start_ready "$(runtime "$1")" "${@:2}" "$RULES"
	perfmap-inject -q "$PID"
	record_main_thread --call-graph dwarf,16384
	kill "$PID"
	perfmap-resolve -q
	stacks perf.data | grep -E 'JS:(loadRules|checkRule|matchField)' >chains
	holds "$(wc -l <chains) > 0.9 * $(sample_facts perf.data | wc -l)"
	holds "$(share "$WHOLE" <chains) > 97"
	holds "$(share JS:matchField <chains) > 50"
}

@test "interpreted functions that ran before the inject are named in order: Node 16" {
	whole_stacks node16 --no-opt --no-sparkplug
}

@test "interpreted functions are named in order: Node 18" { whole_stacks node18 --no-opt --no-sparkplug; }
@test "interpreted functions are named in order: Node 20" { whole_stacks node20 --no-opt --no-sparkplug; }
@test "interpreted functions are named in order: Node 22" { whole_stacks node22 --no-opt --no-maglev --no-sparkplug; }
@test "interpreted functions are named in order: Node 24" { whole_stacks node24 --no-opt --no-maglev --no-sparkplug; }
@test "interpreted functions are named in order: Node 26" { whole_stacks node26 --no-opt --no-maglev --no-sparkplug; }

@test "interpreted functions are named in order: Debian's Node, which has no symbols" {
	whole_stacks node-debian --no-opt --no-sparkplug
}

@test "baseline code keeps its callers while a builtin builds its frame" {
	whole_stacks node22 --no-opt --no-maglev
	holds "$(share 'JS:loadRules [^;]*;JS:matchField' <chains) < 0.5"
}

@test "optimised code keeps its callers in prologues and frameless builtins" {
	whole_stacks node20 --no-turbo-inlining --no-concurrent-recompilation
}

@test "without a stack dump, the summary says what interpreted functions need" {
	start_ready node --no-opt --no-sparkplug "$RULES"
	perfmap-inject -q "$PID"
	record_main_thread -g
	run -0 perfmap-resolve
	contains "$output" "interpreted JS"
	contains "$output" "--call-graph dwarf"
}

@test "a frame pointer that points at itself does not fill the chain: Debian's Node" {
	needs node-debian
	start_ready "$(runtime node-debian)" -e 'console.log("ready");
		(function spin() { for (let i = 0; i < 1e6; i++); setImmediate(spin); })()'
	perfmap-inject -q "$PID"
	record_main_thread -g
	perfmap-resolve -q
	holds "$(stacks perf.data | share 'JS:spin') > 20"
	holds "$(stacks perf.data | awk -F ';' '{ print (NF > 100) }' | share 1) < 5"
}

at_rest() {
	start_at_rest
	perfmap-inject --list in-place "$PID"
	run -1 grep -q '\*score ' "/tmp/perf-$PID.map"
}

@test "optimised code that was at rest during the attach is named once it runs, and that is said" {
	at_rest
	record_while_running "$PID" -g
	run -0 perfmap-resolve
	contains "$output" "process $PID was deoptimised"
	holds "$(stacks perf.data --tid "$PID" | tail -n 100 | share 'JS:score ') > 50"
	for action in --status --stop; do
		run -0 perfmap-inject $action "$PID"
		contains "$output" "deoptimised 1 thread since the attach"
	done
}

@test "a later --no-deopt leaves such code unnamed, and the summary gives its share of the samples" {
	at_rest
	perfmap-inject --no-deopt "$PID"
	touch go
	record_main_thread -g
	run -0 perfmap-resolve
	contains "$output" "leave out --no-deopt"
	[[ $output =~ ([0-9.]+)%\ of\ the\ samples\ were\ taken\ in\ that\ code ]]
	holds "${BASH_REMATCH[1]} > 50"
	run -1 grep -q deopt$ "/tmp/perf-$PID.journal"
}

# Prints the percentages of samples with a wrong name and with none, by the workload's own clock.
judge_churn() {
	perf script --tid "$PID" --ns -F time,ip,sym,dso --kallsyms /dev/null | awk '
		NR == FNR { name[NR] = $1; from[NR] = $2; until[NR] = $3; jobs = NR; next }
		{
			time = $1 + 0
			while (at <= jobs && !(time < until[at])) at++
			if (at > jobs || time < from[at]) next
			# A stripped library has nameless functions, which are no JS.
			gsub(/\[unknown\] \([^)]*\/lib[^\/)]*\.so[^)]*\)/, "")
			# Between its calls, and while one is being compiled, the job has no frame.
			if (!match($0, /JS:job[0-9]+/) && ($0 !~ /\[unknown|InterpreterEntry/ || /CompileOptimized/)) next
			total++
			if (!RSTART) none++
			else if (substr($0, RSTART + 3, RLENGTH - 3) != name[at]) wrong++
		}
		END { print total, 100 * wrong / total, 100 * none / total }' "done" RS= -
}

@test "under code churn, at most 0.1% of samples have a wrong name and 1% none" {
	start_ready node "$WORKLOADS/resolve-churn.js" 100 6
	perfmap-inject -q "$PID"
	record_while_running "$PID" -F 4000 --call-graph dwarf,2048
	perfmap-resolve -q
	# The test means something only if addresses really had several owners.
	holds "$(awk -F'\t' '$6 ~ /job/ && seen[$3]++' "/tmp/perf-$PID.journal" | wc -l) > 20"
	read -r total wrong none < <(judge_churn)
	holds "$total > 500 && $wrong <= 0.1 && $none <= 1"
}

@test "Node as PID 1 with a private /tmp is named from outside, also after its exit" {
	cp "$RULES" rules.js
	start_ready unshare --pid --fork --mount-proc sh -c \
		'exec <rules.js && mount -t tmpfs none /tmp && cat >/tmp/rules.js && exec node /tmp/rules.js'
	PID=$(children_of "$PID" | xargs)
	adopt "$PID"
	perfmap-inject -q "$PID"
	record_main_thread --call-graph dwarf
	perfmap-resolve -q -o while-alive
	kill -KILL "$PID"
	wait_until is_gone "$PID"
	perfmap-resolve -q
	end_processes
	for file in while-alive perf.data; do
		holds "$(stacks $file | share 'JS:main /tmp/rules.js') > 90"
	done
}

@test "--perf-prof gives lines to srcline and annotate, with the process and its files gone" {
	start_ready node --perf-prof --no-turbo-inlining --no-concurrent-recompilation "$RULES"
	record_main_thread -g
	end_processes
	perfmap-resolve -q
	rm jit-*.dump
	# perf report --sort srcline would spend half a minute on the lines of Node's own code.
	perf script -G --dsos js.so -F ip,srcline >lines
	grep -q 'resolve-rules.js:8$' lines
	grep -q 'resolve-rules.js:1[45]$' lines
	perf annotate --stdio -s "$(stacks perf.data | grep -om1 'JS:matchField [^;]*')" >listing
	grep -A2 -F 'score += (rule.limit * value + i) % 7' listing | grep -E '^ +[1-9][0-9]*\.[0-9]+ +:'
}

@test "Node's own frames have names when its text is on huge pages" {
	start_ready node --use-largepages=on "$RULES"
	[ "$(<"$LOG")" = ready ] || skip "$(head -n 1 "$LOG")"
	perfmap-inject -q "$PID"
	record_main_thread --call-graph dwarf,16384
	perfmap-resolve -q
	holds "$(stacks perf.data | share '^_start;.*node::Start.*;JS:main ') > 90"
}
