#!/usr/bin/env bats
# The flame graph page in headless Chromium, by pointer and keys.

load helpers
load flame

SHOP=$FIXTURES/folded/shop.folded

@test "flame page: widths are shares; a click zooms, and a tooltip gives file and line" {
	draw --title 'Checkout, 14:02' "$SHOP"
	browse <<-'JS'
		const share = async name => (await page.frame(name)).width / (await page.frame("all")).width;
		assert.equal(await page.text("h1"), "Checkout, 14:02");
		assert.equal(await page.text("#summary"), "1,000 samples · 6 stacks · 11 functions · shop.folded");
		assert.ok(Math.abs(await share("JS:handle") - 0.75) < 0.005);
		assert.ok((await page.frame("uv_run")).y < (await page.frame("node")).y);

		await page.hover(await page.frame("JS:handle"));
		assert.match(await page.text("#tooltip"), /^JS:handle JS · \/srv\/my shop\/server.js:8:17 /);
		await page.hover(await page.frame("Lua:check_quota"));
		assert.equal(await page.text("#tooltip"),
			"Lua:check_quota Lua · plugins/quota.lua:12 Total 25.0% 250 samples Self 20.0% 200 samples");

		await page.click(await page.frame("lua_pcall"));
		assert.equal(await share("Lua:check_quota"), 1);
		assert.ok(!(await page.labels()).includes("write"));
		assert.equal(await page.text("#scope"), "lua_pcall: 25.0% of all");
		assert.equal((await page.rows())[0][4], "Lua:check_quota");

		await page.click(await page.frame("uv_run"));
		assert.ok((await page.labels()).includes("write"));
		await page.click("#reset");
		assert.ok((await page.labels()).includes("[unknown]"));

		await page.resize(700, 500, 2);
		assert.ok((await page.frame("all")).width < 700);
		await page.hover(await page.frame("write"));
		assert.match(await page.text("#tooltip"), /^write Native Total 15.0%/);
	JS
}

@test "flame page: search and table count each stack once, however often it recurses" {
	draw "$SHOP"
	browse <<-'JS'
		assert.deepEqual((await page.rows())[0],
			["50.0%", "500 samples", "50.0%", "500 samples", "JS:total", "/srv/cart.js:10:15"]);
		await page.click("#by-total");
		assert.equal((await page.rows())[0][4], "node");

		for (const [query, matched] of [
			["TOTAL", "50.0% matched"], ["cart.js", "50.0% matched"], ["[unknown]", "10.0% matched"],
			["gsub|^write$", "20.0% matched"], ["nothing(", "no match"], ["lua", "25.0% matched"],
		]) {
			await page.search(query);
			assert.equal(await page.text("#matched"), matched, query);
		}
		assert.equal((await page.rows()).length, 3);
		const opacity = async name => (await page.colourAt(await page.frame(name)))[3];
		assert.equal(await opacity("lua_pcall"), 255);
		assert.ok(await opacity("write") < 100);

		await page.click(await page.frame("JS:handle"));
		assert.equal(await page.text("#matched"), "25.0% matched, 33.3% of the zoom");
		await page.press("Escape", "Escape");
		await page.click("#legend-kernel");
		assert.equal(await page.text("#matched"), "15.0% matched");
	JS
}

@test "flame page: the reversed view merges leaves, and the script view gives callees' time to scripts" {
	draw "$SHOP"
	browse <<-'JS'
		await page.click("#reverse");
		const total = await page.frame("JS:total");
		assert.ok(total.y > (await page.frame("all")).y);
		assert.ok((await page.frame("Builtins_ArrayMap")).y > total.y);
		await page.hover(total);
		assert.match(await page.text("#tooltip"), /Self 50.0% 500 samples$/);

		await page.click("#reverse");
		await page.click("#view-script");
		assert.ok(!(await page.labels()).includes("lua_pcall"));
		assert.ok((await page.labels()).includes("write"));
		await page.hover(await page.frame("JS:total"));
		assert.match(await page.text("#tooltip"), /Total 50.0% 500 samples Self 40.0%/);
	JS
}

@test "flame page: it opens where a tall trunk branches" {
	trunk=$(seq -s ';' -f 'runtime%g' 60)
	printf '%s\n' "$trunk;JS:parse /a.js:1 50" "$trunk;render 40" 'helper 10' | draw
	browse <<-'JS'
		await page.frame("JS:parse");
		assert.match(await page.text("#beyond"), /^↓ \d\d rows below$/);
		await page.press("ArrowUp");
		await page.frame("helper");
		assert.equal(await page.text("#beyond"), "");
	JS
}

@test "flame page: keys do all that the pointer does" {
	draw "$SHOP"
	browse <<-'JS'
		const after = async (selector, ...keys) => (await page.press(...keys), page.text(selector));
		assert.equal(await after("#tooltip h2", ...Array(4).fill("ArrowUp")), "JS:handle");
		assert.equal(await after("#tooltip h2", "ArrowRight", "ArrowRight"), "write");
		assert.equal(await after("#scope", "ArrowLeft", "Enter"), "JS:handle: 75.0% of all");
		assert.equal(await after("#scope", "ArrowDown", "Enter"), "uv_run: 90.0% of all");
		await page.back(() => page.press("Backspace"));
		assert.equal(await page.text("#scope"), "JS:handle: 75.0% of all");
		assert.equal(await after("#reset", "Escape"), null);

		assert.equal(await after("#scope", "/", ..."total", "Enter", "n"), "JS:total: 40.0% of all");
		assert.equal(await after("#scope", "n"), "JS:total: 10.0% of all");
		assert.equal(await after("#scope", "N"), "JS:total: 40.0% of all");
		assert.equal(await after("#matched", "Escape", "Escape", "2"), "25.0% matched");
		assert.equal(await after("#details h2", "2", "j", "j", "j", "k"), "Lua:check_quota");
		assert.equal(await after("tbody td:nth-child(5)", "Escape", "s"), "node");
		assert.equal(await after("#functions", "t"), null);
		assert.match(await after("#scope", "r"), /^Leaves on top/);
		assert.equal(await after("#views [aria-pressed=true]", "c"), "Script");
		assert.match(await after("#keys", "?"), /Copy the selected/);
		assert.equal(await after("#keys", "Escape"), null);
	JS
}

@test "flame page: languages keep apart without red, green or blue vision, light and dark" {
	sed 's/string.gsub 50/string.gsub;[GC] 50/' "$SHOP" | draw
	browse <<-JS
		const { leastDistance } = require("$TESTS/browser/vision.js");
		const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);
		assert.equal(await page.text("#legend"),
			"Self JS 50.0% Lua 20.0% Native 0.0% Kernel 15.0% Other 10.0% GC and JIT 5.0%");
		const backgrounds = [];
		for (const scheme of ["light", "dark"]) {
			await page.preferScheme(scheme);
			backgrounds.push(await background());
			const fills = [];
			for (const name of ["JS:handle", "Lua:check_quota", "uv_run", "vfs_write", "[unknown]", "[GC]"])
				fills.push(await page.colourAt(await page.frame(name)));
			assert.ok(leastDistance(fills) > 20, scheme + " " + leastDistance(fills));
		}
		assert.notEqual(backgrounds[0], backgrounds[1]);
		await page.press("d");
		assert.equal(await background(), backgrounds[0]);
	JS
}

@test "flame page: other profilers' frames get their language, file and line" {
	draw <<-'FOLDED'
		LazyCompile:*get total /srv/my app/cart.js:10 9
		Lua:app/my cart.lua:41 8
		Lua:*total app/cart.lua:41 [trace 12] 7
		render (views/page.ts:3) 6
		render (views/page.ts:3);memcpy 1
		JS:<anonymous> node:internal/timers:455:25 5
		Function::Call(int, char) 4
		java/util/HashMap.get_[j] 3
		[kernel.kallsyms] 2
	FOLDED
	browse <<-'JS'
		assert.deepEqual((await page.rows()).map(row => row.slice(4)), [
			["LazyCompile:*get total", "/srv/my app/cart.js:10"],
			["Lua:app/my cart.lua:41", ""],
			["Lua:*total", "app/cart.lua:41 [trace 12]"],
			["render", "views/page.ts:3"],
			["JS:<anonymous>", "node:internal/timers:455:25"],
			["Function::Call(int, char)", ""],
			["java/util/HashMap.get", ""],
			["[kernel.kallsyms]", ""],
			["memcpy", ""],
		]);
		const colours = await page.evaluate(() => [...document.querySelectorAll("td .swatch")]
			.map(swatch => swatch.style.background.slice(6, -1)));
		assert.deepEqual(colours,
			["js", "lua", "lua", "js", "js-library", "native", "other", "kernel", "native"]);
		await page.click("#view-script");
		assert.equal((await page.rows()).find(row => row[4] === "render")[1], "7 samples");
	JS
}

@test "flame page: time and bytes read as such, and missing lines are announced" {
	draw "$FIXTURES/folded/off-cpu.folded"
	printf 'a 3145728\nb 100\nbroken\n' >written
	run -3 perfmap-flame --unit bytes -o bytes.html written
	browse <<-'JS'
		assert.match(await page.text("#summary"), /^2 s \(off-cpu\) · 2 stacks/);
		assert.equal(await page.text("#notice"), null);
		await page.hover(await page.frame("JS:quick"));
		assert.match(await page.text("#tooltip"), /Total 25.0% 500 ms/);

		await page.open("bytes.html");
		assert.deepEqual((await page.rows()).map(row => row[1]), ["3 MiB", "100 bytes"]);
		assert.match(await page.text("#notice"), /1 line could not be read/);
	JS
}

@test "flame page: NUL, escape, invalid UTF-8 and markup in names are shown as text" {
	printf '%b 1\n' 'a\0b;\e[31mred' 'bad\xff\xc0\xaf;cut\xe2\x82' 'x&amp&y;</script><script>alert(1)</script>' \
		'<!--<script>;<img src=x onerror=alert(1)>' '"q"\\n@PROFILE@;naïve 関数\xe2\x80\xae' '__proto__;constructor' |
		draw --title '</title><b>&' --unit '<i>'
	browse <<-'JS'
		await page.resize(2400, 600);
		const names = [
			"a\\x00b", "\\x1b[31mred", "bad\\xff\\xc0\\xaf", "cut\\xe2\\x82", "x&amp&y",
			"</script><script>alert(1)</script>", "<!--<script>", "<img src=x onerror=alert(1)>",
			'"q"\\n@PROFILE@', "naïve 関数\\xe2\\x80\\xae", "__proto__", "constructor",
		].sort();
		assert.deepEqual((await page.labels()).slice(1).sort(), names);
		assert.deepEqual((await page.rows()).map(row => row[4]).sort(), names);
		await page.click(await page.frame("<img"));
		await page.hover(await page.frame("<img"));
		assert.equal(await page.text("#tooltip h2"), "<img src=x onerror=alert(1)>");
		assert.equal(await page.text("h1"), "</title><b>&");
		assert.deepEqual(await page.all("img, b, i"), []);
	JS
}

@test "flame page: 100,000 stacks, or 20,000 frames in one, cost only what is in the window" {
	many_stacks 100000 | draw
	{ seq -s ';' -f 'f%g' 20000 | tr -d '\n' && echo ' 1'; } | perfmap-flame >deep.html
	browse <<-'JS'
		const elements = () => page.evaluate(() => document.querySelectorAll("*").length);
		assert.match(await page.text("#summary"), /100,000 stacks/);
		assert.ok(await elements() < 4000);

		// Each leaf is far thinner than a pixel, yet their row is full.
		await page.press("r");
		const root = await page.frame("all");
		assert.ok((await page.colourAt({ x: root.x, y: root.y + 19 }))[3] > 128);
		await page.search("leaf77777");
		await page.press("Enter", "n");
		assert.equal((await page.frame("leaf77777")).width, root.width);

		await page.open("deep.html");
		assert.ok(await elements() < 4000);
		await page.evaluate(() => document.querySelector("main").scrollTo(0, 0));
		await page.settle();
		await page.hover(await page.frame("f20000"));
		assert.match(await page.text("#tooltip"), /^f20000 .* Self 100.0%/);
	JS
}
