#!/usr/bin/env bats
# The Node of Debian unstable, whose libuv is newer than that of any other build in the tests.

load ../helpers
# shellcheck source=../../inject.bash
source "$TESTS/inject.bash"

@test "the listing child survives libuv 1.53, so the pause is the short one" {
	start_service "$(runtime node-sid)"
	printf '1.53\n%s\n' "$(tell process.versions.uv)" | sort -CV
	run -0 perfmap-inject "$PID"
	lacks "$output" 'in place'
	is_mapped atStart
	is_unharmed
}
