// Headless Chromium, driven through the DevTools protocol on a pair of pipes: no port is opened.
"use strict";

const { spawn } = require("node:child_process");
const { EventEmitter, once } = require("node:events");

const FLAGS = [
	"--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
	"--disable-background-networking", "--disable-component-update", "--disable-sync",
	"--remote-debugging-pipe",
	// Chromium refuses to start as root with its sandbox on.
	...(process.getuid() === 0 ? ["--no-sandbox"] : []),
];

/** Emits the protocol's events under their own names. */
class Chromium extends EventEmitter {
	constructor(folder) {
		super();
		this.child = spawn(process.env.CHROMIUM ?? "chromium",
			[...FLAGS, `--user-data-dir=${folder}`, "about:blank"], {
				stdio: ["ignore", "ignore", "pipe", "pipe", "pipe"],
				env: { ...process.env, HOME: folder },
			});
		this.calls = new Map();
		this.lastId = 0;
		this.log = "";
		this.child.stderr.on("data", text => this.log += text);
		this.exited = once(this.child, "close").then(() => {
			for (const { reject } of this.calls.values())
				reject(new Error(`Chromium ended:\n${this.log}`));
		});

		const [commands, answers] =
			/** @type {import("node:net").Socket[]} */ (this.child.stdio.slice(3));
		let unfinished = "";
		this.commands = commands;
		answers.setEncoding("utf8").on("data", text => {
			const messages = (unfinished + text).split("\0");
			unfinished = messages.pop();
			messages.forEach(message => this.receive(JSON.parse(message)));
		});
	}

	receive({ id, result, error, method, params }) {
		const call = this.calls.get(id);
		this.calls.delete(id);
		if (!call)
			this.emit(method, params);
		else if (error)
			call.reject(new Error(`${call.method}: ${error.message}`));
		else
			call.resolve(result);
	}

	send(method, params = {}, sessionId = undefined) {
		const id = ++this.lastId;
		this.commands.write(`${JSON.stringify({ id, method, params, sessionId })}\0`);
		return new Promise((resolve, reject) => this.calls.set(id, { method, resolve, reject }));
	}

	async close() {
		await this.send("Browser.close").catch(() => {});
		await this.exited;
	}
}

module.exports = { Chromium };
