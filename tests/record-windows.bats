#!/usr/bin/env bats
# shellcheck disable=SC2016 # inner shells expand
# perfmap-record --every: windows that add up, stay within their limits, and outlast trouble.

load helpers
load record
load luajit

teardown() {
	leave_sandbox
	[ -z "${CGROUP:-}" ] || wait_until rmdir "$CGROUP"
}

start_windows() {
	start perfmap-record -o windows "$@"
	RECORD=$PID
}

stop_windows() {
	kill -TERM "$RECORD"
	recording_ends_with 0
}

windows() { find windows -maxdepth 1 -name '2*Z.data' | sort; }
has_windows() { [ "$(windows | wc -l)" -ge "$1" ]; }
newest_shows() { has_windows 1 && perfmap-fold -i "$(windows | tail -1)" 2>/dev/null | grep -q "$1"; }
sample_times() { perf script -i "$1" --no-inline -G -F time --ns | tr -d ' :'; }

# Prints the percentage of a window's samples in a script's code that have its function's name.
named_share() {
	perfmap-fold -i "$1" | awk '/JS:|Lua:/ { named += $NF } /JS:|Lua:|Builtins_|lj_BC|\[unknown\]$/ { all += $NF }
		END { print all ? 100 * named / all : 100 }'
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
	start_windows --every 1 -F 499 --tree -p "$supervisor,$MASTER"
	wait_until has_windows 1
	echo >again
	kill -HUP "$MASTER"
	wait_until has_workers 2
	WAIT_SECONDS=120 wait_until has_windows "${WINDOWS:-5}"
	stop_windows
	kill -INT "$plain"
	wait "$plain" || true
	end_processes
	for window in $(windows); do
		sample_times "$window" >>ours
		holds "$(named_share "$window") >= 90"
	done
	perfmap-fold -i windows >all
	grep -q JS:earlyWork all
	grep -q Lua: all
	# Each window begins where the one before ends.
	sort -c -g ours
	expected=$(sample_times plain | awk -v from="$(head -1 ours)" -v to="$(tail -1 ours)" '$1 >= from && $1 <= to' | wc -l)
	holds "$(wc -l <ours) > 0.99 * $expected && $(wc -l <ours) < 1.01 * $expected"
	[ -z "$(find windows -name '*.raw' -o -name journals)" ]
	[ -z "$(find .debug -name js.so -o -name lua.so)" ]
}

@test "record --every: one command finds a stall of several windows ago" {
	start_ready node -e 'function stalls() {
			for (const began = process.cpuUsage(); process.cpuUsage(began).user < 4e5; ) for (let i = 0; i < 1e6; i++); }
		process.on("SIGUSR2", () => { stalls(); console.log("stalled"); });
		setInterval(() => {}, 20); console.log("ready")'
	node=$PID node_log=$LOG
	start_windows --every 1 -p "$node"
	wait_until grep -q 'recording into' "$LOG"
	kill -USR2 "$node"
	wait_until grep -q stalled "$node_log"
	wait_until has_windows 3
	stop_windows
	perfmap-summary --json -i windows >summary
	node -e 'const { stalls } = JSON.parse(require("fs").readFileSync("summary"));
		process.exit(stalls.some((stall) => stall.function.includes("stalls")) ? 0 : 1)'
}

@test "record --every: --keep removes only our oldest windows, and the next run cleans up after a kill" {
	mkdir -p windows/20200101T000000.000Z.data.perfmap
	echo mine | tee windows/notes >windows/20200101T000000.000Z.data
	start_ready luajit "$WORKLOADS/busy-for.lua" 60000
	lua=$PID
	start_windows --every 0.2 -p "$lua"
	wait_until has_windows 3
	run -1 perfmap-record --every 1 -o windows -p "$lua"
	contains "$output" 'another perfmap-record'
	end_tree "$RECORD"
	first=$(windows | sed -n 2p)
	start_windows --every 0.2 --keep 2 --exec 'test -s "$1" && echo "$1" >>seen' -p "$lua"
	wait_until awk 'END { exit NR < 3 }' seen 2>/dev/null
	stop_windows
	[ ! -e "$first" ]
	[ "$(windows | tail -n +2)" = "$(tail -2 seen)" ]
	[ "$(find windows -mindepth 1 -maxdepth 1 | wc -l)" = 7 ]
	[ "$(cat windows/notes windows/2020*.data)" = $'mine\nmine' ]
	perfmap-record -q --every 1 --keep-size 1K -o windows -p "$lua" -- sleep 0.2
	[ "$(windows | wc -l)" = 2 ]
	mv windows moved
	perfmap-fold -i "$(find moved -name '2*Z.data' | sort | tail -1)" | grep -q Lua:
}

@test "record --every: a unit is waited for, outlives its first process, and gets later joiners" {
	make_cgroup
	# The unit's folder is a real cgroup, in a hierarchy that only the recorder sees.
	start unshare -m sh -ec 'mkdir held; mount --bind "$0" held; mount -t tmpfs none /sys/fs/cgroup
		mkdir -p /sys/fs/cgroup/system.slice/shop.service
		mount --bind held /sys/fs/cgroup/system.slice/shop.service
		exec perfmap-record --every 0.5 --unit shop -o windows' "$CGROUP"
	RECORD=$PID recorder_log=$LOG
	wait_until grep -q 'waiting for it' "$recorder_log"
	start_ready "${IN_CGROUP[@]}" luajit "$WORKLOADS/busy-for.lua" 60000
	wait_until newest_shows Lua:
	end_tree "$PID"
	start "${IN_CGROUP[@]}" sleep 60
	start_node "${IN_CGROUP[@]}"
	wait_until newest_shows JS:earlyWork
	stop_windows
	perfmap-record -q -F 499 --in-cgroup "$CGROUP" -- sleep 0.2
	perfmap-fold | grep -q JS:earlyWork
}

@test "record --every: goes on after a killed perf, a full disk, and a slow or failing command" {
	start sh -c 'while :; do :; done'
	mkdir disk
	start unshare -m sh -c 'mount -t tmpfs -o size=40m none disk && cd disk && exec perfmap-record \
		--every 0.2 --exec "echo >>../ran; while [ -e ../slow ]; do sleep 0.1; done; exit 9" -o windows -p "$0"' "$PID"
	RECORD=$PID
	disk=/proc/$RECORD/root$WORK/disk
	wait_until grep -q 'exec failed with status 9' "$LOG"
	has_failed() { perf_below "$RECORD" | xargs -r kill -KILL 2>/dev/null; grep -q 'perf record failed' "$LOG"; }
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

@test "record --every: wrong usage, and a first window that cannot start, end it at once" {
	run -2 perfmap-record --every 1 -p $$
	contains "$output" '-o FOLDER'
	run -2 perfmap-record --keep 3 -p $$
	run -2 perfmap-record --every 1 --keep 0 -o windows -p $$
	run -2 perfmap-record --every 1 --sudo -o windows -p $$
	start sleep 60
	run -1 perfmap-record --every 1 -e no-such-event -o windows -p "$PID"
	contains "$output" no-such-event
	[ -z "$(ls -A windows)" ]
}

@test "the systemd unit is valid and hardened, and its capabilities are enough" {
	unit=$TESTS/../examples/continuous/perfmap@.service
	sed "s|/usr/bin/|$BUILD/bin/|; /^Documentation/d" "$unit" >perfmap@.service
	run -0 systemd-analyze verify "$WORK/perfmap@shop.service"
	lacks "$output" perfmap
	systemd-analyze security --offline=true --threshold=40 "$WORK/perfmap@.service" >/dev/null
	rights=$(sed -n 's/^CapabilityBoundingSet=//p' "$unit" | tr 'A-Z ' 'a-z,' | sed 's/cap_/+/g')
	open_to_user
	start_node "${AS_USER[@]}"
	mkdir -m 755 windows
	setpriv --no-new-privs --bounding-set "-all,$rights" \
		perfmap-record --via read --every 5 -o windows -p "$TARGET" -- sleep 0.5
	newest_shows 'node::Start.*JS:earlyWork'
}
