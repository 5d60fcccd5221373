// usage: pyroscope.js [KEY CERTIFICATE]
// A stand-in for Pyroscope's /ingest on loopback. It holds the rules of the real one's source, with
// the default limits, and appends what it accepts to the file "accepted" as JSON. The file "answers"
// may hold words, of which each request takes one: a status to answer with, or "hang".
"use strict";

const fs = require("node:fs");
const zlib = require("node:zlib");

function demand(condition, status, message) {
	if (!condition)
		throw Object.assign(new Error(message), { status });
}

// A message's fields by their numbers, each a list of BigInts or Buffers.
function decode(bytes) {
	const fields = new Proxy({}, { get: (all, number) => all[number] ??= [] });
	const reader = varints(bytes);

	while (reader.at < bytes.length) {
		const tag = Number(reader.next()), value = reader.next();

		fields[tag >> 3].push((tag & 7) === 2 ? bytes.subarray(reader.at, reader.at += Number(value)) : value);
	}
	return fields;
}

function varints(bytes) {
	return { at: 0, next() {
		let value = 0n;

		for (let shift = 0n; ; shift += 7n) {
			value |= BigInt(bytes[this.at] & 127) << shift;
			if (bytes[this.at++] < 128) return value;
		}
	} };
}

// There are no escapes: a value ends at the first comma or closing brace.
function parseSeries(series) {
	const [, name, list = ""] = /^([^{]*)(?:\{([^}]*))?/s.exec(series);
	const labels = Object.fromEntries(list.split(",").filter(Boolean).map(label =>
		/^([^=]*)=?(.*)$/s.exec(label).slice(1).map(part => part.trim())));

	demand(/^[\w./-]+$/.test(name), 400, "invalid service name");
	for (const [key, value] of Object.entries(labels)) {
		demand(/^[\w.]+$/.test(key), 400, "invalid label name");
		demand(key.length <= 1024 && Buffer.byteLength(value) <= 2048, 422, "label too long");
	}
	return { name, labels };
}

// The number of digits tells the unit.
function parseTime(text) {
	demand(/^\d{10}$/.test(text), 400, "the stand-in wants seconds");
	return Number(text);
}

function checkProfile(body, series, from) {
	const bytes = body[0] === 0x1f ? zlib.gunzipSync(body) : body;
	const profile = decode(bytes);
	const strings = profile[6].map(text => new TextDecoder("utf8", { fatal: true }).decode(text));
	const types = profile[1].map(unit => strings[decode(unit)[1][0]]);
	const age = Date.now() / 1000 - (profile[9].length ? Number(profile[9][0]) / 1e9 : from);

	demand(bytes.length <= 4 << 20 && profile[2].length <= 16000, 422, "profile is too big");
	demand(strings[0] === "" && types.length && !types.join().includes("-"), 422, "malformed profile");
	demand(age < 3600 && age > -600, 422, "profile is outside of ingestion window");
	demand([...profile[4], ...profile[5]].every(entry => decode(entry)[1][0]), 422, "id is 0");
	for (const sample of profile[2].map(decode)) {
		demand(sample[2][0].filter(byte => byte < 128).length === types.length, 422, "value length mismatch");
		demand(4 + Object.keys(series.labels).length + sample[3].length <= 30, 422, "too many labels");
	}
	return types.some(type => type.includes("cpu")) ? "process_cpu" : types.at(-1);
}

function ingest(request, body) {
	const url = new URL(request.url, "http://localhost");
	const series = parseSeries(url.searchParams.get("name") ?? "");
	const [from, until] = ["from", "until"].map(key => parseTime(url.searchParams.get(key)));

	demand(request.method === "POST" && url.pathname === "/ingest", 404, "page not found");
	demand(url.searchParams.get("format") === "pprof", 422, "folded stacks are expected by default");
	return { ...series, from, until, type: checkProfile(body, series, from), url: request.url,
		headers: request.headers };
}

async function serve(request, response) {
	const chunks = [];

	for await (const chunk of request) chunks.push(chunk);
	const [answer, ...later] = fs.readFileSync("answers", "utf8").split(/\s+/);
	fs.writeFileSync("answers", later.join(" "));
	if (answer === "hang") return;
	try {
		demand(!answer, Number(answer), `refused: ${request.headers.authorization}`);
		fs.appendFileSync("accepted", `${JSON.stringify(ingest(request, Buffer.concat(chunks)))}\n`);
		response.end();
	} catch (error) {
		response.writeHead(error.status ?? 422).end(error.message);
	}
}

const [key, cert] = process.argv.slice(2).map(path => fs.readFileSync(path));
const server = key ? require("node:https").createServer({ key, cert }, serve)
	: require("node:http").createServer(serve);

fs.appendFileSync("answers", "");
fs.appendFileSync("accepted", "");
server.listen(0, "127.0.0.1", () => console.log("ready", server.address()["port"]));
