#!/usr/bin/env bash
# The page of a recording with a million samples: how quickly it opens and narrows.
# shellcheck source=bench.bash
source "$(dirname "$0")/bench.bash"
# shellcheck source=../flame.bash
source "$TESTS/flame.bash"

# Eight threads for 21 minutes at 99 Hz, in 200,000 distinct stacks of 20 to 60 frames. Half of the
# 20,000 functions are JS, and half of those a library's.
awk 'BEGIN {
	split("JS:f%d /srv/app.js:%d:1|JS:f%d /srv/node_modules/a/b.js:%d:1|Builtins_F%d|native%d", form, "|")
	printf "event cpu-clock\ncomm 10 10 node\nlibrary 10 0 main"
	for (i = 1; i < 20000; i++)
		printf "|" form[i % 4 + 1], i, i
	for (i = 1; i < 8; i++)
		printf "\nthread 10 %d 10", 10 + i
	srand(1)
	for (i = 0; i < 200000; i++) {
		stack = frame = 0
		for (depth = 19 + int(rand() * 41); depth > 0; depth--)
			stack = (frame = (frame * 31 + 1 + int(rand() ^ 6 * 4)) % 20000) " " stack
		stacks[i] = int(rand() * 20000) " " stack
	}
	for (i = 0; i < 1000000; i++)
		printf "\nat %.0f\nsample 0 10 %d 1 %s", 1e9 + i * 1262626, 10 + i % 8,
			stacks[i % 5 ? int(rand() ^ 8 * 200000) : i / 5]
}' | "$BUILD/tests/fold/compose" >perf.data

ROUNDS=1 measure perfmap-flame -i perf.data -o page.html
figure "1,000,000 samples, $(embedded p.stackCount) distinct stacks" \
	"$CPU s, $MEMORY MiB, a page of $(($(stat -c %s page.html) >> 20)) MiB"

time_page 'its page' <<'JS'
await time("open", 2000, () => page.open("page.html"));
await time("narrow to 90% of the time", 300, () => page.drag(0.05, 0.95));
await time("narrow to 10%", 300, () => page.drag(0.4, 0.5));
await time("narrow to a thread", 300, () => page.click("#thread-0"));
await page.click("#widen");
await time("switch to all frames", 1000, () => page.click("#view-all"));
await time("narrow all frames to 90%", 300, () => page.drag(0.05, 0.95));
await time("pick a function", 500, () => page.click("tbody tr"));
JS
