# shellcheck shell=bash
# For the tests of perfmap-resolve. JIT is the workload resolve-jit.c, which lists its steps.

JIT=$BATS_RUN_TMPDIR/resolve-jit
RENDER='code=JS:*renderPage /srv/page.js:3:20'
# shellcheck disable=SC2034
READ='code=JS:~readChunk /srv/io.js:8:19'
SAVED=journal=perf.data.perfmap/journals
# perf takes a second to stop watching for BPF programs, and half of one to read kernel symbols.
QUICK=(-q --no-bpf-event -F 2000)
SAMPLING=("${QUICK[@]}" -k mono -e cpu-clock:u)

build_jit() {
	[ -x "$JIT" ] || cc -O1 -fno-omit-frame-pointer -pthread -o "$JIT" "$WORKLOADS/resolve-jit.c"
}

# record_jit [PERF OPTION]... -- STEP... leaves perf.data, and sets PID.
record_jit() {
	local options=()

	while [ "$1" != -- ]; do
		options+=("$1")
		shift
	done
	mkdir -p perf.data.perfmap/journals
	"${PERF:-perf}" record "${SAMPLING[@]}" -o perf.data "${options[@]}" -- "$JIT" "${@:2}" >pids
	read -r PID <pids
	adopt "$PID"
}

# The same, for the commonest case: one function that a journal in the recording's folder names.
record_render_page() { record_jit "$@" -- "$SAVED" "$RENDER" run=renderPage; }

# record_while_running PID [PERF OPTION]... makes the file "go" once perf is sampling, and ends when
# the process has made the file "done".
record_while_running() {
	perf record "${SAMPLING[@]}" -p "$1" "${@:2}" -- \
		sh -c 'touch go; until [ -e done ]; do sleep 0.02; done' ||
		[ -e 'done' ] # if the process exits first, perf ends that shell with SIGTERM, and then itself
}

# leaves LABEL [FILE] prints the function of each sample in the JIT's loop that has the label.
leaves() {
	"${PERF:-perf}" script -i "${2:-perf.data}" -G --kallsyms /dev/null -F comm,ip,sym --comms "$1" 2>/dev/null |
		sed -En 's/^ *[^ ]+ +[12]0{4}[0-9a-f]{7,} //p'
}

# all_are LABEL NAME [FILE]: the label has samples, and every one has that name.
all_are() {
	local found

	found=$(leaves "$1" "${3:-}" | sort | uniq -c)
	[[ $found =~ ^\ *[0-9]{2,}\ (.*)$ && ${BASH_REMATCH[1]} == "$2" ]] ||
		{ printf '%s should be all "%s", but is:\n%s\n' "$1" "$2" "$found" >&2 && return 1; }
}

render_page_is_named() { all_are renderPage 'JS:renderPage /srv/page.js:3:20' "$@"; }

# All that perf says of each sample but its frames.
sample_facts() {
	"${PERF:-perf}" script -i "$1" --ns -G --kallsyms /dev/null -F comm,pid,tid,time,period,event 2>/dev/null
}

keeps_samples() {
	sample_facts "$1" >before.txt
	sample_facts "$2" >after.txt
	[ -s before.txt ] && cmp before.txt after.txt
}

# with_tracefs COMMAND... runs it where tracepoints can be recorded.
with_tracefs() {
	# shellcheck disable=SC2016
	unshare --mount sh -c 'mountpoint -q "$0" || mount -t tracefs none "$0"; exec "$@"' \
		/sys/kernel/tracing "$@"
}
