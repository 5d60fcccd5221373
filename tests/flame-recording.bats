#!/usr/bin/env bats
# The page from recordings, in headless Chromium.

load helpers
load flame
load fold

# compose_window FILE SECOND: in ten seconds from then, the main thread runs `early` and then `late`
# for five each, and a worker has 25 samples in `crunch`.
compose_window() {
	awk -v start="$2" 'BEGIN {
		print "event cpu-clock\ncomm 10 10 shop\nthread 10 11 10\ncomm 10 11 worker"
		print "library 10 0 main|JS:early /srv/a.js:1:1|JS:late /srv/a.js:9:1|JS:crunch /srv/w.js:1:1|memcpy"
		for (i = 0; i <= 100; i++) {
			printf "at %.0f\nsample 0 10 10 100000000 4 %d 0\n", (start + i / 10) * 1e9, i < 50 ? 1 : 2
			if (i % 4 == 2)
				print "sample 0 10 11 100000000 3 0"
		}
	}' | compose "$1"
}

@test "flame page: a drag or a thread narrows the graph and the table, and the URL keeps that" {
	compose_window perf.data 100
	draw -i perf.data -w samples
	perfmap-flame -i - -w samples --frames all <perf.data >piped.html
	browse <<-'JS'
		const selves = async () => (await page.rows()).map(row => `${row[4]} ${row[1]}`);
		assert.deepEqual(await selves(), ["JS:late 51 samples", "JS:early 50 samples", "JS:crunch 25 samples"]);
		assert.deepEqual((await page.all(".thread > button")).map(label => label.text),
			["shop1080.2%", "w.js1119.8%"]);

		await page.drag(0.455, 0.105);
		assert.deepEqual(await selves(), ["JS:early 35 samples", "JS:crunch 8 samples"]);
		assert.ok(!(await page.labels()).some(label => label.includes("late")));
		assert.match(await page.text("#selected"), /^3.5\d? s from .* 34.1% of the recording$/);
		await page.click("#thread-0");
		await page.reload();
		assert.deepEqual(await selves(), ["JS:early 35 samples"]);

		await page.click("#magnify");
		await page.drag(0, 0.4);
		assert.deepEqual(await selves(), ["JS:early 14 samples"]);
		await page.click("#widen");
		assert.equal((await selves()).length, 3);

		await page.click("#thread-0");
		await page.press(...Array(11).fill("ArrowRight"));
		assert.match((await selves()).join(), /^JS:late 1\d samples,JS:early 1?\d samples$/);

		await page.open("piped.html");
		assert.equal((await selves())[0], "memcpy 101 samples");
	JS
}

@test "flame page: several windows make one timeline, --time takes a span, and recordings compare" {
	mkdir windows
	compose_window windows/1.data 100
	compose_window windows/2.data 120
	draw -i windows/
	perfmap-flame -i windows/*.data --time 106,124.95 -o span.html
	perfmap-flame -i windows/2.data --time 120,124.95 --diff windows/1.data -o change.html
	run -1 perfmap-flame -i windows --time 111,119 -o none.html
	[ ! -e none.html ]
	browse <<-'JS'
		assert.match(await page.text("#summary"), /^25.2 s \(cpu-clock\) in 30 s · 252 samples · windows$/);
		await page.drag(0.4, 0.6);
		assert.match(await page.text("#empty"), /^No samples/);

		await page.open("span.html");
		assert.match(await page.text("#summary"), /1.data and 1 more$/);
		assert.deepEqual((await page.rows()).map(row => row[1]), ["5 s", "4.1 s", "2.2 s"]);

		await page.open("change.html");
		assert.equal(await page.text("#timeline"), null);
		assert.deepEqual((await page.rows()).find(row => row[4] === "JS:late")[1], "5.1 s → 0 s gone");
	JS
}

@test "flame page: stalls are where they happened, by the wall clock, and keys step through them" {
	compose_server <<-'END'
		200 + handle dispatch
		30 7 memcpy parse handle dispatch
		370 + handle dispatch
		100 9 merge rebuild handle dispatch
		300 + handle dispatch
	END
	TZ=UTC draw -i perf.data
	TZ=UTC perfmap-flame -i perf.data --time 00:00:05,00:00:08 -o span.html
	browse <<-'JS'
		const [track] = await page.all(".track");
		const places = (await page.all(".stalls button")).map(({ x, width }) =>
			[(x - track.x) / track.width + 0.5, width / track.width].map(part => Math.round(part * 50)));
		assert.deepEqual(places.map(([middle]) => middle), [11, 32]);
		assert.equal(places[1][1], 5);

		await page.press("[");
		assert.equal(await page.text("#stall"), "Stall 2 of 2");
		assert.match(await page.text("#selected"), /^1 s from 00:00:06.0\d\d · shop · 10.0%/);
		assert.deepEqual((await page.rows())[0].slice(0, 2), ["100.0%", "1 s"]);
		await page.press("]");
		assert.equal((await page.rows())[0][4], "JS:parse");
		await page.drag(0.61, 0.63);
		assert.match(await page.text("#selected"), /^\d{3} ms from/);

		await page.open("span.html");
		assert.match(await page.text("#summary"), / 2026-03-02 00:00:05 UTC /);
		assert.equal(await page.text("#stall"), "1 stall");
	JS
}

@test "flame page: Node's stalls are marked, and JSON.parse's caller leads, as in the summary" {
	perfmap-record -q -- node "$WORKLOADS/flame/stalls.js"
	perfmap-summary --json >summary.json
	TZ=XYZ-5:30 draw -i perf.data
	browse <<-'JS'
		const { functions: [heaviest], stalls } = require(`${process.cwd()}/summary.json`);
		const [first] = await page.rows();
		assert.equal(first[4], "JS:importOrders");
		assert.ok(Math.abs(parseFloat(first[0]) - 100 * heaviest.self) < 0.06, `${first} ${heaviest.self}`);

		const [, day, time] = /(\S+) (\S+) XYZ/.exec(await page.text("#summary"));
		assert.ok(Math.abs(Date.parse(`${day}T${time}+05:30`) - Date.now()) < 300e3);

		const marks = await page.all(".stalls button");
		assert.equal(marks.length, stalls.length);
		assert.ok(marks.length >= 1);
		await page.hover(marks.at(-1));
		assert.match(await page.text("#tooltip"), /^Stall of \d+ ms at \S+ JS:importOrders /);
		await page.click(marks.at(-1));
		assert.equal(await page.text("#stall"), `Stall ${marks.length} of ${marks.length}`);
		assert.ok(parseFloat((await page.rows()).find(row => row[4] === "JS:importOrders")[2]) > 80);
	JS
}

@test "flame page: a Lua line has its C call's time, and its text only on request" {
	mkdir -p "root$WORK"
	cp "$WORKLOADS/flame/lines.lua" .
	perfmap-record -q -- luajit -joff "$WORK/lines.lua"
	perfmap-flame -i perf.data --frames app -o bare.html
	run -1 grep -F 'the hot line' bare.html
	draw -i perf.data --frames app --source
	run -1 grep -F 'far from any sample' page.html

	mv lines.lua "root$WORK"
	run -0 perfmap-flame -i perf.data --source -o moved.html
	contains "$output" "lines.lua: No such file"
	perfmap-flame -i perf.data --frames app --source-root root | cmp - page.html

	seq -f 'secret %g' 20 >private
	ln -s private lines.lua
	run -0 perfmap-flame -i perf.data --source -o linked.html
	contains "$output" "not a file with a script's ending"
	run -1 grep -F 'secret 5' linked.html

	browse <<-'JS'
		const pick = async () => (await page.search("Lua:pad"), page.click("tbody tr"));
		assert.match((await page.rows())[0][4], /^Lua:pad|^\[GC\]/);
		await pick();
		const hot = (await page.list("lines")).find(line => line.includes("the hot line"));
		assert.match(hot, /^\S+% \d+ ms 5 ?size = size \+ #string.rep\("<b>"/);
		assert.ok(parseFloat(hot) > 80, hot);

		await page.open("bare.html");
		await pick();
		assert.match((await page.list("lines"))[0], / line 5$/);
	JS
}

@test "flame page: a recording of waits shows the function and its system call, and a span clips them" {
	perfmap-record -q --off-cpu -- node "$WORKLOADS/fold/wait.js" block 3
	draw -i perf.data
	browse <<-'JS'
		const [first] = await page.rows();
		assert.equal(first[4], "JS:waitForDatabase");
		assert.match(first[1], /^[\d.]+ m?s$/);
		assert.match(first[5], /futex/);

		await page.click("#thread-0");
		await page.drag(0.5, 0.52);
		const [, span, waited] = /^([\d.]+) ms .*\(([\d.]+) .?s\)/.exec(await page.text("#selected"));
		assert.ok(Number(waited) <= Number(span), `${waited} of ${span}`);
	JS
}

@test "flame page: a recording of allocations is in bytes" {
	start_ready luajit "$WORKLOADS/flame/lines.lua" 60
	perfmap-record -q --alloc -p "$PID" -- sleep 1
	kill "$PID"
	draw -i perf.data --frames app
	browse <<-'JS'
		assert.match(await page.text("#summary"), /^[\d.,]+ [MG]iB \(alloc\) in /);
		const [first] = await page.rows();
		assert.equal(first[4], "Lua:pad");
		assert.match(first[1], /^[\d.,]+ [MG]iB$/);
	JS
}
