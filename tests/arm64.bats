#!/usr/bin/env bats
# Recordings of arm64, on whichever CPU runs the tests. They are of workloads/arm64/frames.c, which
# signs its return addresses, and `make arm64-fixture` makes them.
# bats file_tags=file

load helpers

setup() {
	enter_sandbox
	tar -xf "$FIXTURES/arm64/frames.tar.xz"
	perf buildid-cache --add frames
}

# leaf_stacks RECORDING prints the distinct stacks that end in the function that spins.
leaf_stacks() {
	perfmap-resolve -q -i "$1" -o resolved
	perfmap-fold -i resolved | sed -n 's/^frames;\(.*;leaf\) [0-9]*$/\1/p' | sort
}

@test "arm64: stack dumps unwind through leaves, signal frames and code without CFI" {
	leaf_stacks dwarf.data | diff - <(
		cat <<-TEXT
			_start;run;interrupted;call_kernel;[vdso];handler;leaf
			_start;run;with_frame_record;leaf
			_start;run;without_cfi;with_frame_record;leaf
			_start;run;without_frame_record;leaf
		TEXT
	)
}

@test "arm64: a chain of frame records gets the leaf's caller from the link register, once" {
	leaf_stacks fp.data >first
	grep -q ';run;with_frame_record;leaf$' first
	grep -q ';run;without_cfi;with_frame_record;leaf$' first
	mv resolved again.data
	leaf_stacks again.data | diff first -
}
