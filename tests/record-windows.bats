#!/usr/bin/env bats
# shellcheck disable=SC2016 # inner shells expand
# perfmap-record --every: windows that meet, and stay within their limits. See also soak/.

load helpers
load record

teardown() {
	leave_sandbox
	[ -z "${CGROUP:-}" ] || wait_until rmdir "$CGROUP"
}

@test "record --every: one command finds a stall of several windows ago" {
	# On a busy machine, a long wait for a CPU would pass for the end of the stall.
	start_ready nice -n -20 node -e 'function stalls() {
			for (const began = process.cpuUsage(); process.cpuUsage(began).user < 3e5; ) for (let i = 0; i < 1e6; i++); }
		process.on("SIGUSR2", () => { stalls(); console.log("stalled"); });
		setInterval(() => {}, 20); console.log("ready")'
	node=$PID node_log=$LOG
	start_windows --every 1 -p "$node"
	wait_until grep -q 'recording into' "$LOG"
	kill -USR2 "$node"
	wait_until grep -q stalled "$node_log"
	wait_until has_windows 3
	stop_windows
	perfmap-summary --json -i windows | tee summary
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
	start_windows --every 0.2 -F 499 --keep 2 --exec 'test -s "$1" && echo "$1" >>seen' -p "$lua"
	wait_until awk 'END { exit NR < 3 }' seen 2>/dev/null
	stop_windows
	[ ! -e "$first" ]
	# Each window begins where the one before ends.
	while read -r window; do sample_times "$window"; done < <(tail -2 seen) | sort -c -g
	[ -z "$(find . -name '*.raw' -o -name journals -o -path './.debug/*lua.so')" ]
	[ "$(windows | tail -n +2)" = "$(tail -2 seen)" ]
	[ "$(find windows -mindepth 1 -maxdepth 1 | wc -l)" = 7 ]
	[ "$(cat windows/notes windows/2020*.data)" = $'mine\nmine' ]
	perfmap-record -q --every 1 --keep-size 1K -o windows -p "$lua" -- sleep 0.2
	[ "$(windows | wc -l)" = 2 ]
	# A lower limit applies before the first window, which may need the room.
	perfmap-record -q --every 1 -o windows -p "$lua" -- sleep 0.2
	run -1 perfmap-record --every 1 --keep 1 -e no-such-event -o windows -p "$lua"
	[ "$(windows | wc -l)" = 2 ]
	mv windows moved
	perfmap-fold -i "$(find moved -name '2*Z.data' | sort | tail -1)" | grep -q Lua:
}

@test "record --every: windows with and without a runtime read as one, each with its own length" {
	start_ready sh -c 'echo ready; until [ -e go ]; do sleep 0.05; done; exec luajit "$0" 60000' "$WORKLOADS/busy-for.lua"
	start_windows --every 0.5 -F 99 --keep 100 -p "$PID"
	wait_until has_windows 2
	touch go
	wait_until sh -c 'perfmap-fold -i windows | grep -q Lua:'
	stop_windows
	contains "$(perfmap-summary -i windows)" Lua:
	holds "$(perfmap-summary --json -i "$(windows | sed -n 2p)" | jq .seconds) > 0.3"
}

@test "record --every: a folder that is moved away is made anew, and a packed window keeps its names" {
	start_ready luajit "$WORKLOADS/busy-for.lua" 60000
	lua=$PID
	start_windows --every 0.2 --keep 100 -p "$lua"
	wait_until has_windows 1
	mv windows incident
	wait_until has_windows 2
	stop_windows
	first=$(windows | head -1)
	gzip "$first"
	perfmap-record -q --every 1 -o windows -p "$lua" -- true
	[ -d "$first.perfmap" ]
	[ -z "$(find . -name '*.raw')" ]
}

@test "record --every: a new window sorts last, though an earlier run's clock was ahead" {
	start_ready luajit "$WORKLOADS/busy-for.lua" 60000
	perfmap-record -q --every 1 -o windows -p "$PID" -- true
	old=$(windows | tail -1)
	for suffix in '' .perfmap; do mv "$old$suffix" "windows/29991231T235959.998Z.data$suffix"; done
	perfmap-record -q --every 100 --keep 1 -o windows -p "$PID" -- true
	[ "$(windows)" = windows/29991231T235959.999Z.data ]
}

@test "record --every: a Node's agent leaves nothing in /tmp once that has exited" {
	start_node
	start_windows --via ptrace --every 600 -F 499 -p "$TARGET"
	wait_until grep -q 'recording into' "$LOG"
	wait_until is_bigger "$(echo windows/*.raw)" 100000
	[ -s "/tmp/perf-$TARGET.map" ]
	kill "$TARGET"
	recording_ends_with 0
	newest_shows JS:earlyWork
	run ! compgen -G "/tmp/perf-$TARGET.*"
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
