#!/usr/bin/env bats
# shellcheck disable=SC2016 # inner shells expand
# The tests of perfmap-record --every that take a minute or so.

BATS_TEST_DIRNAME=$BATS_TEST_DIRNAME/..
load helpers
load record
load luajit

# Prints the percentage of a window's JS and Lua frames that have a name.
named_share() {
	perfmap-fold -i "$1" | awk '{ named += $NF * gsub(/;(JS|Lua):/, "")
		unnamed += $NF * gsub(/;(.unknown.|Builtins_InterpreterEntryTrampoline|lj_BC_)/, "") }
		END { print named + unnamed ? 100 * named / (named + unnamed) : 100 }'
}

@test "record --every: the windows add up to a plain recording, through a Node restart and an nginx reload" {
	start_nginx 1 jit 0
	load_nginx /quota
	mkfifo again
	start_ready sh -c 'node "$0" & read -r _ <again; kill $!; node "$0"' "$WORKLOADS/on-demand.js"
	supervisor=$PID
	start perf record -q -k mono -F 499 -e cpu-clock -o plain -p "$supervisor,$(children_of "$supervisor" | xargs),$MASTER,$(workers)"
	plain=$PID
	wait_until test -s plain
	start_windows --every 2 -F 499 --tree -p "$supervisor,$MASTER"
	wait_until has_windows 1
	echo >again
	kill -HUP "$MASTER"
	wait_until has_workers 2
	WAIT_SECONDS=300 wait_until has_windows "${WINDOWS:-30}"
	stop_windows
	kill -INT "$plain"
	wait "$plain" || true
	end_processes
	for window in $(windows); do
		sample_times "$window" >>ours
		echo "$window $(named_share "$window")"
		holds "$(named_share "$window") >= 99"
	done
	perfmap-fold -i windows >all
	grep -q JS:earlyWork all
	grep -q Lua: all
	# Each window begins where the one before ends.
	sort -c -g ours
	expected=$(sample_times plain | awk -v from="$(head -1 ours)" -v to="$(tail -1 ours)" '$1 >= from && $1 <= to' | wc -l)
	echo "$(wc -l <ours) samples, and $expected in the plain recording"
	holds "$(wc -l <ours) > 0.99 * $expected && $(wc -l <ours) < 1.01 * $expected"
	[ -z "$(find windows -name '*.raw' -o -name journals)" ]
	[ -z "$(find .debug -name js.so -o -name lua.so)" ]
}

@test "record --every: goes on after a killed perf, a full disk, and a slow or failing command" {
	start sh -c 'while :; do :; done'
	mkdir disk
	start unshare -m sh -c 'mount -t tmpfs -o size=40m none disk && cd disk && exec perfmap-record \
		--every 0.2 --exec "echo >>../ran; while [ -e ../slow ]; do sleep 0.1; done; exit 9" -o windows -p "$0"' "$PID"
	RECORD=$PID
	disk=/proc/$RECORD/root$WORK/disk
	wait_until grep -q 'exec failed with status 9' "$LOG"
	has_failed() { named_below "$RECORD" perf | xargs -r kill -KILL 2>/dev/null; grep -q 'perf record failed' "$LOG"; }
	wait_until has_failed
	cat /dev/zero >"$disk/filler" 2>/dev/null || true
	wait_until grep -q 'could not start' "$LOG"
	rm "$disk/filler" ran
	touch slow
	wait_until grep -q 'too slow for the windows' "$LOG"
	rm slow
	stop_windows
	[ -e ran ]
}
