// A flame graph in a tab, used as a person would: by pointer and keys, and by what is shown.
"use strict";

const { once } = require("node:events");
const { writeFileSync } = require("node:fs");
const { pathToFileURL } = require("node:url");

const KEY_CODES = {
	Backspace: 8, Tab: 9, Enter: 13, Escape: 27,
	ArrowLeft: 37, ArrowUp: 38, ArrowRight: 39, ArrowDown: 40,
};

class Page {
	constructor(browser, sessionId) {
		this.browser = browser;
		this.sessionId = sessionId;
	}

	static async create(browser) {
		const { targetId } = await browser.send("Target.createTarget", { url: "about:blank" });
		const { sessionId } =
			await browser.send("Target.attachToTarget", { targetId, flatten: true });
		const page = new Page(browser, sessionId);
		page.watch();
		for (const domain of ["Page", "Runtime", "Log", "Network"])
			await page.send(`${domain}.enable`);
		await page.resize(1280, 800);
		return page;
	}

	send(method, params) {
		return this.browser.send(method, params, this.sessionId);
	}

	/** Collects what no page of ours may do: throw, log, open a dialog or fetch. */
	watch() {
		const { browser } = this;
		this.faults = [];
		browser.on("Runtime.exceptionThrown", ({ exceptionDetails }) =>
			this.faults.push(exceptionDetails.exception?.description ?? exceptionDetails.text));
		browser.on("Log.entryAdded", ({ entry }) =>
			entry.level === "error" && this.faults.push(entry.text));
		browser.on("Network.requestWillBeSent", ({ request }) =>
			request.url === this.url || this.faults.push(`fetched ${request.url}`));
		browser.on("Page.javascriptDialogOpening", ({ message }) => {
			this.faults.push(`dialog: ${message}`);
			this.send("Page.handleJavaScriptDialog", { accept: false });
		});
	}

	async open(path, fragment = "") {
		this.url = pathToFileURL(path).href;
		await Promise.all([once(this.browser, "Page.loadEventFired"),
			this.send("Page.navigate", { url: this.url + fragment })]);
		await this.settle();
	}

	async reload() {
		await Promise.all([once(this.browser, "Page.loadEventFired"), this.send("Page.reload")]);
		await this.settle();
	}

	/** Goes through the history by an action, which is the browser's Back if none is given. */
	async back(action = () => this.evaluate(() => history.back())) {
		await Promise.all([once(this.browser, "Page.navigatedWithinDocument"), action()]);
		await this.settle();
	}

	/** Runs a function in the page. */
	async evaluate(action, ...args) {
		const { result, exceptionDetails } = await this.send("Runtime.evaluate", {
			expression: `(${action})(...${JSON.stringify(args)})`,
			returnByValue: true,
			awaitPromise: true,
		});
		if (exceptionDetails)
			throw new Error(exceptionDetails.exception.description);
		return result.value;
	}

	settle() {
		return this.evaluate(() =>
			new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done))));
	}

	async resize(width, height, deviceScaleFactor = 1) {
		await this.send("Emulation.setDeviceMetricsOverride",
			{ width, height, deviceScaleFactor, mobile: false });
		await this.settle();
	}

	async preferScheme(value) {
		await this.send("Emulation.setEmulatedMedia",
			{ features: [{ name: "prefers-color-scheme", value }] });
		await this.settle();
	}

	/** The visible text of an element, or null if it is not shown. */
	text(selector) {
		return this.evaluate(selector => {
			const found = document.querySelector(selector);
			const text = found.innerText.replace(/\s+/g, " ").trim();
			return found.getClientRects().length ? text : null;
		}, selector);
	}

	/** The text, place and size of each element that fits. */
	all(selector) {
		return this.evaluate(selector => Array.from(document.querySelectorAll(selector)).map(found => {
			const { x, y, width, height } = found.getBoundingClientRect();
			return { text: found.textContent, x: x + width / 2, y: y + height / 2, width };
		}), selector);
	}

	async labels() {
		return (await this.all("#labels div")).map(label => label.text);
	}

	/** The first frame whose label starts so. */
	async frame(start) {
		const found = (await this.all("#labels div")).find(label => label.text.startsWith(start));
		if (!found)
			throw new Error(`no frame "${start}" among ${JSON.stringify(await this.labels())}`);
		return found;
	}

	/** The table, as arrays of cells. */
	rows() {
		return this.evaluate(() => Array.from(document.querySelectorAll("tbody tr"),
			row => Array.from(row.children, cell => cell.textContent.trim())));
	}

	/** The rows of a list about the chosen function, with a space between their cells. */
	list(id) {
		return this.evaluate(id => Array.from(document.querySelectorAll(`#${id} li`), row =>
			Array.from(row.children, cell => cell.textContent).join(" ").replace(/\s+/g, " ").trim()), id);
	}

	/** The id of what has the focus, if a ring shows it. */
	focused() {
		return this.evaluate(() => getComputedStyle(document.activeElement).outlineStyle === "none" ?
			null : document.activeElement.id);
	}

	/** Red, green, blue and opacity of the graph at a point. */
	colourAt({ x, y }) {
		return this.evaluate((x, y) => {
			const canvas = /** @type {HTMLCanvasElement} */ (
				document.elementsFromPoint(x, y).find(found => found.matches("canvas")));
			const { left, top } = canvas.getBoundingClientRect();
			return [...canvas.getContext("2d").getImageData(x - left, y - top, 1, 1).data];
		}, x, y);
	}

	async mouse(type, { x, y }, more = {}) {
		await this.send("Input.dispatchMouseEvent", { type, x, y, ...more });
	}

	async hover(point) {
		await this.mouse("mouseMoved", point);
		await this.settle();
	}

	/** Takes a point or a selector. */
	async click(target, clickCount = 1) {
		const point = typeof target === "string" ? (await this.all(target))[0] : target;
		await this.mouse("mouseMoved", point);
		for (const type of ["mousePressed", "mouseReleased"])
			await this.mouse(type, point, { button: "left", clickCount });
		await this.settle();
	}

	/** Across the first thread's timeline, between two fractions of its width. */
	async drag(from, to) {
		const [{ x, y, width }] = await this.all(".track");
		const at = fraction => ({ x: x + (fraction - 0.5) * width, y });
		await this.mouse("mousePressed", at(from), { button: "left", clickCount: 1 });
		await this.mouse("mouseMoved", at(to), { button: "left" });
		await this.mouse("mouseReleased", at(to), { button: "left", clickCount: 1 });
		await this.settle();
	}

	async tap({ x, y }) {
		await this.send("Emulation.setTouchEmulationEnabled", { enabled: true });
		await this.send("Input.dispatchTouchEvent", { type: "touchStart", touchPoints: [{ x, y }] });
		await this.send("Input.dispatchTouchEvent", { type: "touchEnd", touchPoints: [] });
		await this.settle();
	}

	async press(...keys) {
		for (const key of keys) {
			const text = key.length === 1 ? key : key === "Enter" ? "\r" : undefined;
			for (const type of ["keyDown", "keyUp"])
				await this.send("Input.dispatchKeyEvent",
					{ type, key, text, windowsVirtualKeyCode: KEY_CODES[key] });
		}
		await this.settle();
	}

	/** Replaces the query, and leaves the cursor in its field. */
	async search(query) {
		await this.evaluate(() => document.querySelector("input").blur());
		await this.press("/", ...query);
	}

	async screenshot(path) {
		const { data } = await this.send("Page.captureScreenshot");
		writeFileSync(path, Buffer.from(data, "base64"));
	}
}

module.exports = { Page };
