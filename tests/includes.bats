#!/usr/bin/env bats
# bats file_tags=file
# scripts/lint-includes must catch a breach of each of its rules.

load helpers

# Takes pairs of a file and what it includes, and checks those files.
check() {
	local files=()

	while (($#)); do
		mkdir -p "$(dirname "$1")"
		echo "#include \"$2\"" >"$1"
		files+=("$1")
		shift 2
	done
	"$TESTS/../scripts/lint-includes" "${files[@]}"
}

refused() {
	run -1 check "${@:2}"
	contains "$output" "$1"
}

@test "includes: what the rules allow passes" {
	check perf-scripts/fold/main.c lib/profile/query.h lib/elf/file.c lib/base/text.h \
		inject/cpu.h inject/arm64/context.h lib/symbolize/runtime.c lib/symbolize/runtimes/table.def \
		lib/symbolize/runtimes/v8/arm64/step.c lib/arch/arm64/registers.h
}

@test "includes: each kind of breach is refused, with its place" {
	refused 'perf-scripts/fold/a.c:1: includes perf-scripts/flame/b.h, but only a tool' \
		perf-scripts/fold/a.c perf-scripts/flame/b.h
	refused 'only a tool' lib/map/a.c inject/b.h
	refused 'lib/elf/ is not below lib/base/' lib/base/a.c lib/elf/b.h
	refused 'lib/map/ is not below lib/elf/' lib/elf/a.c lib/map/b.h
	refused 'needs a place' lib/new/a.c lib/base/b.h
	refused 'only cpu.h' lib/elf/a.c lib/arch/x86_64/b.h
	refused 'only cpu.h' inject/arm64/a.c inject/x86_64/b.h
	refused 'only through table.def' lib/symbolize/symbolize.c lib/v8/heap.h
	refused 'only through table.def' perf-scripts/record/a.c perf-scripts/record/runtimes/node/b.h
	refused 'a path from the root' perf-scripts/fold/a.c ../flame/b.h
	refused 'loop' inject/a.c inject/b.h inject/b.c inject/a.h
}
