// selfcheck.js BEATS does a little of everything, over and over, and compares each result with the
// first. It adds a byte to the file BEATS after each round, and prints only when something is wrong.
'use strict';
const { execFile } = require('child_process');
const crypto = require('crypto');
const fs = require('fs');
const { promisify } = require('util');
const { Worker, isMainThread, parentPort } = require('worker_threads');
const zlib = require('zlib');

function orbit() {
	let x = 0.1, y = 0.2;

	for (let i = 0; i < 20000; i++) [x, y] = [Math.sin(y * 1.7) + x / 3, Math.cos(x * 2.3) - y / 5];
	return `${x} ${y}`;
}

function churn() {
	const rows = Array.from({ length: 1000 }, (_, id) => ({ id, text: `row ${id}`.repeat(4) }));

	return JSON.stringify(rows).replace(/row (\d)/g, '$1').length;
}

let compiled = 0;
function compileOne() {
	compiled++;
	return new Function('n', `return n * ${compiled};`)(3) / compiled;
}

const sleep = promisify(setTimeout);
const answerOf = (worker) => new Promise((resolve) => worker.once('message', resolve).postMessage(0));

async function main() {
	const resident = new Worker(__filename);
	const signalled = () => new Promise((resolve) => {
		process.once('SIGUSR2', resolve);
		process.kill(process.pid, 'SIGUSR2');
	});
	const everyRound = [orbit, churn, compileOne, signalled, () => answerOf(resident),
		async () => (await promisify(zlib.gzip)('x'.repeat(5000))).length,
		() => crypto.createHash('sha256').update('y'.repeat(5000)).digest('hex')];
	const rarely = [async () => (await promisify(execFile)('echo', ['child'])).stdout, async () => {
		const worker = new Worker(__filename);

		return answerOf(worker).finally(() => worker.terminate());
	}];
	const first = new Map();

	for (let round = 0; ; round++) {
		// Leaks are counted while it stands still.
		const resting = fs.existsSync(`${process.argv[2]}.rest`);

		for (const job of resting ? [] : round % 25 ? everyRound : everyRound.concat(rarely)) {
			const result = await job();

			if (!first.has(job)) first.set(job, result);
			if (first.get(job) !== result) throw new Error(`${job}: ${result}, not ${first.get(job)}`);
		}
		if (round === 0) console.log('ready');
		fs.appendFileSync(process.argv[2], '.');
		await sleep(5);
	}
}

if (isMainThread) main();
else parentPort.on('message', () => parentPort.postMessage(orbit() + churn() + compileOne()));
