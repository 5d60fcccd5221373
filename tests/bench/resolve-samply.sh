#!/usr/bin/env bash
# perfmap-resolve and perfmap-fold together, beside samply import, on one raw recording of stack
# dumps. samply gets its quickest form: plain JSON, with native frames left to be named later.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"

MIB=${MIB:-600}
SAMPLY=$(runtime samply)

is_large() { [ "$(stat -c %s raw.data)" -ge $((MIB << 20)) ]; }

start_ready node --no-turbo-inlining "$WORKLOADS/resolve-rules.js" 40
NODE=$PID
perfmap-inject -q "$NODE"
: >raw.data
start perf record -q --no-bpf-event -k mono -e cpu-clock:u -F 10000 --call-graph dwarf,16384 -m 32M \
	-o raw.data -p "$NODE"
WAIT_SECONDS=120 WAIT_STEP=0.1 wait_until is_large
kill -TERM "$PID"
wait "$PID" || true
perfmap-inject -q --stop "$NODE"
kill -STOP "$NODE"
mkdir -p raw.data.perfmap/journals
cp "/tmp/perf-$NODE.journal" raw.data.perfmap/journals

ROUNDS=5 measure perfmap-resolve -q -i raw.data -o resolved
OURS=$CPU
echo "Stack dumps of 16 KiB; $(perfmap-fold -i resolved 2>/dev/null | awk '{ n += $NF } END { print n }')" \
	"samples, $(du -h raw.data | cut -f 1)"
figure perfmap-resolve "$CPU s, $MEMORY MiB"
ROUNDS=5 measure perfmap-fold -i resolved
OURS=$(calc "$OURS + $CPU")
figure "perfmap-fold of the result" "$CPU s, $MEMORY MiB"
ROUNDS=5 measure dd if=raw.data of=/dev/null bs=256K
figure "reading the recording" "$CPU s"
ROUNDS=5 measure "$SAMPLY" import --save-only -o profile.json raw.data
figure "samply import" "$CPU s, $MEMORY MiB"
goal "samply import / (perfmap-resolve + perfmap-fold)" "$(calc "$CPU / $OURS")" '>= 2'
