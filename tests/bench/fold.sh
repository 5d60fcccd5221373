#!/usr/bin/env bash
# Folding deep stacks, beside perf's own script and at ten times the input; summary and exports.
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

folding=$CPU
for words in summary 'export --format=pprof' 'export --format=cpuprofile'; do
	read -r tool option <<<"$words"
	measure "perfmap-$tool" -i large.data ${option:+"$option"}
	figure "perfmap-$words, the same samples" "$CPU s, $MEMORY MiB"
	goal "perfmap-$words / perfmap-fold" "$(calc "$CPU / $folding")" '<= 2'
done

# compose FILE COUNT: that many stacks of 40 frames, all different.
compose() {
	awk -v count="$2" 'BEGIN {
		printf "event cycles\nlibrary 10 0 f"
		for (i = 1; i < 1000; i++) printf "|function%d", i
		for (i = 0; i < count; i++) {
			printf "\nsample 0 10 10 1"
			for (frame = 0; frame < 40; frame++) printf " %d", frame < 8 ? rand() * 1000 : frame
		}
	}' | "$BUILD/tests/fold/compose" >"$1"
}

compose varied.data 50000
compose more-varied.data 500000
measure perfmap-fold -i varied.data
usual=$CPU
figure 'perfmap-fold, 50,000 distinct stacks' "$CPU s, $MEMORY MiB"
measure perfmap-fold -i more-varied.data
figure 'perfmap-fold, 500,000 distinct stacks' "$CPU s, $MEMORY MiB"
goal 'time at ten times the stacks, which are sorted' "$(calc "$CPU / $usual")" '<= 15'
