#!/usr/bin/env bash
# Folding deep stacks, beside perf's own script and at ten times the input.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"

# record FILE MILLISECONDS: about 100 frames to a stack, and some thousands of distinct stacks.
record() {
	perf record -q --no-bpf-event -e cpu-clock -c 50000 -m 4096 -g -o "$1" \
		"$BUILD/tests/fold/native" deep 100 "$2"
}

# Perf's script calls every frame without a symbol [unknown], and keeps symbols' versions.
normalise() {
	sed 's/_\[k\]//g; s/\[[^];]*\]/[unknown]/g; s/@@*GLIBC[^; ]*//g' | grep descend |
		awk '{ count = $NF; sub(/ [0-9]+$/, ""); sum[$0] += count } END { for (s in sum) print s, sum[s] }' |
		sort
}

total() { awk '{ sum += $NF } END { print sum }' "$1"; }

record perf.data 2000
record large.data 20000

perfmap-fold >ours
perf script report stackcollapse >theirs
figure 'samples, distinct stacks' "$(total ours), $(wc -l <ours)"
if [ "$(total ours)" != "$(total theirs)" ] || ! diff <(normalise <ours) <(normalise <theirs) >&2; then
	echo "the counts differ from perf's" >&2 && exit 1
fi
figure "stacks and counts against perf's" equal

ROUNDS=1 measure perf script report stackcollapse
peer=$CPU
figure 'perf script report stackcollapse' "$CPU s, $MEMORY MiB"
measure perf script --dlfilter "$BUILD/lib/perfmap-fold.so"
figure 'perf script --dlfilter perfmap-fold.so' "$CPU s, $MEMORY MiB"
figure 'stackcollapse / plugin' "$(calc "$peer / $CPU")"
measure perfmap-fold
usual=$CPU usual_memory=$MEMORY
figure perfmap-fold "$CPU s, $MEMORY MiB"
goal 'stackcollapse / perfmap-fold' "$(calc "$peer / $CPU")" '>= 30'

measure perfmap-fold -i large.data
figure 'perfmap-fold, ten times the samples' "$CPU s, $MEMORY MiB"
goal 'time at ten times the samples' "$(calc "$CPU / $usual")" '<= 12'
goal 'memory at ten times the samples' "$(calc "$MEMORY / $usual_memory")" '<= 2'
