#!/usr/bin/env bats
# BUILD holds the arm64 programs, run by qemu-user. The native build lies two folders above it.

load helpers

@test "arm64: a recording of Node on x86-64 resolves to the same stacks" {
	local native=$BUILD/../../bin

	start_busy_node
	PATH=$native:$PATH perfmap-record -F 499 --via ptrace -p "$PID" -- sleep 0.5
	"$native/perfmap-fold" | grep -v '\[vdso\]\|vdso_' >expected
	grep -q ';_start;.*;JS:spin ' expected
	perfmap-resolve -i perf.data.raw -o again.data
	perfmap-fold -i again.data | grep -v '\[vdso\]\|vdso_' | diff expected -
}
