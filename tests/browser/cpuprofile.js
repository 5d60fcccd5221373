// usage: cpuprofile.js FILE
// Reads a cpuprofile with the model of the DevTools that Chromium ships, and prints each node's
// milliseconds of self time, name, URL and line.
"use strict";

const fs = require("node:fs");
const { once } = require("node:events");
const { Chromium } = require("./chromium");

async function inDevTools(profile) {
	const module = "devtools://devtools/bundled/models/cpu_profile/cpu_profile.js";
	const { CPUProfileDataModel } = await import(module);
	const rows = node => [`${Math.round(node.self)} ${node.functionName} ${node.url}:${node.lineNumber + 1}`,
		...node.children.flatMap(rows)];
	const model = new CPUProfileDataModel.CPUProfileDataModel(profile);
	const spans = [];

	model.forEachFrame(() => {}, (depth, node, ...rest) =>
		spans.push(`span ${Math.round(rest.at(-2))} ${node.functionName}`));
	return [...rows(model.profileHead), ...spans].join("\n");
}

async function main() {
	const browser = new Chromium(`${process.cwd()}/chromium`);

	try {
		const { targetId } = await browser.send("Target.createTarget", { url: "about:blank" });
		const { sessionId } = await browser.send("Target.attachToTarget", { targetId, flatten: true });
		const loaded = once(browser, "Page.loadEventFired");

		await browser.send("Page.enable", {}, sessionId);
		await browser.send("Page.navigate",
			{ url: "devtools://devtools/bundled/device_mode_emulation_frame.html" }, sessionId);
		await loaded;
		const { result, exceptionDetails } = await browser.send("Runtime.evaluate", {
			expression: `(${inDevTools})(${fs.readFileSync(process.argv[2], "utf8")})`,
			awaitPromise: true,
		}, sessionId);
		if (exceptionDetails)
			throw new Error(JSON.stringify(exceptionDetails));
		console.log(result.value);
	} finally {
		await browser.close();
	}
}

main();
