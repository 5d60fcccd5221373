// Never returns to its event loop. With "worker", a Worker is stuck in a loop of its own as well.
'use strict';
const { Worker, isMainThread, workerData } = require('worker_threads');
const fs = require('fs');

// Often enough that V8 has seen the call before it compiles the running loop, and keeps that code.
const BEAT = 0xfff;
const WARM_BEATS = 5000;

function spinRetry(beat) {
	for (let turn = 0, x = 1; ; turn = (turn + 1) & 0xfffffff) {
		x = (x * 31 + turn) % 1000003;
		if (!(turn & BEAT)) beat(x);
	}
}

function spinWorker(beat) {
	for (let turn = 0, x = 1; ; turn = (turn + 1) & 0xfffffff) {
		x = (x * 17 + turn) % 1000033;
		if (!(turn & BEAT)) beat(x);
	}
}

// Proxies are never inlined, so what happens in here cannot deoptimise the loop.
function onceWarm(action) {
	let beats = 0;

	return new Proxy(() => ++beats === WARM_BEATS && action(), {});
}

const ready = () => fs.writeSync(1, 'ready\n');

if (!isMainThread) {
	spinWorker(onceWarm(() => Atomics.store(workerData, 0, 1) && Atomics.notify(workerData, 0)));
} else if (process.argv[2] === 'worker') {
	const warm = new Int32Array(new SharedArrayBuffer(4));

	new Worker(__filename, { workerData: warm }).on('online', () =>
		spinRetry(onceWarm(() => Atomics.wait(warm, 0, 0) && ready())));
} else {
	spinRetry(onceWarm(ready));
}
