#!/usr/bin/env bash
# perfmap-flame beside sort and at ten times the input, and how quickly its page answers.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"
# shellcheck source=../flame.bash
source "$TESTS/flame.bash"

many_stacks 100000 >usual
many_stacks 1000000 >tenfold

measure env LC_ALL=C sort usual
sort_cpu=$CPU
measure perfmap-flame usual -o page.html
usual_cpu=$CPU
figure "100,000 stacks, $(($(stat -c %s usual) >> 20)) MiB" \
	"$CPU s, $MEMORY MiB, a page of $(($(stat -c %s page.html) >> 20)) MiB"
figure 'the same, over sort' "$(calc "$CPU / $sort_cpu")"

ROUNDS=1 measure prlimit --as=$((1 << 30)) perfmap-flame tenfold
figure '1,000,000 stacks, in 1 GiB of address space' "$CPU s, $MEMORY MiB"
goal 'time at ten times the input' "$(calc "$CPU / $usual_cpu")" '<= 15'

time_page 'page of 100,000 stacks' <<'JS'
await time("load", 3000, () => page.open("page.html"));
const frame = (await page.all("#labels div"))[3];
await time("hover", 100, () => page.hover(frame));
await time("zoom", 500, () => page.click(frame));
await time("reset", 500, () => page.press("Escape"));
await time("a key of a search", 500, () => page.search("7"));
await page.press("Escape");
await time("reverse", 1000, () => page.press("r"));
await time("script view", 1000, () => page.press("c"));
JS
