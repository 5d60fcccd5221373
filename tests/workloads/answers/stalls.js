// usage: stalls.js immediate|timer|http|async [PERIOD_MS [awaiting]]
// A loop that is always busy with turns of 2 ms, all in one function. With a period, a turn of
// 300 ms comes that often, and its true start and length are printed. An awaiting one is a chain of
// microtasks, which keeps the collector busy.
"use strict";

const http = require("node:http");

const kind = process.argv[2], period = Number(process.argv[3] ?? 0);
const now = () => Number(process.hrtime.bigint()) / 1e9;
let due = period ? now() + period / 1000 : Infinity;

function serve() {
	for (const end = now() + 0.002; now() < end;)
		globalThis.reply = JSON.stringify({ end });
}

function rebuildIndex(start) {
	while (now() < start + 0.3)
		globalThis.kept = new Array(100).fill(start).map(String);
}

async function rebuildIndexInSteps(start) {
	for (const rows = []; now() < start + 0.3; rows.length %= 50000) {
		await null;
		for (let i = 0; i < 500; i++)
			rows.push({ i, text: `row ${i}` });
	}
	setTimeout(console.log, 50, "stall", start, now() - start);
}

function turn() {
	const start = now();

	if (start < due)
		return serve();
	due = start + period / 1000;
	if (process.argv[4])
		return rebuildIndexInSteps(start);
	rebuildIndex(start);
	setTimeout(console.log, 50, "stall", start, now() - start);
}

const kinds = {
	immediate: () => setImmediate(function again() { turn(); setImmediate(again); }),
	timer: () => setInterval(turn, 1),
	async: async () => { for (;;) { await new Promise(setImmediate); turn(); } },
	http: () => {
		const agent = new http.Agent({ keepAlive: true });
		const server = http.createServer((request, response) => { turn(); response.end(); });
		const ask = () => http.get({ host: "127.0.0.1", port: server.address()["port"], agent },
			response => response.resume().on("end", ask));

		server.listen(0, "127.0.0.1", ask);
	},
};

kinds[kind]();
console.log("ready");
