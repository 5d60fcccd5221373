# shellcheck shell=bash

# draw [OPTION]... turns the folded stacks on stdin into page.html.
draw() { perfmap-flame -o page.html "$@"; }

# browse runs the script on stdin against page.html; see browser/page.js for what `page` can do.
browse() { TMPDIR=$WORK node "$TESTS/browser/run.js" page.html; }

# time_page LABEL is for benchmarks. It runs a script that calls time(WHAT, GOAL, ACTION), and holds
# the milliseconds on the clock to the goal. Those of the page's thread hardly depend on the load.
time_page() {
	local clock cpu most what

	cat <(
		cat <<-'JS'
			await page.send("Performance.enable", { timeDomain: "threadTicks" });
			const cpu = async () => 1000 * (await page.send("Performance.getMetrics")).metrics
				.find(metric => metric.name === "ThreadTime").value;
			async function time(what, goal, action) {
				const cpuStart = await cpu(), start = performance.now();
				await action();
				console.log(...[performance.now() - start, await cpu() - cpuStart].map(Math.round), goal, what);
			}
		JS
	) - | browse >answers
	while read -r clock cpu most what; do
		goal "$1: $what, ms ($cpu of CPU)" "$clock" "<= $most"
	done <answers
}

# embedded EXPRESSION prints its value, where `p` is the profile inside page.html.
embedded() {
	node -p 'const html = fs.readFileSync("page.html", "utf8");
		const p = JSON.parse(html.match(/application\/json">([^<]*)</)[1]);'"$1"
}

# many_stacks COUNT prints that many distinct stacks, of 20 to 60 frames in four languages.
many_stacks() {
	awk -v count="$1" 'BEGIN {
		split("JS:f%d /srv/app.js:1:1|Lua:f%d app.lua:1|v8::internal::F%d|k%d_[k]", form, "|")
		for (i = 0; i < 20000; i++)
			name[i] = sprintf(form[i % 4 + 1], i)
		srand(1)
		for (i = 0; i < count; i++) {
			printf "main"
			frame = 0
			for (depth = 18 + int(rand() * 41); depth > 0; depth--) {
				frame = (frame * 31 + 1 + int(rand() ^ 6 * 4)) % 20000
				printf ";%s", name[frame]
			}
			print ";leaf" i, 1 + i % 7
		}
	}'
}
