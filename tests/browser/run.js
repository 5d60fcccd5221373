// Usage: node run.js PAGE <SCRIPT
// Opens PAGE, then runs SCRIPT as the body of an async function of `page`, `assert` and
// `require`.
"use strict";

const assert = require("node:assert/strict");
const { mkdtempSync, readFileSync, rmSync } = require("node:fs");
const { tmpdir } = require("node:os");
const { join } = require("node:path");
const { Chromium } = require("./chromium.js");
const { Page } = require("./page.js");

async function main() {
	const AsyncFunction = main.constructor;
	const script = AsyncFunction("page", "assert", "require", readFileSync(0, "utf8"));
	const folder = mkdtempSync(join(tmpdir(), "perfmap-chromium-"));
	const browser = new Chromium(folder);
	try {
		const page = await Page.create(browser);
		await page.open(process.argv[2]);
		assert.deepEqual(page.faults, []);
		await script(page, assert, require);
		assert.deepEqual(page.faults, []);
	} finally {
		await browser.close();
		rmSync(folder, { recursive: true, force: true, maxRetries: 5 });
	}
}

main().catch(error => {
	console.error(error);
	process.exitCode = 1;
});
