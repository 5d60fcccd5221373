#!/usr/bin/env bats
# Finding one's way in the page, in headless Chromium: the history, the views, a function's calls.

load helpers
load flame

SHOP=$FIXTURES/folded/shop.folded

@test "flame page: the URL keeps the state through Back, a reload and a copy; so does each switch" {
	draw "$SHOP"
	cp page.html copy.html
	browse <<-'JS'
		const state = async () => [await page.text("#scope"), await page.text("#matched")];
		const first = ["JS:handle: 75.0% of all", "25.0% matched, 33.3% of the zoom"];
		const second = ["lua_pcall: 25.0% of all", "25.0% matched, 100.0% of the zoom"];
		await page.search("quota");
		await page.click(await page.frame("JS:handle"));
		await page.click(await page.frame("lua_pcall"));
		await page.reload();
		assert.deepEqual(await state(), second);
		await page.back();
		assert.deepEqual(await state(), first);

		// The script view has no lua_pcall, and a reversed graph has it in two places.
		await page.click(await page.frame("lua_pcall"));
		for (const button of ["#view-script", "#reverse"]) {
			await page.click(button);
			assert.deepEqual(await state(), second);
			assert.ok(!(await page.labels()).some(label => /total|write/.test(label)));
		}
		const labels = await page.labels();
		await page.open("copy.html", await page.evaluate(() => location.hash));
		assert.deepEqual([await state(), await page.labels()], [second, labels]);

		await page.open("page.html", "#zoom=all.root.99.x_lines.leaf&frames=none&time=1_2&before=true&%");
		assert.equal((await page.rows()).length, 11);
	JS
}

@test "flame page: a search's figure stays true when the view hides its frames or a row is picked" {
	draw "$SHOP"
	browse <<-'JS'
		await page.search("ArrayMap");
		assert.equal(await page.text("#unseen"), null);
		await page.click("#view-script");
		assert.equal(await page.text("#matched"), "40.0% matched");
		assert.equal(await page.text("#unseen"), "40.0% is hidden here Show");
		await page.click("#reveal");
		await page.frame("Builtins_ArrayMap");

		await page.search("JS:");
		await page.click("tbody tr");
		assert.equal(await page.text("#matched"), "75.0% matched");
		assert.match(await page.text("#details"), /^JS:total .* Total 50.0% 500 samples/);
	JS
}

@test "flame page: a function's callers and callees, through recursion, await and a cut" {
	draw <<-'FOLDED'
		node;JS:a /app.js:1:1;JS:mid /app.js:9:1;JS:leaf /app.js:20:1 40
		node;JS:b /app.js:5:1;JS:a /app.js:1:1;JS:mid /app.js:9:1;JS:mid /app.js:9:1;JS:mid /app.js:9:1 25
		node;JS:b /app.js:5:1;[await];JS:mid /app.js:9:1;JS:map /node_modules/x/map.js:1:1 15
		node;[outer frames cut];JS:mid /app.js:9:1;v8::internal::Heap::CollectGarbage 12
		node;other 8
	FOLDED
	browse <<-'JS'
		await page.search("mid");
		await page.click("tbody tr");
		assert.deepEqual(await page.list("callers"), ["65.0% 65 JS:a app.js:1:1",
			"25.0% 25 JS:mid app.js:9:1", "15.0% 15 JS:b (await) app.js:5:1", "12.0% 12 [outer frames cut]"]);
		await page.click("#view-script");
		assert.deepEqual(await page.list("callees"), ["40.0% 40 JS:leaf app.js:20:1",
			"25.0% 25 JS:mid app.js:9:1", "15.0% 15 JS:map map.js:1:1", "12.0% 12 [GC]"]);
		await page.click("#view-app");
		assert.match(await page.text("#details"), /Self 40.0% 40 samples Total 92.0%/);

		assert.equal(await page.text("#position"), "4 places");
		await page.click("#next-match");
		await page.click("#next-match");
		assert.equal(await page.text("#position"), "2 of 4");
		assert.equal(await page.text("#scope"), "JS:mid: 25.0% of all");
		await page.click("#previous-match");
		await page.click("#previous-match");
		assert.equal(await page.text("#position"), "4 of 4");
		await page.click("#callers-0");
		assert.equal(await page.text("#details h2"), "JS:a");

		await page.press("Escape", "Escape");
		assert.ok(!(await page.rows()).some(row => /await|cut/.test(row[4])));
		await page.hover(await page.frame("[await]"));
		assert.match(await page.text("#tooltip"), /not on the stack/);
	JS
}

@test "flame page: a double click zooms to the frame that was clicked" {
	seq -f "%g;$(seq -s ';' -f 'f%g' 40) 1" 2 | draw --counts 1
	browse <<-'JS'
		const frame = await page.frame("f7");
		await page.click(frame);
		assert.notEqual((await page.frame("f7")).y, frame.y);
		await page.click(frame, 2);
		assert.equal(await page.text("#scope"), "f7: 50.0% of all");
	JS
}

@test "flame page: file, line and time are in reach with a long path, a phone, a finger or keys" {
	folders=$(seq -s / -f 'folder%g' 30)
	printf '# unit=ns 0\nnode;JS:render /%s/view.js:123:4 3e9\nnode;write 1e9\n' "$folders" | draw
	browse <<-'JS'
		const isWhole = selector => page.evaluate(selector => {
			const found = document.querySelector(selector), { left, right } = found.getBoundingClientRect();
			return right > left && found.scrollWidth <= found.clientWidth &&
				right <= Math.min(found.closest("td").getBoundingClientRect().right, innerWidth);
		}, selector);

		for (let tabs = 0; await page.focused() !== "by-total"; tabs++) {
			assert.ok(tabs < 30);
			await page.press("Tab");
			assert.ok(tabs === 0 || await page.focused());
		}
		await page.press("Enter");
		assert.equal(await page.focused(), "by-total");
		await page.press("Tab", "Enter", "ArrowDown");
		assert.match(await page.focused(), /^row-/);
		assert.equal(await page.text("#details h2"), "JS:render");
		await page.press("Escape");

		for (const width of [1280, 390]) {
			await page.resize(width, 760);
			assert.equal((await page.frame("JS:render")).text, "JS:render view.js:123:4");
			assert.ok(await isWhole("tr:nth-child(2) .location > :last-child"), `file at ${width}`);
			assert.ok(await isWhole("tr:nth-child(2) td:nth-child(2)"), `time at ${width}`);
			assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
		}

		await page.evaluate(() => scrollTo(0, 0));
		await page.tap(await page.frame("JS:render"));
		assert.match(await page.text("#tooltip"), /\/folder1\/.*\/view.js:123:4 Total 75.0% 3 s/);
		assert.equal(await page.text("#reset"), null);
		await page.tap(await page.frame("JS:render"));
		assert.equal(await page.text("#scope"), "JS:render: 75.0% (3 s) of all");
	JS
}

@test "flame page: off the CPU, the user's function leads with its system call, in seconds" {
	sed 's/$/;schedule_[k];__schedule_[k]/; s/^\([0-9e]*\) \(.*\)/\2 \1/; 1i # unit=ns weight=off-cpu 0' <<-'FOLDED' | draw
		15e8 node;uv_run;JS:save /srv/a.js:1:1;JS:fsyncSync node:fs:1:1;fsync;do_syscall_64_[k];__x64_sys_fsync_[k]
		5e8 node;uv_run;JS:lock /srv/a.js:9:1;syscall;do_syscall_64_[k];__x64_sys_futex_[k];futex_wait_[k]
		4e9 node;start_thread;pthread_cond_wait;__x64_sys_futex_[k]
		4e9 perfmap;ppoll;__x64_sys_ppoll_[k]
	FOLDED
	browse <<-'JS'
		const first = async () => (await page.rows())[0].slice(1, 6);
		assert.deepEqual(await first(), ["1.5 s", "15.0%", "1.5 s", "JS:save", "fsync"]);
		assert.deepEqual(await page.list("blocked"), ["15.0% 1.5 s fsync"]);
		await page.search("lock");
		assert.equal(await page.text("#matched"), "5.0% (500 ms) matched");
		await page.press("Escape");

		await page.click("#view-all");
		assert.deepEqual((await first()).slice(3), ["fsync", "fsync"]);
		assert.ok(!(await page.labels()).includes("perfmap"));
		assert.equal(await page.text("#idle"), "Show 8 s outside JS and Lua");
		await page.click("#idle");
		await page.frame("pthread_cond_wait");
	JS
}
