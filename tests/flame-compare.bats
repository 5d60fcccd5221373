#!/usr/bin/env bats
# The page of two profiles, in headless Chromium.

load helpers
load flame

SHOP=$FIXTURES/folded/shop.folded

@test "flame page: a comparison shows changes of share, and none for another rate or by chance" {
	awk '{ $NF *= 10; print }' "$SHOP" | draw --diff "$SHOP"
	sed 's/ 400$/ 385/; s/ 150$/ 165/' "$SHOP" | perfmap-flame --diff "$SHOP" >chance.html
	printf 'main;parse 600\nmain;render 200\nmain;old 200\n' >before
	printf 'main;parse 20\nmain;render 70\nmain;new 10\n' | perfmap-flame --diff before >changed.html
	browse <<-'JS'
		const fill = async name => page.colourAt(await page.frame(name));
		const tooltip = async name => (await page.hover(await page.frame(name)), page.text("#tooltip"));
		async function countFills() {
			const frames = (await page.all("#labels div")).slice(1);
			return new Set((await Promise.all(frames.map(frame => page.colourAt(frame)))).map(String)).size;
		}
		assert.match(await page.text("#summary"), /^1,000 samples before, 10,000 samples after/);
		assert.equal(await countFills(), 1);
		assert.ok((await page.rows()).every(row => row[0] === "no change" && row[2] === "no change"));

		await page.open("chance.html");
		assert.equal(await countFills(), 1);
		assert.match(await tooltip("write"), /\+1.5 pts within sampling noise/);

		await page.open("changed.html");
		const [rose, fell] = [await fill("render"), await fill("parse")];
		assert.ok(rose[0] > rose[2] && fell[0] < fell[2]);
		assert.match(await tooltip("render"), /Before 20.0% 200 samples After 70.0% 70 samples Change \+50.0 pts/);
		assert.deepEqual((await page.rows()).map(row => row[4]), ["render", "parse", "old", "new", "main"]);
		await page.press("b");
		assert.match(await tooltip("old"), /Change −20.0 pts gone/);
		await page.search("parse");
		assert.equal(await page.text("#matched"), "60.0% → 20.0% matched");
	JS
}

@test "flame page: a function whose line moved is the same function, where that is unambiguous" {
	cat >before <<-'FOLDED'
		node;JS:parse /srv/app.js:10:15 300
		node;JS:render /srv/app.js:30:16;JS:<anonymous> /srv/app.js:31:20 200
		node;JS:render /srv/app.js:30:16;JS:<anonymous> /srv/app.js:35:20 100
		node;JS:parse /srv/other.js:10:15 100
		node;Lua:quota.lua:12 100
		node;JS:get /srv/twins.js:5:3 150
		node;JS:get /srv/twins.js:20:3 50
	FOLDED
	sed 's/app.js:10/app.js:11/; s/app.js:31/app.js:32/; s/app.js:30/app.js:31/; s/app.js:35/app.js:36/
		s/lua:12/lua:14/; s/twins.js:5/twins.js:8/; s/twins.js:20/twins.js:23/' before | draw --diff before
	browse <<-'JS'
		const rows = await page.rows();
		const changed = rows.filter(row => row[0] !== "no change" || row[2] !== "no change");
		assert.deepEqual(changed.map(row => row[5]).sort(),
			[20, 23, 5, 8].map(line => `/srv/twins.js:${line}:3`));
		assert.equal(rows.find(row => row[5] === "/srv/app.js:11:15")[1], "300 → 300 ×1");
		assert.equal(rows.find(row => row[5] === "/srv/app.js:36:20")[1], "100 → 100 ×1");
		assert.match(await page.text("#summary"), /5 functions paired/);
	JS
}

@test "flame page: a function that doubled leads, with counts and ratio; unlike measures get a warning" {
	printf 'main;top 600\nmain;steady 400\n' >before
	printf 'main;top 1200\nmain;steady 400\n' | draw --diff before
	run -0 perfmap-flame --diff "$SHOP" "$FIXTURES/folded/off-cpu.folded" -o unlike.html
	contains "$output" 'measure different things: samples before, ns after'
	browse <<-'JS'
		const row = async name => (await page.rows()).find(cells => cells[4] === name).slice(0, 2);
		assert.equal((await page.rows())[0][4], "top");
		assert.deepEqual(await row("top"), ["+600", "600 → 1,200 ×2"]);
		assert.deepEqual(await row("steady"), ["no change", "400 → 400 ×1"]);
		assert.equal(await page.text("#notice"), null);
		await page.click("#counts");
		assert.deepEqual(await row("steady"), ["−15.0 pts", "400 → 400 ×1"]);

		await page.click(await page.frame("top"));
		await page.click("#before");
		assert.equal(await page.text("#scope"), "top: 60.0% of all");

		await page.open("unlike.html");
		assert.match(await page.text("#notice"), /different things: samples before, ns \(off-cpu\) after/);
		assert.equal(await page.text("#counts"), null);
	JS
}
