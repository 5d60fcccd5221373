#!/usr/bin/env bats
# perfmap-inject --via inspector. Each test has a network namespace of its own.

load helpers
load inject

setup() {
	enter_sandbox
	make_network
}

inject() { perfmap-inject --via inspector "$@"; }

@test "every version is served through its inspector, which is closed again" {
	echo 'function tick() {} tick(); setInterval(tick, 1000); console.log("ready")' >main.mjs
	for version in $(matrix node16 node18 node20 node22 node24 node26); do
		start_ready "${NET[@]}" "$(runtime "$version")" main.mjs
		inject "$PID"
		is_mapped tick
		[ -z "$(open_ports)" ]
		status_is on
		end_tree "$PID"
	done
}

@test "a stuck loop is served through the inspector" {
	start_ready "${NET[@]}" node "$WORKLOADS/stuck.js"
	inject "$PID"
	wait_until grep -q '\*spinRetry' "/tmp/perf-$PID.map"
	[ -z "$(open_ports)" ]
}

@test "without any right of ptrace's the agent opens its logs itself, and the process can still exit" {
	PTRACE=101 PIDFD_GETFD=438
	open_to_user
	start_service "${NET[@]}" "${AS_USER[@]}" env TMPDIR="$WORK" node
	for round in 1 2; do
		tell "compile('round$round')"
		"${NET[@]}" "$BUILD/tests/confine" kill $PTRACE "$BUILD/tests/confine" fail $PIDFD_GETFD \
			"${AS_USER[@]}" perfmap-inject --via inspector --once "$PID"
		is_mapped round$round
		is_journalled round$round
	done
	perfmap-inject "$PID"
	[ "$(awk '/perfmap-agent/ { print $5 }' "/proc/$PID/maps" | sort -u | wc -l)" = 1 ]
	[ -z "$(find . -name 'perfmap-agent*')" ]
	order 'process.exit(0)'
	wait "$PID"
}

@test "two processes that share the default port are served one after the other" {
	start_service "${NET[@]}" node
	tell 'compile("onlyInFirst")'
	first=$PID
	start_service "${NET[@]}" node
	tell 'compile("onlyInSecond")'
	inject "$first" "$PID"
	is_mapped onlyInSecond
	is_mapped onlyInFirst "/tmp/perf-$first.map"
	run -1 is_mapped onlyInFirst
	[ -z "$(open_ports)" ]
}

@test "nothing is loaded into a third process that holds the port" {
	start_service "${NET[@]}" node --inspect
	third=$PID third_log=$LOG
	start_service "${NET[@]}" node
	run -1 inject --timeout 1 "$PID"
	contains "$output" "port 9229 is already in use"
	contains "$output" "perfmap-inject --via ptrace $PID"
	PID=$third is_untouched
	lacks "$(cat "$third_log")" attached
}

@test "an inspector on any port is found, and one that was open stays open" {
	start_service "${NET[@]}" node --inspect-port=0
	inject "$PID"
	is_mapped atStart
	[ -z "$(open_ports)" ]

	start_service "${NET[@]}" node --inspect=0.0.0.0:7001
	inject "$PID"
	is_mapped atStart
	[ "$(open_ports)" = 7001 ]
}

@test "an application that handles SIGUSR1 gives a reason, and its own port gets no request" {
	start_service "${NET[@]}" node
	tell 'process.on("SIGUSR1", () => {}); new Promise((done) => require("net").createServer(() => console.log("called")).listen(8080, done))'
	run -1 inject --timeout 1 "$PID"
	contains "$output" "the application may handle that signal itself"
	contains "$output" "--via ptrace"
	is_untouched
	is_unharmed
}

@test "a Node that SIGUSR1 would kill or that forbids add-ons comes to no harm" {
	needs node24
	start_service "${NET[@]}" "$(runtime node24)" --disable-sigusr1
	run -1 inject --timeout 1 "$PID"
	contains "$output" "--via ptrace"
	is_unharmed

	start_service "${NET[@]}" node --no-addons
	run -1 inject "$PID"
	contains "$output" "cannot load the agent through its inspector: Cannot load native addon"
	[ -z "$(open_ports)" ]
	perfmap-inject "$PID"
}

@test "the inspector is closed although the injector is killed" {
	start_service "${NET[@]}" node
	perfmap-inject --via inspector "$PID" &
	injector=$!
	wait_until grep -q 'Debugger listening' "$LOG"
	kill -KILL "$injector" 2>/dev/null || true
	no_port() { [ -z "$(open_ports)" ]; }
	wait_until no_port
	[ "$(tell '6 * 7')" = 42 ]
}
