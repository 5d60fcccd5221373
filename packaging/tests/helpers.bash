# shellcheck shell=bash
# These tests are slow to prepare, so `make check` leaves them out. They share its helpers.

shared=$BATS_TEST_DIRNAME/../../tests
# shellcheck source=../../tests/helpers.bash
BATS_TEST_DIRNAME=$shared source "$shared/helpers.bash"

start_busy_node() {
	# Once inlined into the timer's code, it would have no frame to look for.
	start_ready node --no-turbo-inlining -e '
		function spin() { for (let i = 0; i < 1e6; i++) Math.sqrt(i); }
		setInterval(spin, 1); console.log("ready")'
}
