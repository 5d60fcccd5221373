// idle-workers.js MEGABYTES WORKERS holds a heap of that size beside that many idle Workers. On
// SIGUSR2 it prints "stalled" and the milliseconds that its event loop has lost in stalls since the
// last time. A stall is a gap of over 20 ms.
'use strict';
const { Worker } = require('worker_threads');

const [megabytes, workers] = process.argv.slice(2).map(Number);
const heap = Array.from({ length: megabytes * 120 }, (_, i) => new Array(1080).fill(i));
let last = performance.now();
let stalled = 0;
let waiting = workers + 1;

function arrive() {
	if (--waiting === 0) console.log('ready', heap.length);
}

setInterval(() => {
	const now = performance.now();

	if (now - last > 20) stalled += now - last;
	last = now;
}, 2);
process.on('SIGUSR2', () => {
	console.log('stalled', stalled.toFixed(1), heap.length);
	stalled = 0;
});
for (let i = 0; i < workers; i++) {
	const source = `function worker${i}() {} worker${i}(); globalThis.keep = worker${i};
		setInterval(() => {}, 1e6); require('worker_threads').parentPort.postMessage(0)`;

	new Worker(source, { eval: true }).on('message', arrive);
}
arrive();
