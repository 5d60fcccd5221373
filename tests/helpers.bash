# shellcheck shell=bash
# `load helpers` gives each test a folder of its own as its working and home directory (so perf's
# build-id cache is private too), and ends what it started. A file that needs its own setup or
# teardown calls enter_sandbox and leave_sandbox from them.
#
# `# bats file_tags=file` or `test_tags=file` marks tests that need no live target. They run again
# under the sanitizers, where PERFMAP_SANITIZED is set, and on arm64.

bats_require_minimum_version 1.8.0
# shellcheck source=common.bash
source "$BATS_TEST_DIRNAME/common.bash"

enter_sandbox() {
	WORK=$(mktemp -d /tmp/perfmap-test.XXXXXX)
	chmod 755 "$WORK"
	export WORK HOME=$WORK
	cd "$WORK" || return
}

leave_sandbox() {
	end_processes
	cd / && rm -rf "$WORK"
}

setup() { enter_sandbox; }
teardown() { leave_sandbox; }

needs() { is_expected "$1" || skip "$1 comes from conda-forge, and there is no micromamba"; }

# contains TEXT PIECE and lacks TEXT PIECE say what they saw when they fail.
contains() { [[ $1 == *"$2"* ]] || { printf 'no "%s" in:\n%s\n' "$2" "$1" >&2 && return 1; }; }
lacks() { [[ $1 != *"$2"* ]] || { printf '"%s" is in:\n%s\n' "$2" "$1" >&2 && return 1; }; }

# Prefix for a command that runs as an ordinary user: "${AS_USER[@]}" COMMAND. That user may not be
# able to reach the clone, so open_to_user first copies the programs and workloads to the sandbox.
# shellcheck disable=SC2034
AS_USER=(setpriv --reuid=65534 --regid=65534 --clear-groups)

open_to_user() {
	mkdir "$WORK/copy"
	cp -r "$BUILD/bin" "$WORKLOADS" "$WORK/copy"
	chmod -R a+rX "$WORK/copy"
	chown 65534:65534 "$WORK"
	PATH=$WORK/copy/bin:$PATH WORKLOADS=$WORK/copy/workloads
}

# Perf would mount tracefs for the whole machine, so tracepoints get a mount namespace of their own.
with_tracefs() {
	# shellcheck disable=SC2016
	unshare --mount sh -c 'mountpoint -q "$0" || mount -t tracefs none "$0" && exec "$@"' \
		/sys/kernel/tracing "$@"
}

need_tracepoint() {
	with_tracefs test -d "/sys/kernel/tracing/events/${1/:/\/}" || skip "the kernel lacks $1"
}

# start_at_rest [ARGUMENT] starts a service whose hot code V8 does not list.
start_at_rest() {
	needs node20
	start_ready "$(runtime node20)" --expose-gc --no-memory-reducer --no-turbo-inlining \
		--no-concurrent-recompilation --no-use-osr "$WORKLOADS/at-rest.js" "$@"
}

# stacks FILE [PERF SCRIPT OPTION]... prints each sample as stock perf names it: root first, with
# ";" between frames.
stacks() {
	perf script -i "$1" -F ip,sym --max-stack 4096 "${@:2}" 2>/dev/null | awk '
		function finish() { if (stack != "") print stack; stack = "" }
		/^$/ { finish(); next }
		{ chained = /^\t/; sub(/^[ \t]*[0-9a-f]+ /, ""); stack = stack == "" ? $0 : $0 ";" stack }
		!chained { finish() }
		END { finish() }'
}

# share PATTERN prints the percentage of the lines on stdin that match it; 0 if there are none.
share() {
	PATTERN=$1 awk '$0 ~ ENVIRON["PATTERN"] { hits++ } END { print NR ? 100 * hits / NR : 0 }'
}
